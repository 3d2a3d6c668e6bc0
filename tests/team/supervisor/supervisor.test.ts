import { describe, expect, test } from "vitest";
import { ModelError } from "../../../src/team/model.ts";
import { gate, open, role, route, solo, TASK, textOf, trio } from "../harness.ts";

const CODE = "def product(xs): return math.prod(xs)";

describe("sop", () => {
  test("Alice, Bob, Charlie, end", async () => {
    const { thread, model } = await open("sop", trio(), {
      Alice: [CODE],
      Bob: ["tests"],
      Charlie: ["fine"],
    });
    expect(await thread.say("ann", TASK)).toMatchObject({ status: "finished", modelCalls: 3 });
    expect(thread.transcript()).toEqual([
      "ann: multiply a list",
      `Alice: ${CODE}`,
      "Bob: tests",
      "Charlie: fine",
    ]);
    model.assertDone();
  });

  test("woken roles act together, and see each other only after the round", async () => {
    const roles = [
      solo(),
      role("Bob", "Also", ["UserRequirement"], {
        run: async (c) => `${await c.ask()} ${await c.ask()}`,
      }),
      role("Cy", "Sum", ["Work", "Also"]),
    ];
    const afterAlice = async () => {
      await expect.poll(() => thread.transcript()).toContain("Alice: apples");
      return "pears";
    };
    const { thread, requestsOf, routes } = await open("sop", roles, {
      Alice: ["apples"],
      Bob: [afterAlice, "plums"],
      Cy: ["fruit"],
    });
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(["Alice+Bob", "Cy", "FINISH"]);
    expect(textOf(requestsOf("Bob")[1])).not.toContain("apples");
    expect(textOf(requestsOf("Cy")[0])).toMatch(/apples.*pears plums/s);
  });

  test("an interjection wakes the last speaker, and does not restart the procedure", async () => {
    const held = gate();
    const { thread, routes, requestsOf } = await open("sop", trio(), {
      Alice: [CODE],
      Bob: ["tests"],
      Charlie: [held.step, "zero is covered"],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.send("ann", "mind zero");
    held.open("fine");
    await thread.settled();
    expect(await routes()).toEqual(["Alice", "Bob", "Charlie", "Charlie", "FINISH"]);
    expect(textOf(requestsOf("Charlie")[1])).toContain("mind zero");
  });

  test("a message with addressees is observed by them alone, and wakes them", async () => {
    const roles = [
      solo({ run: async () => ({ text: "psst", to: ["Bob"] }) }),
      role("Bob", "Pass"),
      role("Cy", "Sum", ["Work", "Pass"]),
    ];
    const { thread, requestsOf, routes } = await open("sop", roles, {
      Bob: ["passed"],
      Cy: ["done"],
    });
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(["Alice", "Bob", "Cy", "FINISH"]);
    expect(textOf(requestsOf("Bob")[0])).toContain("psst");
    expect(textOf(requestsOf("Cy")[0])).not.toContain("psst");
  });

  test("the turn limit pauses the run, and resuming allows as many again", async () => {
    let n = 0;
    const { thread } = await open("sop", trio({ cycle: true }), () => `idea ${++n}`, {
      team: { maxTurns: 4 },
    });
    expect(await thread.say("ann", TASK)).toMatchObject({
      status: "paused",
      reason: "The limit of 4 turns is reached.",
    });
    expect(await thread.press("ann", "Resume")).toMatchObject({ status: "paused", modelCalls: 8 });
  });
});

describe("auto", () => {
  test("asks the model only when nobody is woken, and leaves the worker's text alone", async () => {
    const { thread, callers } = await open("auto", trio(), {
      Alice: [CODE],
      Bob: ["tests"],
      Charlie: ["fine"],
      Supervisor: [route("FINISH")],
    });
    expect((await thread.say("ann", TASK)).status).toBe("finished");
    expect(callers()).toEqual(["Alice", "Bob", "Charlie", "Supervisor"]);
    expect(thread.posts().filter(({ from }) => from === "Alice")).toMatchObject([{ text: CODE }]);
  });

  test("asks once a lap in a cycle", async () => {
    const { thread, callers } = await open("auto", trio({ cycle: true }), {
      Alice: [CODE],
      Bob: ["one", "two"],
      Charlie: ["more", "enough"],
      Supervisor: [route("Bob"), route("FINISH")],
    });
    await thread.say("ann", TASK);
    expect(callers().join(" ")).toBe("Alice Bob Charlie Supervisor Bob Charlie Supervisor");
  });

  test.each([
    [true, [], ["Alice+Bob", "FINISH"]],
    [false, [route("Bob")], ["Bob", "Alice", "FINISH"]],
  ])("two woken roles, independent: %s", async (independent, first, expected) => {
    const roles = [
      solo({}, { independent }),
      role("Bob", "Also", ["UserRequirement"], {}, { independent }),
    ];
    const { thread, routes, model } = await open("auto", roles, {
      Alice: ["a"],
      Bob: ["b"],
      Supervisor: [...first, route("FINISH")],
    });
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(expected);
    model.assertDone();
  });

  test("asks once for a burst of interjections", async () => {
    const held = gate();
    const { thread, callers, requestsOf } = await open("auto", trio(), {
      Alice: [held.step],
      Bob: ["tests"],
      Charlie: ["fine"],
      Supervisor: [route("Bob"), route("FINISH")],
    });
    await thread.send("ann", TASK);
    await held.reached;
    for (const text of ["first", "second", "third"]) await thread.send("ann", text);
    held.open(CODE);
    await thread.settled();
    expect(callers().join(" ")).toBe("Alice Supervisor Bob Charlie Supervisor");
    expect(textOf(requestsOf("Supervisor")[0])).toMatch(/first.*second.*third/s);
  });
});

describe("llm", () => {
  test("asks after every turn, knowing each role's goal, and passes its instruction on", async () => {
    const { thread, callers, requestsOf, eventsOf } = await open("llm", trio(), {
      Alice: [CODE],
      Supervisor: [
        route("Alice", { reason: "She codes", instruction: "Use math." }),
        route("FINISH"),
      ],
    });
    await thread.say("ann", TASK);
    expect(callers()).toEqual(["Supervisor", "Alice", "Supervisor"]);
    expect(requestsOf("Supervisor")[0].system).toContain("Alice (Coder): Write it.");
    expect(textOf(requestsOf("Alice")[0])).toContain("Use math.");
    expect((await eventsOf("route"))[0].reason).toBe("She codes");
  });

  test("a reason that only repeats the question is not shown", async () => {
    const reason = "The team’s procedure calls for nobody now";
    const { thread } = await open("llm", trio(), {
      Alice: [CODE],
      Bob: ["tests"],
      Charlie: ["fine"],
      Supervisor: ["Alice", "Bob", "Charlie", route("FINISH", { reason })],
    });
    expect((await thread.say("ann", TASK)).reason).toBe("The supervisor found the work done");
  });

  test.each(['{next: "Bob"}', "BOB", '```json\n{"next":"Bob"}\n```'])(
    "%j lets Bob speak",
    async (answer) => {
      const { thread, callers } = await open("llm", trio(), {
        Bob: ["hi"],
        Supervisor: [answer, "FINISH"],
      });
      await thread.say("ann", TASK);
      expect(callers()).toEqual(["Supervisor", "Bob", "Supervisor"]);
    },
  );

  test.each([
    ["{}", 'it had no "next"'],
    ["", "it was empty"],
    ["Zed", '"Zed" is not one of the choices'],
    ["Bob or Charlie", "it named more than one"],
  ])(
    "%j is retried with its fault named, then the watch rules and a person decide",
    async (answer, fault) => {
      const { thread, requestsOf, routes } = await open(
        "llm",
        [solo(), role("Bob", "B"), role("Charlie", "C")],
        ({ caller }) => (caller === "Supervisor" ? answer : CODE),
      );
      expect((await thread.say("ann", TASK)).status).toBe("waiting");
      expect(textOf(requestsOf("Supervisor")[1])).toContain(fault);
      expect(await routes()).toEqual(["Alice", "HUMAN"]);
    },
  );

  test("hello gets one reply, even from a supervisor that would finish at once", async () => {
    const { thread } = await open("llm", trio(), ({ caller }) =>
      caller === "Supervisor" ? "FINISH" : "Hello!",
    );
    expect((await thread.say("ann", "@Troupe hello")).status).toBe("finished");
    expect(thread.transcript()).toEqual(["ann: hello", "Alice: Hello!"]);
  });

  test("it may question an unclear task, but the answer goes to a role", async () => {
    const { thread, routes } = await open("llm", trio(), ({ caller }) =>
      caller === "Supervisor" ? route("HUMAN", { instruction: "Which list?" }) : CODE,
    );
    expect(await thread.say("ann", TASK)).toMatchObject({
      status: "waiting",
      reason: "Which list?",
    });
    await thread.say("ann", "any list");
    expect(await routes()).toEqual(["HUMAN", "Alice", "HUMAN"]);
  });

  test("a message that arrives as it decides to finish is read first", async () => {
    const held = gate();
    const { thread, requestsOf } = await open("llm", trio(), {
      Alice: [CODE, "added"],
      Supervisor: ["Alice", held.step, "FINISH", "FINISH"],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.send("ann", "add a docstring");
    held.open("FINISH");
    expect((await thread.settled()).status).toBe("finished");
    expect(textOf(requestsOf("Alice")[1])).toContain("add a docstring");
  });
});

test.each(["sop", "auto", "llm"])("in %s, a role that a person names speaks next", async (mode) => {
  const { thread, callers, requestsOf } = await open(mode, trio(), async ({ caller }) => {
    if (caller === "Supervisor") return callers().includes("Alice") ? "FINISH" : "Alice";
    if (caller === "Alice") await thread.send("ann", "Charlie, why five tests?");
    return `${caller} here`;
  });
  await thread.say("ann", TASK);
  expect(callers()[callers().indexOf("Alice") + 1]).toBe("Charlie");
  expect(textOf(requestsOf("Charlie")[0])).toContain("ann has just addressed you");
});

describe("hand-offs", () => {
  const handsTo = (next) => ({ run: async (c) => ({ text: await c.ask(), next }) });

  test("need no supervisor, to a role, a person or the end", async () => {
    const roles = [
      solo(handsTo("Bob")),
      role("Bob", "Ask", [], {
        run: async (c) => ({ text: "Size?", next: c.calledBy ? "FINISH" : "HUMAN" }),
      }),
    ];
    const { thread, routes, callers } = await open("auto", roles, { Alice: ["yours"] });
    expect((await thread.say("ann", TASK)).status).toBe("waiting");
    expect((await thread.say("ann", "large")).status).toBe("finished");
    expect(await routes()).toEqual(["Alice", "Bob", "HUMAN", "Bob", "FINISH"]);
    expect(callers()).toEqual(["Alice"]);
  });

  test("outlast a person's question to another role", async () => {
    const interrupted = async () => {
      await thread.send("ann", "Cy, are you there?");
      return "yours";
    };
    const { thread, routes } = await open(
      "sop",
      [solo(handsTo("Bob")), role("Bob", "B"), role("Cy", "C")],
      { Alice: [interrupted], Bob: ["mine"], Cy: ["here"] },
    );
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(["Alice", "Cy", "Bob", "FINISH"]);
  });

  test("from one round all count", async () => {
    const roles = [
      solo(handsTo("Cy")),
      role("Bob", "B", ["UserRequirement"], handsTo("Di")),
      role("Cy", "C"),
      role("Di", "D"),
    ];
    const { thread, callers } = await open("sop", roles, () => "text");
    await thread.say("ann", TASK);
    expect(callers().toSorted()).toEqual(["Alice", "Bob", "Cy", "Di"]);
  });

  test("to nobody pause the run and list the roles", async () => {
    const { thread } = await open("sop", [solo(handsTo("Zed"))], () => "text");
    expect((await thread.say("ann", TASK)).reason).toContain('"Zed", but the roles are Alice');
  });
});

test("a choice that a person's message has overtaken is asked for once, not twice", async () => {
  const first = gate();
  const { thread, model, requestsOf } = await open("llm", [solo()], {
    Supervisor: [first.step, route("Alice"), route("FINISH")],
    Alice: ["Done"],
  });
  await thread.send("ann", TASK);
  await first.reached;
  await thread.send("ann", "Use floats");
  first.open(new ModelError("transient", "The server is busy.", { retryAfterMs: 1 }));
  expect((await thread.settled()).status).toBe("finished");
  expect(textOf(requestsOf("Supervisor")[1])).toContain("A person has just written");
  model.assertDone();
});

test("the supervisor reads each role's latest post whole", async () => {
  const post = `${"It parses hours and minutes. ".repeat(10)}Anything else raises ValueError.`;
  const { thread, requestsOf } = await open("llm", trio(), {
    Supervisor: [route("Alice"), route("Bob"), route("FINISH")],
    Alice: [post],
    Bob: ["Tested."],
  });
  await thread.say("ann", TASK);
  const last = textOf(requestsOf("Supervisor").at(-1));
  expect(last).toContain(post);
  expect(last).toContain("next would be: Charlie.");
});
