import { expect, test } from "vitest";
import { z } from "zod";
import { calls, gate, open, role, route, solo, TASK, trio } from "../../team/harness.ts";
import { BROKEN, DESIGN, designs, POET } from "../../threads/planning/designs.ts";
import { exported, tool, withThumb } from "./exported.ts";
import { faultsOf } from "./format-rules.ts";

const look = tool("look", ({ what }) => {
  if (what === "nothing") throw new Error("not there");
  return `Saw ${what}.`;
});

test("a tool loop is one example, as the model saw it, and only its sound steps have weight", async () => {
  const { thread, model } = await open("sop", [solo({ tools: [look] })], {
    Alice: [
      calls("look", { what: "a" }),
      calls("look", { what: "nothing" }),
      calls("look", "{broken"),
      calls("peek", { what: "b" }),
      { text: "One more.", ...calls("look", { what: "b" }) },
      "Both are there.",
    ],
  });
  await thread.say("user", TASK);
  const { lines, taught, report } = await exported(thread);

  expect(taught).toEqual(['look {"what":"a"}', 'look {"what":"b"}', "Both are there."]);
  expect(lines).toHaveLength(1);
  const { system, messages, tools } = model.requests.at(-1);
  expect(lines[0].messages.map(({ content = "" }) => content)).toEqual([
    system,
    ...messages.map(({ text }) => text.replace("[user,", "[Person1,")),
    "Both are there.",
  ]);
  expect(lines[0].tools).toEqual([{ type: "function", function: tools[0] }]);
  expect(report).toBe(`Wrote 1 example from 1 run.
Replies not taught:
  2 empty or malformed
  1 with a tool call that failed or was refused`);
});

test("a loop whose old results were dropped to fit teaches each reply once", async () => {
  const long = tool("look", ({ what }) => `${what} `.repeat(1500));
  const steps = ["aa", "bb", "cc", "dd", "ee"].map((what) => calls("look", { what }));
  const script = { Alice: [...steps, "Done."] };
  const model = { contextWindow: 6000, maxOutputTokens: 500 };
  const { thread } = await open("sop", [solo({ tools: [long] })], script, { model });
  await thread.say("user", TASK);
  const { lines, taught } = await exported(thread);
  expect(lines.length).toBeGreaterThan(1);
  expect([taught.length, new Set(taught).size]).toEqual([6, 6]);
});

test("what was cut off, refused as a document or refused by a person is not taught", async () => {
  const run = async (context) => {
    const said = await context.ask();
    await context.askFor(z.object({ n: z.number() }), "Count.", { tools: false });
    return said;
  };
  const tools = [{ ...look, approval: true }];
  const { thread } = await open("sop", [solo({ tools, run })], {
    Alice: [calls("look"), { text: "The start", cutOff: true }, " and the end.", "{}", '{"n":1}'],
  });
  await thread.say("Kim", TASK);
  await thread.say("Kim", "@Troupe no");
  const { taught, text } = await exported(thread);
  expect(taught).toEqual([" and the end.", '{"n":1}']);
  expect(text).toContain("Person1 refused this call");
});

test("rejected work is context for its repair, and the review is taught", async () => {
  const roles = [
    role("Alice", "Write", ["UserRequirement", "Review.rejected"]),
    role("Charlie", "Review", ["Write"]),
  ];
  const { thread } = await open("sop", roles, {
    Alice: ["Draft one.", "Draft two."],
    Charlie: ["Verdict: rejected", "Verdict: approved"],
  });
  await thread.say("Kim", TASK);
  const { lines, taught } = await exported(thread);
  expect(taught).toEqual(["Verdict: rejected", "Draft two.", "Verdict: approved"]);
  expect(lines[1].messages).toContainEqual({ role: "assistant", content: "Draft one.", weight: 0 });
});

test("a rejection that nobody answers leaves only the review to teach", async () => {
  const roles = [...trio(), role("Dan", "Ship", ["Review.approved"])];
  const script = { Alice: ["Code."], Bob: ["Tests."], Charlie: ["Verdict: rejected"] };
  const { thread } = await open("sop", roles, script);
  await thread.say("Kim", TASK);
  expect((await exported(thread)).taught).toEqual(["Verdict: rejected"]);
});

test("roles, teams and outcomes select, and a 👎 takes out what it is on", async () => {
  const { thread } = await open("auto", trio(), {
    Alice: ["Code."],
    Bob: ["Tests."],
    Charlie: ["Fine."],
    Supervisor: [route("Nobody"), route("FINISH")],
  });
  await thread.say("Kim", TASK);
  const taught = async (log, selection?) => (await exported(log, selection)).taught;
  const finish = 'route {"next":"FINISH"}';

  expect(await taught(thread, { roles: ["coder", "supervisor"] })).toEqual(["Code.", finish]);
  expect(await taught(thread, { outcomes: ["good"] })).toEqual([]);
  expect(await taught(await withThumb(thread, "up"), { outcomes: ["good"] })).toHaveLength(4);
  expect(await taught(await withThumb(thread, "down", "Tests."))).toEqual([
    "Code.",
    "Fine.",
    finish,
  ]);
  expect(await taught(await withThumb(thread, "down"))).toEqual([finish]);
  const { lines, report } = await exported(thread, { teams: ["crow"], roles: ["Coder"] });
  expect(lines).toEqual([]);
  expect(report).toMatch(/5 of another team\nNothing matched --team crow. These runs have: crew.$/);
});

test("a sub-task is a tool call of the role that asks, and work of the one that does it", async () => {
  const roles = [solo({ tools: ["delegate"] }), role("Bob", "Count")];
  const asks = calls("delegate", { role: "Bob", task: "Count them." });
  const { thread } = await open("sop", roles, { Alice: [asks, "Bob counted 3."], Bob: ["3."] });
  await thread.say("Kim", TASK);
  const { lines, taught } = await exported(thread);
  expect(lines).toHaveLength(2);
  expect(taught).toEqual([expect.stringContaining("delegate"), "Bob counted 3.", "3."]);
});

test("of the planner's replies, only those that led to the plan are taught", async () => {
  const Planner = ["Hmm.", DESIGN, designs(BROKEN), designs(POET)];
  const { thread } = await open("sop", [solo()], { Planner, Poet: ["A verse."] });
  await thread.say("Kim", "@Troupe team=any a poem, please");
  const { taught, report } = await exported(thread, { teams: ["poet"] });
  expect(taught).toEqual([
    'submit {"team":"DESIGN"}',
    `submit ${JSON.stringify(designs(POET).toolCalls[0].arguments)}`,
    "A verse.",
  ]);
  expect(report).toContain("2 empty or malformed");
});

test.each(["always answer in French", "pin 4711"])(
  "the standing instruction %j is exported until its message is deleted",
  async (text) => {
    const { thread } = await open("sop", [solo()], { Alice: ["In French."] });
    const id = await thread.send("Kim", `@Troupe remember: ${text}`);
    await thread.say("Kim", TASK);
    expect((await exported(thread)).text).toContain(text);
    await thread.delete(id);
    await expect.poll(async () => (await exported(thread)).lines).toEqual([]);
    expect(JSON.stringify(await thread.events())).not.toContain(text);
  },
);

test("an instruction that is deleted during a run goes from the run's later requests too", async () => {
  const first = gate();
  const roles = [solo(), role("Bob", "Check", ["Work"])];
  const { thread, callers } = await open("sop", roles, { Alice: [first.step], Bob: ["Checked."] });
  const stored = async () => JSON.stringify(await thread.events());
  const id = await thread.send("Kim", "@Troupe remember: always answer in French");
  const run = thread.say("Kim", TASK);
  await first.reached;
  void thread.delete(id);
  await expect.poll(stored).not.toContain("in French");
  first.open("Drafted.");
  await run;
  expect(callers()).toEqual(["Alice", "Bob"]);
  expect(await stored()).not.toContain("in French");
  expect((await exported(thread)).lines).toEqual([]);
});

test("a turn that failed teaches nothing", async () => {
  const run = async (context) => {
    throw new Error(await context.ask());
  };
  const { thread } = await open("sop", [solo({ run })], { Alice: ["Nonsense."] });
  await thread.say("Kim", TASK);
  expect((await exported(thread)).report).toMatch(/Wrote 0 .*1 from work that was never finished/s);
});

test("an aside never appears, nor a deleted message, even where a role quoted it", async () => {
  const { thread } = await open("sop", [solo()], {
    Alice: ["First.", "You said hunter2.", "Third."],
  });
  await thread.say("Kim", TASK);
  await thread.say("Kim", "@Troupe aside swordfish");
  const id = await thread.send("Kim", "@Troupe my password is hunter2");
  await thread.settled();
  await thread.delete(id);
  await thread.say("Kim", "@Troupe go on");
  const { taught, text, report } = await exported(thread);
  expect(taught).toEqual(["First."]);
  expect(text).not.toMatch(/hunter2|swordfish/);
  expect(report).toContain("2 written after a model had read a message that is now deleted");
});

test("a request with a picture is left out", async () => {
  const script = { Alice: ["A cat."] };
  const { thread } = await open("sop", [solo()], script, { model: { vision: true } });
  const picture = { name: "a.png", bytes: Buffer.from("png"), mediaType: "image/png" };
  await thread.say("Kim", TASK, [picture]);
  expect((await exported(thread)).report).toMatch(/Wrote 0 .*1 with an image/s);
});

test("the format's rules do refuse a wrong line", () => {
  const messages = [
    { role: "user", content: "Hello." },
    { role: "assistant", content: "Hello.", weight: 2 },
    { role: "tool", content: "", tool_call_id: "a" },
  ];
  expect(faultsOf({ messages, run: 1 })).toEqual(
    expect.arrayContaining([
      "unknown run",
      "the weight 2",
      "it does not end on a lesson",
      "a message of the tool is empty",
    ]),
  );
});
