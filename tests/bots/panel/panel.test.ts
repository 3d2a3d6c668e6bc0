import { expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { calls, route, textOf } from "../../team/harness.ts";

const QUESTION = "should we move billing to events?";
const OPENINGS = { Priya: ["Move now."], Sam: ["Try an outbox."], Rex: ["Not yet."] };

async function open(team: string, script: object) {
  const model = scriptedModel(script);
  const thread = await startThread({ team, model });
  onTestFinished(() => thread.close());
  const speeches = () =>
    thread.posts().flatMap(({ from, text }) => (from === "Troupe" ? [] : `${from}: ${text}`));
  return { thread, model, speeches };
}

test("members read the evidence and argue, and the chair's record can be questioned, rejected and approved", async () => {
  const { thread, model, speeches } = await open("panel", {
    Priya: ["Move now.", "Rex, your replay figure changed my mind.", "PASS"],
    Sam: ["Try an outbox.", "Ann, an audit rules out the outbox."],
    Rex: [calls("search_files", { pattern: "replays" }), "Not yet.", "A replay test.", "PASS"],
    Supervisor: [route("Priya"), route("Chair"), route("Chair")],
    Chair: ["Use an outbox.", "Wait for the audit.", "Wait."],
  });
  const notes = { name: "notes.txt", bytes: Buffer.from("replays: 40 a day") };
  const waiting = await thread.say("ann", `@Troupe review=me ${QUESTION}`, [notes]);
  expect(waiting.status).toBe("waiting");
  await thread.say("ann", "Rex, what would change your mind?");
  await thread.say("ann", "@Troupe you forgot the audit in March");
  await thread.say("ann", "Chair, make it shorter");
  expect((await thread.press("ann", "Approve")).status).toBe("finished");

  expect(speeches().slice(3)).toEqual([
    "Priya: Rex, your replay figure changed my mind.",
    "Chair: Use an outbox.",
    "Rex: A replay test.",
    "Sam: Ann, an audit rules out the outbox.",
    "Chair: Wait for the audit.",
    "Chair: Wait.",
  ]);
  const [, searched] = model.requests.filter(({ caller }) => caller === "Rex");
  expect(searched.tools.map(({ name }) => name).toSorted()).toEqual([
    "list_files",
    "read_file",
    "search_files",
  ]);
  expect(searched.messages.at(-1).text).toContain("40 a day");
  expect(textOf(searched)).not.toContain("Move now");
  model.assertDone();
});

test("the planner can pick it, and the chair then answers a question alone", async () => {
  const { thread, model, speeches } = await open("any", {
    ...OPENINGS,
    Planner: [calls("submit", { team: "panel" })],
    Supervisor: [route("FINISH")],
    Chair: ["Use an outbox.", "It can be undone."],
  });
  await thread.say("ann", `@Troupe ${QUESTION}`);
  await thread.say("ann", "@Troupe why an outbox?");
  expect(textOf(model.requests[0])).toContain("goes to panel");
  expect(speeches().slice(-2)).toEqual(["Chair: Use an outbox.", "Chair: It can be undone."]);
  model.assertDone();
});

test("members who are named answer, and a record that stands is not posted again", async () => {
  const { thread, model, speeches } = await open("panel", {
    ...OPENINGS,
    Rex: ["Not yet.", "A replay test would."],
    Supervisor: [route("FINISH")],
    Chair: ["Use an outbox.", "PASS"],
  });
  await thread.say("ann", `@Troupe ${QUESTION}`);
  const { status } = await thread.say("ann", "@Troupe Rex, write down what would convince you");
  expect(status).toBe("finished");
  expect(speeches().slice(3)).toEqual(["Chair: Use an outbox.", "Rex: A replay test would."]);
  model.assertDone();
});

async function decided(script: Record<string, unknown[]> = {}, options = "") {
  const first = { ...OPENINGS, Supervisor: [route("Chair")], Chair: ["Use an outbox."] };
  const whole = Object.entries(first).map(([name, own]) => [
    name,
    [...own, ...(script[name] ?? [])],
  ]);
  const opened = await open("panel", Object.fromEntries(whole));
  await opened.thread.say("ann", `@Troupe ${options}${QUESTION}`);
  const prompts = (name: string): string[] =>
    opened.model.requests.flatMap(({ caller, messages }) =>
      caller === name ? messages.at(-1).text : [],
    );
  return { ...opened, prompts };
}

test.each([
  ["approve", []],
  ["Approved, we will go with this.", []],
  ["Approved. I will tell finance on Monday", ["NOTHING"]],
  ["OK, let's go with that", ["PASS"]],
])("`%s` after the end is acknowledged, and starts no work", async (text, Chair) => {
  const { thread, model, speeches, prompts } = await decided({ Chair });
  const before = thread.posts().length;
  await thread.say("ann", `@Troupe ${text}`);
  expect(thread.posts().slice(before)).toMatchObject([
    { text: expect.stringMatching(/^👍 (\w+ accepted the result\.$|The result stands)/) },
  ]);
  expect(speeches().at(-1)).toBe("Chair: Use an outbox.");
  expect(prompts("Chair").at(-1)).not.toMatch(/submit|in a copy/);
  model.assertDone();
});

test("when all pass on a follow-up, the chair knows it, and says that its record stands", async () => {
  const pass = ["PASS"];
  const script = { Priya: pass, Sam: pass, Rex: pass, Chair: pass };
  const { thread, model, speeches, prompts } = await decided(script);
  await thread.say("ann", "@Troupe finance has seen this");
  expect(speeches().slice(3)).toEqual([
    "Chair: Use an outbox.",
    "Chair: I have nothing to add to what I wrote above, so it stands.",
  ]);
  expect(prompts("Chair")[0]).not.toContain("nothing to add");
  expect(prompts("Chair")[1]).toContain("Priya, Sam and Rex had a turn");
  expect(prompts("Sam").map((prompt) => prompt.includes("one bold line"))).toEqual([true, false]);
  model.assertDone();
});

test("a chair that passes before there is a record is asked again", async () => {
  const script = { ...OPENINGS, Supervisor: [route("Chair")], Chair: ["PASS", "Wait."] };
  const { thread, speeches } = await open("panel", script);
  await thread.say("ann", `@Troupe ${QUESTION}`);
  expect(speeches().slice(3)).toEqual(["Chair: Wait."]);
});

test("the planner can design a debate, which a saved team keeps", async () => {
  const role = (name, action, watch) => ({ name, watch: [watch], actions: [{ name: action }] });
  const design = {
    name: "court",
    description: "Argues a case.",
    roles: [
      role("Pro", "For", "UserRequirement"),
      role("Con", "Against", "UserRequirement"),
      role("Judge", "Rule", "Against"),
    ],
    debate: { roles: ["Pro", "Con"], rounds: 1 },
  };
  const { thread, model, speeches } = await open("any", {
    Planner: [calls("submit", { team: "DESIGN" }), calls("submit", design)],
    Pro: ["Yes.", "Con, still yes.", "Yes again.", "PASS"],
    Con: ["No.", "PASS", "No again.", "Pro, still no."],
    Judge: ["Pro wins.", "Con wins."],
  });
  await thread.say("ann", `@Troupe ${QUESTION}`);
  expect(speeches().slice(-2)).toEqual(["Pro: Con, still yes.", "Judge: Pro wins."]);
  await thread.say("ann", "@Troupe save as bench");
  await thread.say("ann", "@Troupe team=bench and shipping too");
  expect(speeches().slice(-2)).toEqual(["Con: Pro, still no.", "Judge: Con wins."]);
  model.assertDone();
});
