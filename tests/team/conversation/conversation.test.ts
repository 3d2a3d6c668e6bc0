import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { createModel } from "../../../src/models/served/index.ts";
import { estimateRequest } from "../../../src/team/requests/estimate.ts";
import { askForReport } from "../../../src/team/turn/turn-results.ts";
import { startModelServer } from "../../servers/model/index.ts";
import { calls, isSummary, open, role, route, solo, TASK, textOf } from "../harness.ts";

const tool = (name, run) => ({ name, description: "", parameters: {}, run });
const read = tool("read", async ({ path }) => `The contents of ${path}.`);
const count = (text, part) => text.split(part).length - 1;
const isExtension = (earlier, later) =>
  JSON.stringify(later.messages.slice(0, earlier.messages.length)) ===
    JSON.stringify(earlier.messages) && earlier.system === later.system;

const pair = (write = {}, review = {}) => [
  role("Alice", "Write", ["UserRequirement", "Review.rejected"], { tools: [read], ...write }),
  role("Bob", "Review", ["Write"], review),
];
const REJECTS = calls("submit", { verdict: "rejected", text: "Round it." });
const APPROVES = calls("submit", { verdict: "approved", text: "Good." });

describe("a role's conversation", () => {
  test("has what it read after a review, a restart and a follow-up, and the reviewer has none of it", async () => {
    const { thread, requestsOf, model } = await open("sop", pair(), {
      Alice: [calls("read", { path: "cart.py" }), "First draft.", "Second draft.", "Third draft."],
      Bob: [REJECTS, APPROVES, APPROVES],
    });
    await thread.say("ann", TASK);
    await thread.restart();
    await thread.say("ann", "@Troupe add a docstring");
    model.assertDone();
    for (const requests of [requestsOf("Alice"), requestsOf("Bob")]) {
      expect(requests.slice(1).map((each, n) => isExtension(requests[n], each))).not.toContain(
        false,
      );
    }
    const last = requestsOf("Alice").at(-1);
    expect(last.messages[2]).toMatchObject({ role: "tool", text: "The contents of cart.py." });
    expect(textOf(last)).toMatch(/First draft.*Round it.*Second draft.*Good.*add a docstring/s);
    expect(count(textOf(last), "First draft.")).toBe(1);
    expect(JSON.stringify(requestsOf("Bob"))).not.toContain("cart.py");
    expect(count(JSON.stringify(requestsOf("Bob").at(-1)), "Round it.")).toBe(1);
  });

  test("says a long prompt once, and a post that adds to the reply once", async () => {
    const prompt = "Mind the style guide. ".repeat(100);
    const run = async (context) => `${await context.ask(prompt)}\n3 tests pass.`;
    const { thread, model } = await open("sop", [solo({ run })], { Alice: ["Drafted.", "Again."] });
    await thread.say("ann", TASK);
    await thread.say("ann", "@Troupe again");
    const [, second] = model.requests;
    expect(count(textOf(second), prompt)).toBe(1);
    expect(second.messages[1]).toEqual({ role: "assistant", text: "Drafted.\n3 tests pass." });
    expect(second.messages[2].text).toContain("the same as in your last turn");
  });

  test.each([
    ["memory", { memory: (memory) => memory.last(1) }],
    ["{context}", { prompt: "Go on from {context}" }],
    ["messages", { run: (context) => context.ask("Go", { messages: [] }) }],
    ["parallel", { run: async (context) => (await context.parallel([(each) => each.ask()]))[0] }],
  ])("is neither read nor added to with %s", async (_, how) => {
    const actions = [
      { name: "Own", tools: [read] },
      { name: "Aside", tools: [read], ...how },
    ];
    const alice = { name: "Alice", think: "byOrder", watch: ["UserRequirement"], actions };
    const { thread, model } = await open("sop", [alice], {
      Alice: [
        calls("read", { path: "own.py" }),
        "a",
        calls("read", { path: "aside.py" }),
        "b",
        "c",
        "d",
      ],
    });
    await thread.say("ann", TASK);
    await thread.say("ann", "@Troupe again");
    expect(textOf(model.requests[3])).not.toContain("own.py");
    expect(textOf(model.requests[4])).toContain("contents of own.py");
    expect(textOf(model.requests[4])).not.toContain("aside.py");
  });

  test("shows calls as text to an action that lacks their tool, and not at all to a choice", async () => {
    const actions = [{ name: "Look", tools: [read] }, { name: "Tell" }];
    const choose = (next) => calls("choose_action", { next });
    const alice = { name: "Alice", think: "react", watch: ["UserRequirement"], actions };
    const { thread, model } = await open("sop", [alice], {
      Alice: [
        choose("Look"),
        calls("read", { path: "a.py" }),
        "Seen.",
        choose("Tell"),
        "Told.",
        choose("STOP"),
      ],
    });
    await thread.say("ann", TASK);
    const [choice, telling] = model.requests.slice(3);
    expect(textOf(choice)).not.toContain("a.py");
    expect(telling.messages.map((each) => each.role)).toEqual(["user", "assistant", "user"]);
    expect(textOf(telling)).toContain("The contents of a.py.");
    expect(textOf(telling)).not.toContain("choose_action");
  });

  test("loses a failed action's asks when that is done afresh", async () => {
    let fails = true;
    const run = async (context) => {
      const text = await context.ask();
      if (fails) throw new Error("Broken.");
      return text;
    };
    const { thread, model } = await open("sop", [solo({ run })], { Alice: ["Doomed.", "Fine."] });
    await thread.say("ann", TASK);
    fails = false;
    await thread.press("ann", "Resume");
    expect(model.requests[1]).toEqual(model.requests[0]);
  });

  test("holds an ask once, though a wait replays it", async () => {
    const run = async (context) => {
      await context.ask("Look first.");
      await context.askPerson("Colour?");
      return context.ask("Now paint.");
    };
    const { thread, model } = await open("sop", [solo({ run })], {
      Alice: ["Looked.", "Painted."],
    });
    await thread.say("ann", TASK);
    await thread.restart();
    await thread.say("ann", "red");
    expect(count(textOf(model.requests[1]), "Look first.")).toBe(1);
    expect(textOf(model.requests[1])).toMatch(/Looked.*red.*Now paint/s);
  });

  test("does not pass to another team's role of the same name", async () => {
    const { thread, team, model } = await open("sop", [solo({ tools: [read] })], {
      Alice: [calls("read", { path: "a.py" }), "Done.", "Done again."],
    });
    await thread.say("ann", TASK);
    await thread.restart({ ...team, name: "other" });
    await thread.say("ann", "@Troupe team=other again");
    expect(textOf(model.requests[2])).toContain("Done.");
    expect(textOf(model.requests[2])).not.toContain("a.py");
  });

  test("does not pass to a follow-up in another repository", async () => {
    const repo = { url: "/nowhere", channels: ["local"] };
    const { thread, model } = await open(
      "sop",
      [solo({ tools: [read] })],
      { Alice: [calls("read", { path: "a.py" }), "Done.", "Done again.", "Done elsewhere."] },
      { settings: { repos: { shop: repo, api: repo } } },
    );
    await thread.say("ann", "@Troupe repo=shop tidy up");
    await thread.say("ann", "@Troupe again");
    await thread.say("ann", "@Troupe repo=api tidy up");
    expect(textOf(model.requests[2])).toContain("contents of a.py");
    expect(textOf(model.requests[3])).toContain("Done again.");
    expect(textOf(model.requests[3])).not.toContain("a.py");
  });

  test("is neither read nor added to by another model, but follows the role to one", async () => {
    const other = scriptedModel({ Alice: [calls("read", { path: "b.py" }), "Aside.", "Moved."] });
    const run = async (context) =>
      `${await context.ask()} ${await context.ask("Check", { model: "other" })}`;
    const { thread, team } = await open(
      "sop",
      [solo({ tools: [read], run })],
      { Alice: [calls("read", { path: "a.py" }), "Done."] },
      { models: { other } },
    );
    await thread.say("ann", TASK);
    await thread.restart({ ...team, roles: [solo({ tools: [read] }, { model: "other" })] });
    await thread.say("ann", "@Troupe again");
    expect(textOf(other.requests[1])).not.toContain("a.py");
    expect(textOf(other.requests[2])).toContain("contents of a.py");
    expect(textOf(other.requests[2])).not.toContain("b.py");
  });

  test("holds a submitted post once, and takes what the action saved as the role's own", async () => {
    const run = async (context) => {
      const { text } = await askForReport(context);
      await context.tool("write_file", { path: "notes.md", content: text });
      return `${text}\n\n3 tests pass.`;
    };
    const { thread, model } = await open("sop", [solo({ tools: ["files"], run })], {
      Alice: [calls("submit", { text: "Drafted." }), "Again."],
    });
    await thread.say("ann", TASK);
    await thread.say("ann", "@Troupe again");
    const second = JSON.stringify(model.requests[1].messages);
    expect(count(second, "Drafted.")).toBe(1);
    expect(second).toContain("3 tests pass.");
    expect(second).not.toContain("have changed");
  });

  test("is told which files a colleague has changed, and not of its own changes", async () => {
    const write = (path) => calls("write_file", { path, content: "x\n" });
    const files = { tools: ["files"] };
    const { thread, requestsOf } = await open("sop", pair(files, files), {
      Alice: [write("mine.txt"), "Wrote.", "Mended."],
      Bob: [write("theirs.txt"), REJECTS, APPROVES],
    });
    await thread.say("ann", TASK);
    expect(requestsOf("Alice").at(-1).messages.at(-1).text).toContain(
      "These files have changed since your last turn: theirs.txt.",
    );
    expect(textOf(requestsOf("Bob").at(-1))).not.toContain("have changed");
  });
});

describe("people's revisions", () => {
  const SECRET = "the vault code is zebra-4711";
  const echo = tool("echo", async ({ words }) => `notes.txt:1: ${words}`);

  test.each([false, true])(
    "a deletion reaches kept prompts, calls and results; restarted: %s",
    async (restarts) => {
      const run = (context) => context.ask(`Mind this: ${context.memory.all()[0]?.text}`);
      const { thread, model } = await open("sop", [solo({ run, tools: [echo] })], {
        Alice: [calls("echo", { words: SECRET }), "Noted.", "Done."],
      });
      const task = await thread.send("ann", `@Troupe ${SECRET}`);
      await thread.settled();
      await thread.delete(task);
      if (restarts) await thread.restart();
      await thread.say("ann", "@Troupe again");
      expect(JSON.stringify(model.requests[2])).not.toContain("zebra");
      expect(textOf(model.requests[2])).toContain("notes.txt:1: (deleted)");
      const kept = (await thread.events()).filter(({ type }) => type === "ask.kept");
      expect(JSON.stringify(kept)).not.toContain("zebra");
    },
  );

  test("a deletion in the middle of a loop reaches the results before it, and no later one", async () => {
    let id = "";
    const look = tool("look", async () => {
      id ||= await thread.send("ben", SECRET);
      return `> ${SECRET}`;
    });
    const remove = tool("remove", () => thread.delete(id));
    const { thread, model } = await open("sop", [solo({ tools: [look, remove] })], {
      Alice: [calls("look"), calls("remove"), calls("look", { again: true }), "Done."],
    });
    await thread.say("ann", TASK);
    expect(JSON.stringify(model.requests[2])).not.toContain("zebra");
    expect(model.requests[3].messages.at(-1).text).toBe(`> ${SECRET}`);
  });

  test("a deletion reaches what a role wrote beside a call, also after a restart", async () => {
    const look = tool("look", async () => "Nothing.");
    const { thread, model } = await open("sop", [solo({ tools: [look] })], {
      Alice: ["Done.", { ...calls("look"), text: `They said: ${SECRET}` }, "Seen.", "Yes.", "Yes."],
    });
    await thread.say("ann", TASK);
    const id = await thread.send("ann", `@Troupe add this:\n${SECRET}`);
    await thread.settled();
    await thread.delete(id);
    await thread.say("ann", "@Troupe again");
    await thread.restart();
    await thread.say("ann", "@Troupe again");
    for (const request of model.requests.slice(3)) {
      expect(JSON.stringify(request)).toContain("They said: (deleted)");
      expect(JSON.stringify(request)).not.toContain("zebra");
    }
    model.assertDone();
  });

  test("an edit reaches an earlier prompt", async () => {
    const { thread, model } = await open(
      "sop",
      [solo({ prompt: "Do this: {instruction}" })],
      () => "Done.",
    );
    const task = await thread.send("ann", "@Troupe paint it red");
    await thread.settled();
    await thread.edit(task, "@Troupe paint it blue");
    await thread.say("ann", "@Troupe again");
    expect(model.requests.at(-1).messages[0].text).toContain("Do this: paint it blue");
    expect(textOf(model.requests.at(-1))).not.toContain("paint it red");
  });
});

describe("a long loop", () => {
  test("passes 40 rounds, and loses old results in a few large cuts and nothing that people said", async () => {
    const page = tool("page", async ({ n }) => {
      if (n === 3) await thread.send("ben", "use metres");
      return `Page ${n}. `.repeat(200);
    });
    const replies = [...Array.from({ length: 60 }, (_, n) => calls("page", { n })), "Read."];
    const small = { contextWindow: 20_000, maxOutputTokens: 1000 };
    const { thread, model } = await open(
      "sop",
      [solo({ tools: [page] })],
      { Alice: replies },
      { model: small },
    );
    await thread.say("ann", TASK);
    model.assertDone();
    const { requests } = model;
    expect(requests.slice(1).filter((each, n) => !isExtension(requests[n], each))).toHaveLength(2);
    expect(Math.max(...requests.map(estimateRequest))).toBeLessThanOrEqual(19_000);
    expect(requests.some(isSummary)).toBe(false);
    expect(textOf(requests.at(-1))).toMatch(/multiply a list.*use metres.*Page 59/s);
  });

  test.each([
    ["alternates", (n) => calls("read", { path: n % 2 }), 10],
    ["differs only in its timing", () => calls("timed"), 9],
    ["fails in ever new ways", (n) => calls(`missing_${n}`), 20],
    ["is ever new, on a free model", (n) => calls("read", { path: n }), 300],
  ])("ends when it %s", async (_, reply, rounds) => {
    let n = 0;
    const timed = tool("timed", async () => `1 failed in 0.${n}s`);
    const model = { ...scriptedModel(() => reply(n++)), cost: () => 0 };
    const team = { name: "crew", supervisor: "sop", roles: [solo({ tools: [read, timed] })] };
    const thread = await startThread({ team, model });
    onTestFinished(() => thread.close());
    expect(await thread.say("ann", TASK)).toMatchObject({
      status: "finished",
      modelCalls: rounds + 2,
    });
  });
});

test("Claude's thinking is sent back while it is valid, and never once it is void", async () => {
  const thinks = (path) => ({ reasoning: `Read ${path}.`, ...calls("read", { path }) });
  const replies = [thinks("a"), "One.", thinks("b"), "Two.", thinks("c"), "Three."];
  const server = await startModelServer(() => replies.shift(), { dialect: "anthropic" });
  const settings = { model: "claude-sonnet-5-5", api: "anthropic", baseUrl: server.url };
  const thread = await startThread({
    team: {
      name: "crew",
      supervisor: "sop",
      roles: [solo({ tools: [read], run: (c) => askForReport(c) })],
    },
    model: createModel("default", { ...settings, apiKey: server.env.OPENAI_API_KEY }),
  });
  onTestFinished(() => thread.close().then(server.close));
  const task = await thread.send("ann", TASK);
  await thread.settled();
  await thread.say("ann", "@Troupe again");
  await thread.edit(task, `${TASK} of floats`);
  await thread.say("ann", "@Troupe once more");
  const thoughts = server.requests.map(({ body }) => count(JSON.stringify(body), '"signature"'));
  expect(thoughts).toEqual([0, 1, 1, 2, 0, 1]);
  expect(server.refused).toEqual([]);
});

describe("a CSV of 53 KB", () => {
  const csv = Array.from({ length: 6000 }, (_, n) => `r${n},${n % 97}\n`).join("");
  const file = { name: "sales.csv", bytes: Buffer.from(csv) };

  test("is a preview to a role, which can read the rest, and a name to the supervisor", async () => {
    const run = (context) => context.askFor(z.object({ text: z.string() }), context.instruction);
    let whole = "";
    const alice = ({ messages }) => {
      const { text } = messages.at(-1);
      whole += /```\n(.*?)```/s.exec(text)[1];
      const [, offset] = /with offset (\d+)/.exec(text) ?? [];
      return offset
        ? calls("read_attachment", { name: "sales.csv", offset: Number(offset) })
        : calls("submit", { text: "Summed." });
    };
    const { thread, requestsOf } = await open("llm", [solo({ run })], {
      Supervisor: [route("Alice"), route("FINISH")],
      Alice: Array(4).fill(alice),
    });
    const task = await thread.send("ann", TASK, [file]);
    expect((await thread.settled()).status).toBe("finished");
    expect(whole).toBe(csv);
    const [first] = requestsOf("Alice");
    expect(textOf(first).length).toBeLessThan(20_000);
    expect(first.expectsCall).toBeUndefined();
    expect(textOf(requestsOf("Supervisor")[0])).toContain("(Attached: sales.csv, 52 KB)");
    expect(JSON.stringify(requestsOf("Supervisor"))).not.toContain("r1,1");

    await thread.delete(task);
    await thread.settled();
    expect(JSON.stringify(await thread.events())).not.toMatch(/r\d+,\d/);
  });

  test("a longer file is read to its end, and erased from a request that had to clip it", async () => {
    const long = {
      name: "long.csv",
      bytes: Buffer.from(`${csv.repeat(5)}${"q7,7\n".repeat(3000)}`),
    };
    const { thread, model } = await open(
      "sop",
      [solo()],
      {
        Alice: [calls("read_attachment", { name: "long.csv", offset: csv.length * 5 }), "Sevens."],
      },
      { model: { contextWindow: 10_000, maxOutputTokens: 1000 } },
    );
    const task = await thread.send("ann", TASK, [long]);
    await thread.settled();
    expect(model.requests[1].messages.at(-1).text).toMatch(
      /q7,7.*left out, to fit.*That is its end/s,
    );
    await thread.delete(task);
    await thread.settled();
    expect(JSON.stringify(await thread.events())).not.toContain("q7,7");
  });

  test("a follow-up works on after the attachment has been erased from the workspace", async () => {
    const write = (path) => calls("write_file", { path, content: "x\n" });
    const files = { tools: ["files"] };
    const { thread, model } = await open("sop", pair(files, files), {
      Alice: [calls("read_file", { path: "sales.csv", limit: 3 }), "Read.", "Done."],
      Bob: [write("theirs.txt"), APPROVES, APPROVES],
    });
    const task = await thread.send("ann", TASK, [file]);
    await thread.settled();
    await thread.delete(task);
    expect((await thread.say("ann", "@Troupe again")).status).toBe("finished");
    expect(textOf(model.requests.at(-2))).toContain("since your last turn: sales.csv, theirs.txt.");
  });

  test("a wrong name or offset is answered with the right ones", async () => {
    const { thread, model } = await open("sop", [solo()], {
      Alice: [
        calls("read_attachment", { name: "x" }),
        calls("read_attachment", { name: "sales.csv", offset: -1 }),
        "No.",
      ],
    });
    await thread.say("ann", TASK, [file]);
    expect(textOf(model.requests[2])).toMatch(/one of: sales\.csv.*`offset` from 0 to/s);
  });
});
