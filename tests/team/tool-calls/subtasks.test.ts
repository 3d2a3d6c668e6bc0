import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gate, open, role, route, solo, TASK, textOf } from "../harness.ts";

const DELEGATES = { tools: ["delegate"] };
const lead = (action = {}) => solo({ ...DELEGATES, ...action });
const bob = (action = {}, watch = []) => role("Bob", "Research", watch, action);
const carol = (action = {}) => role("Carol", "Draw", [], action, { profile: "Artist" });

const call = (name, task) => ({ name: "delegate", arguments: { role: name, task } });
const gives = (...subtasks) => ({ toolCalls: subtasks.map(([name, task]) => call(name, task)) });
const resultsIn = (request) =>
  request.messages.filter((message) => message.role === "tool").map(({ text }) => text);
const cardOf = (thread) => thread.posts().find(({ text }) => text.startsWith("**Team ")).text;

describe("a sub-task", () => {
  test.each([
    ["sop", []],
    ["auto", [route("FINISH")]],
    ["llm", [route("Alice"), route("FINISH")]],
  ])("goes to its role, and its result back, in %s", async (mode, Supervisor) => {
    const { thread, model, routes, requestsOf } = await open(mode, [lead(), bob()], {
      Alice: [gives(["Bob", "Find the price"]), "It costs $4."],
      Bob: ["$4 a box."],
      Supervisor,
    });
    const { status } = await thread.say("ann", TASK);

    expect(status).toBe("finished");
    expect(await routes()).toEqual(["Alice", "Bob", "FINISH"]);
    expect(thread.transcript().slice(1)).toEqual([
      "Alice: **Sub-task for Bob:** Find the price",
      "Bob: $4 a box.",
      "Alice: It costs $4.",
    ]);
    expect(requestsOf("Bob")[0].messages.at(-1).text).toMatch(
      /Alice has given you a sub-task.*\nFind the price\nYour reply goes back to Alice/,
    );
    expect(resultsIn(requestsOf("Alice")[1])).toEqual(["$4 a box."]);
    expect(cardOf(thread)).toContain("1 of 1 done\n☑️ Bob: Find the price");
    model.assertDone();
  });

  test("runs beside those of other roles, and after its role's earlier one", async () => {
    const [first, second] = [gate(), gate()];
    const { thread, routes, requestsOf, shown } = await open("sop", [lead(), bob(), carol()], {
      Alice: [gives(["Bob", "Prices"], ["artist", "A logo"], ["bob", "Rivals"]), "All in."],
      Bob: [first.step, "None."],
      Carol: [second.step],
    });
    await thread.send("ann", TASK);
    await Promise.all([first.reached, second.reached]);
    const list = "**Sub-tasks:** 0 of 3 done\n🔄 Bob: Prices\n🔄 Carol: A logo\n⬜ Bob: Rivals";
    await expect.poll(() => cardOf(thread)).toContain(list);
    expect(cardOf(thread)).toContain("Bob and Carol are working");
    await thread.send("ann", "@Troupe status");
    await expect.poll(() => thread.posts().at(-1).text).toContain(list);
    expect(shown()).toContain("Alice gave Bob a sub-task; Alice gave Carol a sub-task");

    second.open("A circle.");
    first.open("$4.");
    await thread.settled();
    expect(await routes()).toEqual(["Alice", "Bob+Carol", "Bob", "FINISH"]);
    expect(resultsIn(requestsOf("Alice")[1])).toEqual(["$4.", "A circle.", "None."]);
  });

  test("leaves the procedure where it was", async () => {
    const roles = [
      role("Alice", "Work", ["UserRequirement", "Research.rejected"], DELEGATES),
      bob(
        {
          run: ({ subtask }) =>
            subtask ? { text: "No.", verdict: "rejected", next: "FINISH" } : "My own part.",
        },
        ["UserRequirement"],
      ),
      role("Dan", "Check", ["Research"]),
    ];
    const { thread, routes } = await open("auto", roles, {
      Supervisor: [route("Alice"), route("FINISH")],
      Alice: [gives(["Bob", "Is it safe?"]), "It is not."],
      Dan: ["Checked."],
    });
    await thread.say("ann", TASK);
    // Bob still answers the task, and only that wakes Dan.
    expect(await routes()).toEqual(["Alice", "Bob", "Bob", "Dan", "FINISH"]);
  });

  test("does not drop a colleague's question from the same round", async () => {
    const asks = role("Dan", "Ask", ["UserRequirement"], {
      run: () => ({ text: "Which size?", next: "HUMAN" }),
    });
    const { thread, routes } = await open("sop", [lead(), bob(), asks], {
      Alice: [gives(["Bob", "Prices"]), "Done."],
      Bob: ["$4."],
    });
    expect((await thread.say("ann", TASK)).status).toBe("waiting");
    expect(await routes()).toEqual(["Alice+Dan", "Bob", "HUMAN"]);
  });

  test("is declared once, and done once, across restarts", async () => {
    const [working, resuming] = [gate(), gate()];
    const { thread, model, eventsOf, requestsOf } = await open("sop", [lead(), bob()], {
      Alice: [gives(["Bob", "Prices"]), resuming.step, "It costs $4."],
      Bob: [working.step, "$4."],
    });
    await thread.send("ann", TASK);
    await working.reached;
    await thread.restart();
    await resuming.reached;
    await thread.restart();

    expect((await thread.settled()).status).toBe("finished");
    expect((await eventsOf("message")).filter(({ message }) => message.subtask)).toHaveLength(1);
    expect(resultsIn(requestsOf("Alice")[2])).toEqual(["$4."]);
    model.assertDone();
  });

  test("can be declared and done in code, with data", async () => {
    const run = async (context) => {
      const ask = (name, task) => (branch) => branch.tool("delegate", { role: name, task });
      const [count, logo] = await context.parallel([ask("Bob", "abc"), ask("Carol", "A logo")]);
      return `${count.data.length} letters, and ${logo.text}`;
    };
    const counts = ({ subtask }) => ({ text: "Counted.", data: { length: subtask.text.length } });
    const roles = [lead({ run }), bob({ run: counts }), carol()];
    const { thread, routes } = await open("sop", roles, { Carol: ["a circle"] });
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(["Alice", "Bob+Carol", "FINISH"]);
    expect(thread.transcript().at(-1)).toBe("Alice: 3 letters, and a circle");
  });

  test("can be passed on, but never back", async () => {
    const roles = [lead(), bob(DELEGATES), carol(DELEGATES)];
    const { thread, routes, requestsOf } = await open("sop", roles, {
      Alice: [gives(["Bob", "A poster"]), "Here it is."],
      Bob: [gives(["Carol", "A logo"]), "The poster."],
      Carol: [gives(["Alice", "You do it"], ["Bob", "Or you"]), "The logo."],
    });
    await thread.say("ann", TASK);
    expect(await routes()).toEqual(["Alice", "Bob", "Carol", "FINISH"]);
    expect(resultsIn(requestsOf("Carol")[1])).toEqual([
      expect.stringContaining("Alice is waiting for you"),
      expect.stringContaining("Bob is waiting for you"),
    ]);
    expect(resultsIn(requestsOf("Alice")[1])).toEqual(["The poster."]);
  });

  test("cannot make two roles of one round wait for each other", async () => {
    const asks = (name) => ({
      ...DELEGATES,
      run: async (context) =>
        context.subtask
          ? "Helped."
          : (await context.tool("delegate", call(name, "Help").arguments)).text,
    });
    const roles = [solo(asks("Bob")), bob(asks("Alice"), ["UserRequirement"])];
    const { thread, shown } = await open("sop", roles, {});
    expect((await thread.say("ann", TASK)).status).toBe("finished");
    expect(shown()).toContain("is waiting for you");
    expect(cardOf(thread)).toContain("1 of 1 done");
  });

  test("lets a role that a person names speak first", async () => {
    const held = gate();
    const { thread, routes } = await open("sop", [lead(), bob(), carol()], {
      Alice: [gives(["Bob", "Prices"], ["Bob", "Rivals"]), "Done."],
      Bob: [held.step, "None."],
      Carol: ["Blue."],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.send("ann", "Carol, which colour?");
    held.open("$4.");
    await thread.settled();
    expect(await routes()).toEqual(["Alice", "Bob", "Carol", "Bob", "FINISH"]);
  });

  test("counts as a turn, so the limit pauses the run and `resume` carries on", async () => {
    const script = { Alice: [gives(["Bob", "One"], ["Bob", "Two"]), "Done."], Bob: ["1", "2"] };
    const { thread } = await open("sop", [lead(), bob()], script, { team: { maxTurns: 1 } });
    expect((await thread.say("ann", TASK)).status).toBe("paused");
    expect((await thread.say("ann", "@Troupe resume")).status).toBe("finished");
    expect(thread.transcript().at(-1)).toBe("Alice: Done.");
  });
});

describe("a person's seat", () => {
  const seat = (human) => role("Lead", "Review", [], {}, { human });

  test("answers a sub-task in words, which only its runner may", async () => {
    const { thread, requestsOf, shown } = await open("sop", [lead(), seat(["bea"]), bob()], {
      Alice: [gives(["Lead", "Get the discount"], ["Bob", "Prices"]), "$3.60."],
      Bob: ["$4."],
    });
    expect((await thread.say("ann", TASK)).status).toBe("waiting");
    expect(shown()).toContain("as **Lead**: Get the discount\nReply here with the result.");
    expect(cardOf(thread)).toContain("🔄 Lead: Get the discount\n☑️ Bob: Prices");
    await thread.restart();
    expect((await thread.say("ann", "Half?")).status).toBe("waiting");

    expect((await thread.say("bea", "Ten per cent")).status).toBe("finished");
    const request = requestsOf("Alice")[1];
    expect(resultsIn(request)).toEqual([expect.stringContaining("A person has answered"), "$4."]);
    expect(request.messages.at(-1).text).toContain("Ten per cent");
  });

  test("gives code the answer's text", async () => {
    const run = async (context) =>
      (await context.tool("delegate", call("Lead", "Sign").arguments)).text;
    const { thread } = await open("sop", [lead({ run }), seat(true)], {});
    await thread.say("ann", TASK);
    await thread.say("bea", "Signed");
    expect(thread.transcript().at(-1)).toBe("Alice: Signed");
  });
});

describe("a bad call goes back to the model", () => {
  test.each([
    [{ role: "Zed", task: "Go" }, '`role` is "Zed". Choose one of Bob, Carol.'],
    [{ task: "Go" }, "`role` is missing. Choose one of Bob, Carol."],
    [{ role: ["Bob"], task: "Go" }, '`role` is ["Bob"].'],
    [{ role: "Alice", task: "Go" }, "You are Alice. Do this yourself"],
    [{ role: "Bob", task: " \n" }, "Give `task` as text"],
    [{ role: "Bob", task: 7 }, "Give `task` as text"],
    [{ role: "Bob", task: "x".repeat(4001) }, "4000 is the most"],
  ])("case %#", async (args, fault) => {
    const { thread, routes, requestsOf } = await open("sop", [lead(), bob(), carol()], {
      Alice: [{ toolCalls: [{ name: "delegate", arguments: args }] }, "I did it myself."],
    });
    await thread.say("ann", TASK);
    expect(resultsIn(requestsOf("Alice")[1])).toEqual([expect.stringContaining(fault)]);
    expect(await routes()).toEqual(["Alice", "FINISH"]);
    expect(cardOf(thread)).not.toContain("Sub-tasks");
  });

  test("as does a colleague's silence", async () => {
    const { thread, requestsOf } = await open("sop", [lead(), bob({ run: () => undefined })], {
      Alice: [gives(["Bob", "Prices"]), "No luck."],
    });
    await thread.say("ann", TASK);
    expect(resultsIn(requestsOf("Alice")[1])[0]).toContain("Bob gave no reply");
  });

  test("and a role with no colleague is offered no tool", async () => {
    const { thread, requestsOf, shown } = await open("sop", [lead()], { Alice: ["Alone."] });
    await thread.say("ann", TASK);
    expect(requestsOf("Alice")[0].tools).toBeUndefined();
    expect(shown()).toContain("Alice has no colleague to delegate to");
  });
});

describe("the checklist", () => {
  test("stays short, and a turn declares at most ten", async () => {
    const jobs = Array.from({ length: 11 }, (_, index) => ["Bob", `Job ${index + 1}`]);
    const { thread, requestsOf } = await open("sop", [lead(), bob({ run: () => "Done." })], {
      Alice: [gives(...jobs), "Ten are done."],
    });
    await thread.say("ann", TASK);
    expect(resultsIn(requestsOf("Alice")[1]).at(-1)).toContain("the most in one turn");
    expect(cardOf(thread).split("\n").slice(2)).toEqual([
      "**Sub-tasks:** 10 of 10 done",
      ...[5, 6, 7, 8, 9, 10].map((number) => `☑️ Bob: Job ${number}`),
      "… and 4 more",
    ]);
  });

  test("shows a model's words as text, on one line", async () => {
    const task = `# **Big** <@U1> [x](y)\n\`\`\`\n${"long ".repeat(50)}`;
    const { thread, requestsOf } = await open("sop", [lead(), bob()], {
      Alice: [gives(["Bob", task]), "Done."],
      Bob: ["Yes."],
    });
    await thread.say("ann", TASK);
    expect(cardOf(thread).split("\n").at(-1)).toBe(
      "☑️ Bob: # \\*\\*Big\\*\\* \\<@U1> \\[x\\](y) \\`\\`\\` long long long long long long lo…",
    );
    expect(textOf(requestsOf("Bob")[0])).toContain(task.trim());
  });

  test("is named in the closing message after an early finish", async () => {
    const held = gate();
    const { thread } = await open("sop", [lead(), bob()], {
      Alice: [gives(["Bob", "Prices"], ["Bob", "Rivals"], ["Bob", "Shops"])],
      Bob: ["$4.", held.step],
    });
    await thread.send("ann", TASK);
    await held.reached;
    await thread.say("ann", "@Troupe finish");

    const closing = thread.posts().at(-1).text;
    expect(closing).toMatch(/^🏁/);
    expect(closing).toContain("What the team has so far is above.");
    expect(closing).toContain("**Left open:**\n⬜ Bob: Rivals\n⬜ Bob: Shops\n");
    expect(cardOf(thread)).toContain("1 of 3 done");
  });
});

test("whoever asks whom, the run ends with every sub-task done once", async () => {
  const names = ["Ann", "Ben", "Cy", "Di"];
  const wishes = fc.array(fc.constantFrom(...names), { maxLength: 2 });
  const cast = fc.tuple(...names.map(() => fc.record({ starts: fc.boolean(), wishes })));
  const play = async (parts) => {
    const roles = parts.map(({ starts, wishes }, index) => {
      const run = async (context) => {
        const asks = wishes.map(
          (name) => (branch) => branch.tool("delegate", call(name, "Help").arguments),
        );
        const results = await context.parallel(asks);
        return `${results.filter(({ failed }) => !failed).length} helped`;
      };
      const watch = starts || index === 0 ? ["UserRequirement"] : [];
      return role(names[index], `Work${index}`, watch, { ...DELEGATES, run });
    });
    const { thread } = await open("sop", roles, {}, { team: { maxTurns: 200 } });
    const { status, messages } = await thread.say("ann", TASK);
    expect(status).toBe("finished");
    const declared = messages.flatMap(({ subtask, seq }) => (subtask ? seq : []));
    const answered = messages.flatMap(({ resultOf }) => resultOf ?? []);
    expect(answered.toSorted((a, b) => a - b)).toEqual(declared);
  };
  await fc.assert(fc.asyncProperty(cast, play), { seed: 8, numRuns: 20 });
});
