import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { ModelError } from "../../../src/team/model.ts";
import { askForReport } from "../../../src/team/turn/turn-results.ts";
import { intentOf } from "../../../src/threads/parsing/intent.ts";
import { calls, gate, open, role, route, TASK, textOf } from "../../team/harness.ts";
import { ANSWER, DESIGN, designs, POET } from "../planning/designs.ts";

const pair = () => [
  role("Alice", "Write", ["UserRequirement"], { prompt: "Write for: {instruction}" }),
  role("Bob", "Polish", ["Write"]),
];
const REQUEST = "REQUEST";
const NOTHING = "NOTHING";

/** A run that has finished, with what the roles say from then on. */
async function finished({ Alice = [], Bob = [] } = {}) {
  const t = await open("sop", pair(), { Alice: ["Draft", ...Alice], Bob: ["Final", ...Bob] });
  await t.thread.say("ann", TASK);
  const before = t.thread.posts().length;
  return {
    ...t,
    news: () =>
      t.thread
        .posts()
        .slice(before)
        .map(({ from, text }) => `${from}: ${text.split("\n")[0]}`),
    laterCallers: () => t.callers().slice(2),
    closingButtons: () => t.thread.posts()[before - 1].buttons,
  };
}

const rerun = (alice, bob) => [
  "Troupe: **Team crew**: Alice, Bob",
  `Alice: ${alice}`,
  `Bob: ${bob}`,
  "Troupe: ✅ **Finished.** The result is above, in the last message from Bob.",
];

test("a user's own team closes by pointing to the result", async () => {
  const t = await finished();
  expect(t.thread.posts().at(-1).text).toMatch(
    /^✅.*result is above, in the last message from Bob/,
  );
  expect(t.shown()).not.toMatch(/Deliverables|Polish|Every role/);
  expect(t.thread.posts()[0].text).toMatch(/Finished · .*\(Alice \$.* · Bob \$/);
});

test.each([
  ["as it stands", "x\n", 1],
  ["before it changed", "y\n", 2],
])("the closing message knows that a role attached the file %s", async (_, content, copies) => {
  const run = async (context) => {
    await context.tool("write_file", { path: "a.txt", content: "x\n" });
    await context.post({ text: "Here.", files: [{ path: "a.txt" }] });
    await context.tool("write_file", { path: "a.txt", content });
    return "Done.";
  };
  const alice = role("Alice", "Write", ["UserRequirement"], { tools: ["files"], run });
  const { thread } = await open("sop", [alice], {});
  await thread.say("ann", TASK);
  expect(thread.posts().flatMap(({ files }) => files)).toHaveLength(copies);
});

describe("a message that comes during a role's last call", () => {
  async function interrupted(hearsFirst, reply, script) {
    const run = (context) => askForReport(context);
    const roles = [
      role("Alice", "Write", ["UserRequirement"], { run }),
      role("Bob", "Polish", ["Write"], {
        run: async (context) => ({ text: await context.ask(), next: "FINISH" }),
      }),
    ];
    const during = async () => {
      await t.thread.send("ann", "floats too");
      return reply;
    };
    const t = await open({ hearsFirst }, roles, {
      ...script,
      Alice: [during, "With floats."],
      Bob: ["Final"],
    });
    await t.thread.say("ann", TASK);
    return t;
  }

  test.each([["Draft"], [calls("submit", { text: "Draft" })]])(
    "is heard before the role posts, and needs no routing call",
    async (reply) => {
      const t = await interrupted(true, reply);
      expect(t.callers()).toEqual(["Alice", "Alice", "Bob"]);
      expect(textOf(t.requestsOf("Alice")[1])).toMatch(/not posted yet.*floats too/s);
      expect(t.shown()).not.toContain("Draft");
      expect(t.requestsOf("Bob")[0].messages.at(-1).text).toContain("is part of it");
    },
  );

  test("goes to the supervisor in a team that has not asked for that", async () => {
    const t = await interrupted(undefined, "Draft", { Supervisor: [route("Bob")] });
    expect(t.callers()).toEqual(["Alice", "Supervisor", "Bob"]);
  });
});

describe("what is not done or not checked", () => {
  const report = (undone) => calls("submit", { text: "Done.", undone });
  const run = (context) => askForReport(context);
  const listed = ({ thread }) =>
    thread
      .posts()
      .at(-1)
      .text.match(/(?<=^- ).*/gm) ?? [];

  test("is one list, which a later role sees, corrects or clears, and silence keeps", async () => {
    const roles = [
      role("Alice", "Write", ["UserRequirement"], { run }),
      role("Bob", "Check", ["Write"], { run }),
    ];
    const t = await open("sop", roles, {
      Alice: [report(["The export", "No SMS is sent"]), report(), "Sent."],
      Bob: [report(["No SMS goes out", "The 360 px\nlayout"]), "Fine.", report([])],
    });
    await t.thread.say("ann", TASK);
    expect(t.requestsOf("Bob")[0].messages.at(-1).text).toContain("- The export\n- No SMS is sent");
    expect(listed(t)).toEqual(["No SMS goes out", "The 360 px layout"]);
    await t.thread.say("ann", "@Troupe add a title");
    expect(listed(t)).toEqual(["No SMS goes out", "The 360 px layout"]);
    await t.thread.say("ann", "@Troupe add the rest");
    expect(t.thread.posts().at(-1).text).not.toContain("Not done");
  });

  test("keeps the items of roles that work at the same time", async () => {
    const roles = ["Alice", "Bob"].map((name) => role(name, name, ["UserRequirement"], { run }));
    const t = await open("sop", roles, { Alice: [report(["SMS"])], Bob: [report(["Layout"])] });
    await t.thread.say("ann", TASK);
    expect(listed(t).sort()).toEqual(["Layout", "SMS"]);
  });
});

describe("a question to a finished run", () => {
  test("gets one answer in one call, and spends no button", async () => {
    const t = await finished({ Bob: ["Because it is shorter."] });
    const result = await t.thread.say("ben", "@Troupe why a loop?");
    expect(t.news()).toEqual(["Bob: Because it is shorter."]);
    expect(t.laterCallers()).toEqual(["Bob"]);
    expect(t.closingButtons()).toEqual(["Request changes"]);
    expect(result).toMatchObject({ status: "finished", modelCalls: 1 });
    expect(result.usd).toBeGreaterThan(0);
  });

  test.each(["Alice and Bob, why?", "@Alice @Bob why?", "Bob, Alice: why"])(
    "is answered by each role that it names: %s",
    async (text) => {
      const t = await finished({ Alice: ["Speed."], Bob: ["Size."] });
      await t.thread.say("ann", text);
      expect(t.news().sort()).toEqual(["Alice: Speed.", "Bob: Size."]);
    },
  );

  test("can be passed to the colleague who knows", async () => {
    const t = await finished({ Bob: ["PASS Alice"], Alice: ["Speed."] });
    await t.thread.say("ann", "@Troupe why a loop?");
    expect(t.news()).toEqual(["Alice: Speed."]);
  });

  test.each([
    ["the role says so", REQUEST],
    ["the role says so after a sentence", "That is a change.\n\n**REQUEST**"],
    ["the call fails", () => Promise.reject(new ModelError("rejected", "Bad request."))],
  ])("is a request when %s", async (_, reading) => {
    const t = await finished({ Bob: [reading, "Final 2"], Alice: ["Draft 2"] });
    await t.thread.say("ann", "@Troupe how about floats too?");
    expect(t.news()).toEqual(rerun("Draft 2", "Final 2"));
    expect(textOf(t.requestsOf("Alice")[1])).toContain("sets the task]\nhow about floats too?");
    expect(t.closingButtons()).toEqual([]);
    expect(t.thread.posts().at(-4).text).toContain("✅ Finished");
  });

  test("only adds to the role's last request, as the next one does, and writes no file", async () => {
    const write = (path) => calls("write_file", { path, content: "x\n" });
    const run = (context) => askForReport(context);
    const alice = role("Alice", "Write", ["UserRequirement"], { tools: ["files"], run });
    const submit = (text) => calls("submit", { text });
    const t = await open("sop", [alice], {
      Alice: [write("a.txt"), submit("Wrote."), write("b.txt"), submit("Speed."), "It is there."],
    });
    await t.thread.say("ann", TASK);
    await t.thread.say("ann", "@Troupe why a loop?");
    expect(t.thread.posts().at(-1).text).toBe("Speed.");
    await t.thread.say("ann", "@Troupe add a title");
    const { requests } = t.model;
    for (const [index, { tools, messages }] of requests.slice(1).entries()) {
      const before = requests[index];
      expect(tools).toEqual(before.tools);
      expect(messages.slice(0, before.messages.length)).toEqual(before.messages);
    }
    expect(textOf(requests[3])).toContain("There is no tool called write_file");
    expect(t.thread.posts().at(-1)).toMatchObject({
      text: expect.stringContaining("No file changed, so the result above still stands."),
      files: [],
      buttons: ["Request changes"],
    });
  });

  test("is held to a cap", async () => {
    const t = await finished({ Bob: ["Speed."] });
    await t.thread.say("ann", "@Troupe budget=0.00001 why a loop?");
    expect(t.laterCallers()).toEqual([]);
    expect(t.news().join()).toContain("would not fit the budget");
    await t.thread.say("ann", "@Troupe budget 1");
    expect(t.news().at(-1)).toBe("Bob: Speed.");
  });

  test("is answered once across a restart, and a request sent meanwhile follows it", async () => {
    const lost = gate();
    const t = await finished({ Bob: [lost.step, "Speed.", "Final 2"], Alice: ["Draft 2"] });
    await t.thread.send("ann", "@Troupe why a loop?");
    await lost.reached;
    await t.thread.send("ann", "@Troupe use reduce");
    await t.thread.restart();
    await t.thread.settled();
    expect(t.news()).toEqual(["Bob: Speed.", ...rerun("Draft 2", "Final 2")]);
  });

  test("gives way to a mention with options, since the thread looks finished", async () => {
    const lost = gate();
    const t = await finished({ Bob: [lost.step, "Final 2"], Alice: ["Draft 2"] });
    await t.thread.send("ann", "@Troupe why a loop?");
    await lost.reached;
    await t.thread.say("ann", "@Troupe budget=2 use reduce");
    expect(t.news()).toEqual(rerun("Draft 2", "Final 2"));
    const events = await t.thread.events();
    const count = (wanted) => events.filter(({ type }) => type === wanted).length;
    expect(count("call.ended")).toBe(count("call.started"));
  });

  test("leaves Request changes working", async () => {
    const t = await finished({ Bob: ["Speed.", "Final 2"], Alice: ["Draft 2"] });
    await t.thread.say("ann", "@Troupe why a loop?");
    await t.thread.press("ann", "Request changes");
    await t.thread.say("ann", "why not reduce?");
    expect(t.news().slice(-4)).toEqual(rerun("Draft 2", "Final 2"));
  });
});

describe("a plain reply to a finished run", () => {
  test("starts the work with no extra call when it is an order, also after an answer", async () => {
    const t = await finished({ Bob: ["It is a bug.", "Final 2"], Alice: ["Draft 2"] });
    await t.thread.say("ann", "why is the empty list 0?");
    await t.thread.say("ann", "ok fix it");
    expect(t.news()).toEqual(["Bob: It is a bug.", ...rerun("Draft 2", "Final 2")]);
    t.model.assertDone();
  });

  test("is read by a role when it is unclear", async () => {
    const t = await finished({ Bob: [REQUEST, "Final 2"], Alice: ["Draft 2"] });
    await t.thread.say("ann", "das geht kürzer");
    expect(t.news()).toEqual(rerun("Draft 2", "Final 2"));
  });

  test.each([
    ["thanks!", []],
    ["I will merge it on Monday", [NOTHING]],
  ])("gets silence when it asks for nothing: %s", async (text, Bob) => {
    const t = await finished({ Bob });
    await t.thread.say("ann", text);
    expect(t.news()).toEqual([]);
    expect(t.closingButtons()).toEqual(["Request changes"]);
    t.model.assertDone();
  });

  test("gets one hint when it is another's, or comes after other talk", async () => {
    const t = await finished();
    await t.thread.say("ben", "fix it");
    await t.thread.say("ann", "fix it");
    expect(t.news()).toEqual([expect.stringContaining("Mention me")]);
    expect(t.laterCallers()).toEqual([]);
  });

  test.each([
    ["@Troupe mute", "fix it"],
    ["@Troupe finish", "fix it"],
    ["@Troupe status", "<@ben> fix it"],
  ])("does nothing after %s: %s", async (command, text) => {
    const t = await finished();
    await t.thread.say("ann", command);
    await t.thread.say("ann", text);
    await t.thread.say("ann", text);
    expect(t.news()).toHaveLength(1);
    expect(t.laterCallers()).toEqual([]);
  });

  test("does nothing when `finish` ended the run", async () => {
    const held = gate();
    const t = await open("sop", pair(), { Alice: [held.step] });
    await t.thread.send("ann", TASK);
    await held.reached;
    await t.thread.say("ann", "@Troupe finish");
    const posts = t.thread.posts().length;
    await t.thread.say("ann", "ok fix it");
    expect(t.thread.posts()).toHaveLength(posts);
  });
});

test.each([
  [
    "request",
    [
      "ok fix it",
      "Yes please!",
      "Can you add a test?",
      "yes, go ahead",
      "thanks! please add logging",
    ],
  ],
  [
    "question",
    [
      "Why 422 and not 400",
      "can you update me?",
      "fix it or not?",
      "¿por qué",
      "give me the feature list as a CSV",
    ],
  ],
  ["thanks", ["Thank you so much!", "looks good, thanks 🙏", "LGTM"]],
  [
    "unclear",
    [
      "ok",
      "yes",
      "yes please, but later",
      "fix looks wrong",
      "thanks, but no",
      "see http://a.test/?q=1",
      "go ahead Ben",
    ],
  ],
])("what is evidently a %s needs no model", (intent, texts) => {
  expect(texts.map((text) => intentOf(text))).toEqual(texts.map(() => intent));
});

test.each(["auto", "llm", "sop"])("a hand-off needs no routing call in %s", async (mode) => {
  const steps = [{ next: "HUMAN" }, { next: "Bob" }, { next: "Alice" }, { next: "FINISH" }];
  const run = async () => ({ text: `Step ${steps.length}`, ...steps.shift() });
  const roles = pair().map((each) => ({ ...each, actions: [{ ...each.actions[0], run }] }));
  const t = await open(mode, roles, {});
  expect((await t.thread.say("ann", "@Troupe Alice, start")).status).toBe("waiting");
  await t.thread.say("ann", "floats");
  expect(await t.routes()).toEqual(["Alice", "HUMAN", "Alice", "Bob", "Alice", "FINISH"]);
  expect(t.callers()).toEqual([]);
});

test("after a question, the request is the task, and a fresh reviewer knows what it means", async () => {
  const roles = [pair()[0], role("Bob", "Review", ["Write"], { memory: () => [] })];
  const t = await open("sop", roles, {
    Alice: ["Draft", "Draft 2"],
    Bob: ["Fine", "Because the product starts at 0.", "Fine now"],
  });
  await t.thread.say("ann", TASK);
  await t.thread.say("ann", "Bob, why is the empty list 0?");
  await t.thread.say("ann", "ok fix it");
  expect(t.requestsOf("Alice")[1].messages.at(-1).text).toMatch(/Write for: ok fix it$/);
  const review = textOf(t.requestsOf("Bob")[2]);
  expect(review).toMatch(/multiply a list.*why is the empty list 0.*starts at 0.*ok fix it/s);
  expect(review).not.toContain("Draft");
});

test.each([
  ["ok fix it", []],
  ["yes", []],
  ["shall we try one?", [REQUEST]],
])("under `any`, answers have no closing, and `%s` goes to the planner", async (text, reading) => {
  const script = {
    Planner: [ANSWER, DESIGN, designs(POET)],
    Guide: ["Fourteen lines.", "Petrarch. Shall I have one written?", ...reading],
    Poet: ["A sonnet"],
  };
  const model = scriptedModel(script);
  const thread = await startThread({ team: "any", model, settings: { sandbox: "off" } });
  onTestFinished(() => thread.close());
  const authors = () => thread.posts().map(({ from }) => from);
  await thread.say("ann", "@Troupe what is a sonnet?");
  await thread.say("ann", "who made it famous?");
  expect(authors()).toEqual(["Troupe", "Guide", "Guide"]);
  await thread.say("ann", text);
  expect(authors().slice(3)).toEqual(["Troupe", "Planner", "Poet", "Troupe"]);
  model.assertDone();
});
