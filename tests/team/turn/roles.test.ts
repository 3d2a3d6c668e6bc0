import { describe, expect, test } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../src/app/testing.ts";
import { CUT_OFF_NOTE } from "../../../src/team/text/code-blocks.ts";
import { calls, gate, open, role, solo, TASK, textOf, trio } from "../harness.ts";

const causes = ({ messages }) => messages.slice(1).map(({ causeBy }) => causeBy);

describe("thinking", () => {
  const writer = (think) => [
    {
      name: "Alice",
      think,
      watch: ["UserRequirement"],
      actions: [{ name: "Draft" }, { name: "Polish" }],
    },
  ];
  const choose = (next) => calls("choose_action", { next });

  test("byOrder runs each action, and the second sees the first", async () => {
    const { thread, model } = await open("sop", writer("byOrder"), { Alice: ["rough", "smooth"] });
    expect(causes(await thread.say("ann", TASK))).toEqual(["Draft", "Polish"]);
    expect(model.requests[1].messages[1]).toEqual({ role: "assistant", text: "rough" });
  });

  test("react chooses until it stops", async () => {
    const { thread, model } = await open("sop", writer("react"), {
      Alice: [choose("Polish"), "smooth", "draft", "rough", choose("STOP")],
    });
    expect(causes(await thread.say("ann", TASK))).toEqual(["Polish", "Draft"]);
    model.assertDone();
  });

  test("react cannot stop before it has done anything", async () => {
    const { thread } = await open("sop", writer("react"), ({ tools }) =>
      tools ? choose("STOP") : "rough",
    );
    expect(causes(await thread.say("ann", TASK))).toEqual(["Draft"]);
  });

  test("planAndAct posts its plan and follows it", async () => {
    const steps = [
      { action: "Polish", goal: "shine" },
      { action: "Draft", goal: "scribble" },
    ];
    const { thread, model } = await open("sop", writer("planAndAct"), {
      Alice: [JSON.stringify({ steps }), "a", "b"],
    });
    expect(causes(await thread.say("ann", TASK))).toEqual(["Plan", "Polish", "Draft"]);
    expect(textOf(model.requests[2])).toContain("This step of your plan: scribble");
  });

  test.each(["react", "planAndAct"])(
    "%s falls back to the order when the model cannot choose",
    async (think) => {
      const { thread } = await open("sop", writer(think), () => "hmm");
      expect(causes(await thread.say("ann", TASK))).toEqual(["Draft", "Polish"]);
    },
  );

  test("a failed action is redone alone, so nothing is posted twice", async () => {
    const [alice] = writer("byOrder");
    alice.actions[1].run = async (c) => {
      await c.post("counting");
      return String((await c.askFor(z.object({ n: z.number() }))).n);
    };
    const { thread } = await open("sop", [alice], {
      Alice: ["rough", "no", "no", "no", '{"n":1}'],
    });
    expect((await thread.say("ann", TASK)).reason).toContain("no usable document in 3 tries");
    await thread.press("ann", "Resume");
    expect(thread.transcript().slice(1)).toEqual(["Alice: rough", "Alice: counting", "Alice: 1"]);
  });
});

describe("requests", () => {
  test("alternate and end on the user, whoever spoke before and whatever they are called", async () => {
    const roles = [solo(), role("Chart Generator", "Draw", ["Work"]), role("Cy", "Sum", ["Draw"])];
    const { thread, model } = await open("sop", roles, () => "text");
    await thread.say("José", TASK);
    await thread.say("José", "@Troupe again");
    expect(model.requests).toHaveLength(6);
    for (const { messages } of model.requests) {
      expect(messages.map((each) => each.role).join(" ")).toMatch(/^(user assistant )*user$/);
    }
    expect(textOf(model.requests[2])).toMatch(/\[José, a person.*\[Chart Generator: Draw\]/s);
  });

  test("each is a prefix of the role's next", async () => {
    let n = 0;
    const { thread, requestsOf } = await open("sop", trio({ cycle: true }), () => `idea ${++n}`, {
      team: { maxTurns: 9 },
    });
    await thread.say("ann", TASK);
    const requests = requestsOf("Bob");
    expect(requests).toHaveLength(4);
    for (const [index, { system, messages }] of requests.slice(0, -1).entries()) {
      expect(requests[index + 1].system).toBe(system);
      expect(requests[index + 1].messages.slice(0, messages.length)).toEqual(messages);
    }
  });

  test("a selection of memory fills {context}, with the task, and other braces stay", async () => {
    const roles = trio();
    roles[2].actions = [
      {
        name: "Review",
        prompt: "Give {k} notes on {instruction} {other}: {context}",
        inputs: { k: 3 },
        memory: (memory) => memory.last(1),
      },
    ];
    const { thread, requestsOf } = await open("sop", roles, {
      Alice: ["the code"],
      Bob: ["the tests {k}"],
      Charlie: ["fine"],
    });
    await thread.say("ann", TASK);
    expect(requestsOf("Charlie")[0].messages).toEqual([
      {
        role: "user",
        text: "Give 3 notes on multiply a list {other}: [ann, a person, sets the task]\nmultiply a list\n\n[Bob: WriteTest]\nthe tests {k}",
      },
    ]);
  });

  test("code reads memory by cause", async () => {
    const roles = trio();
    roles[2].actions[0].run = async ({ memory }) =>
      `${memory.all().length} ${memory.byCause("WriteCode")[0].text}`;
    const { thread } = await open("sop", roles, { Alice: ["the code"], Bob: ["the tests"] });
    await thread.say("ann", TASK);
    expect(thread.transcript().at(-1)).toBe("Charlie: 3 the code");
  });

  test.each([true, false])("an image reaches a model only if it can see: %s", async (vision) => {
    const { thread, model } = await open("sop", [solo()], () => "A cat.", { model: { vision } });
    await thread.say("ann", TASK, [
      { name: "cat.png", mediaType: "image/png", bytes: Buffer.from("cat") },
    ]);
    const [{ text, images }] = model.requests[0].messages;
    expect(text).toContain("(Attached: cat.png)");
    expect(images?.map(({ base64 }) => base64)).toEqual(vision ? ["Y2F0"] : undefined);
  });

  test("go to each role's own model, whose notice is given once", async () => {
    const small = {
      ...scriptedModel({ Bob: ["tests"], Charlie: ["fine"] }),
      notice: "I am small.",
    };
    const roles = trio().map((each, index) => (index > 0 ? { ...each, model: "small" } : each));
    const { thread, callers, shown } = await open(
      "sop",
      roles,
      { Alice: ["code"] },
      { models: { small } },
    );
    await thread.say("ann", TASK);
    expect(callers()).toEqual(["Alice"]);
    small.assertDone();
    expect(shown().match(/I am small/g)).toHaveLength(1);
  });

  test("a run keeps the team that it started with, and a follow-up takes the new one", async () => {
    const held = gate();
    const { thread, team, model } = await open("sop", [solo({ prompt: "Old words" })], {
      Alice: [held.step, "a", "b"],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.restart({ ...team, roles: [solo({ prompt: "New words" })] });
    await thread.settled();
    await thread.say("ann", "@Troupe again");
    expect(model.requests.map((each) => /(\w+) words/.exec(each.messages.at(-1).text)[1])).toEqual([
      "Old",
      "Old",
      "New",
    ]);
  });
});

describe("replies", () => {
  const cut = (text) => ({ text, cutOff: true });
  const lastSaid = async (action, replies) => {
    const { thread, model } = await open("sop", [solo(action)], { Alice: replies });
    const { messages } = await thread.say("ann", TASK);
    model.assertDone();
    return { text: messages.at(-1).text, model };
  };

  test("an empty one is asked for again, and never posted", async () => {
    const { thread, shown } = await open("sop", [solo()], { Alice: ["", " "] });
    expect((await thread.say("ann", TASK)).status).toBe("finished");
    expect(thread.posts().filter(({ from }) => from === "Alice")).toEqual([]);
    expect(shown()).toContain("Alice gave an empty reply.");
  });

  test("a cut-off one is continued, and marked if it stays so", async () => {
    expect((await lastSaid({}, [cut("```py\na = "), "```py\n1\n```"])).text).toBe(
      "```py\na = 1\n```",
    );
    expect((await lastSaid({}, [cut("a"), cut("b"), cut("c")])).text).toBe(
      `abc\n\n${CUT_OFF_NOTE}`,
    );
  });

  const schema = z.object({ files: z.array(z.string()) });
  const listing = { run: async (c) => (await c.askFor(schema)).files.join() };
  const START = '{"files": ["main.py", "tests/';

  test.each([
    ["repaired", ["Here:\n```json\n{files: ['main.py', 'tests/a.py',]}\n```"]],
    ["continued", [cut(START), 'a.py"]}']],
    ["started again", [cut(START), `${START}a.py"]}`]],
    ["redone when its end is missing", ['{"files": ["main.py"', `${START}a.py"]}`]],
  ])("a document is %s", async (_, replies) => {
    expect((await lastSaid(listing, replies)).text).toBe("main.py,tests/a.py");
  });

  test("a document that does not fit is sent back with its fault", async () => {
    const { model } = await lastSaid(listing, ['{"files": [1]}', '{"files": ["a"]}']);
    expect(model.requests[1].messages.at(-1).text).toContain("files.0: ");
  });

  test("a verdict wakes who watches it, and is asked for when the review has none", async () => {
    const roles = [
      role("Alice", "Work", ["UserRequirement", "Review.rejected"]),
      role("Bob", "Review", ["Work"]),
    ];
    const { thread, model } = await open("sop", roles, {
      Alice: ["one", "two"],
      Bob: ["This is not approved yet.", "Verdict: rejected", "Good.\n**Verdict: approved**"],
    });
    const { messages } = await thread.say("ann", TASK);
    expect(messages.flatMap(({ verdict }) => verdict ?? [])).toEqual(["rejected", "approved"]);
    model.assertDone();
  });

  test.each([
    [() => 7, "must return a string"],
    [() => ({ text: "a", verdict: "fine" }), 'verdict is "fine"'],
    [() => ({ text: "a", to: "Alice" }), "Use a list"],
  ])("code that returns the wrong thing pauses the run and says so", async (run, reason) => {
    const { thread } = await open("sop", [solo({ run })], {});
    expect((await thread.say("ann", TASK)).reason).toContain(reason);
  });

  test("plain code that returns nothing asks no model", async () => {
    const { thread } = await open("sop", [solo({ run: () => undefined })], {});
    expect(await thread.say("ann", TASK)).toMatchObject({ status: "finished", modelCalls: 0 });
  });
});

describe("people in a seat", () => {
  test("their review is published under the role's action, even after a restart", async () => {
    const roles = [
      role("Alice", "Work", ["UserRequirement", "Review.rejected"]),
      role("Lead", "Review", ["Work"], {}, { human: true }),
    ];
    const { thread } = await open("sop", roles, { Alice: ["one", "two"] });
    await thread.say("ann", TASK);
    await thread.restart();
    expect((await thread.say("ben", "@Troupe shorter")).status).toBe("waiting");
    expect((await thread.press("ben", "Approve")).status).toBe("finished");
    expect(thread.transcript().slice(1)).toEqual([
      "Alice: one",
      "Lead: shorter",
      "Alice: two",
      "Lead: Approved.",
    ]);
  });

  test("review= holds the end, and a request for changes reopens the work", async () => {
    const { thread } = await open("sop", [solo()], { Alice: ["one", "two"] });
    expect((await thread.say("ann", "@Troupe review=<@ben> multiply")).status).toBe("waiting");
    expect((await thread.say("ben", "@Troupe shorter")).status).toBe("waiting");
    expect(await thread.press("ben", "Approve")).toMatchObject({
      status: "finished",
      modelCalls: 2,
    });
  });

  test("in a round with two questions, one answer moves one turn and the run waits again", async () => {
    let attempts = 0;
    const asks = {
      run: async (c) => {
        attempts++;
        return `got ${await c.askPerson("Size?")}`;
      },
    };
    const { thread } = await open(
      "sop",
      [solo(asks), role("Bob", "Also", ["UserRequirement"], asks)],
      {},
    );
    await thread.say("ann", TASK);
    expect((await thread.say("ann", "small")).status).toBe("waiting");
    expect((await thread.say("ann", "large")).status).toBe("finished");
    expect(thread.transcript().slice(1)).toEqual([
      "ann: small",
      "Alice: got small",
      "ann: large",
      "Bob: got large",
    ]);
    expect(attempts).toBe(5);
  });
});

describe("replays", () => {
  test("parallel branches run at once, and a restart repeats only the unfinished call", async () => {
    const held = gate();
    let clock = 0;
    const run = async (context) => {
      const time = await context.step("clock", () => ++clock);
      const parts = await context.parallel(["slow", "fast"].map((prompt) => (c) => c.ask(prompt)));
      return `${time} ${parts}`;
    };
    const { thread, model, eventsOf } = await open("sop", [solo({ run })], {
      Alice: [held.step, "B", "A"],
    });
    await thread.send("ann", TASK);
    await expect.poll(() => eventsOf("call.ended")).toHaveLength(1);
    await thread.restart();
    await thread.settled();
    expect(thread.transcript().at(-1)).toBe("Alice: 1 A,B");
    expect(model.requests.map(({ messages }) => messages[0].text.slice(-4))).toEqual([
      "slow",
      "fast",
      "slow",
    ]);
  });

  test("a step that no longer matches restarts the turn", async () => {
    const held = gate();
    const twice = (first) => [
      solo({ run: async (c) => `${await c.ask(first)} ${await c.ask("next")}` }),
    ];
    const { thread, team } = await open("sop", twice("old"), {
      Alice: ["stale", held.step, "fresh", "end"],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.restart({ ...team, roles: twice("new") });
    await thread.settled();
    expect(thread.transcript().at(-1)).toBe("Alice: fresh end");
  });
});
