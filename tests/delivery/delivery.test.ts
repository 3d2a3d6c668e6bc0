import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LocalChat } from "../../src/adapters/local/local-chat.ts";
import { openScratch } from "../../src/app/scratch.ts";
import { loadSettings } from "../../src/app/settings.ts";
import { scriptedModel } from "../../src/app/testing.ts";
import { startTroupe } from "../../src/app/wire.ts";
import { ChatError } from "../../src/ports/chat.ts";
import { defineTeam } from "../../src/team/teams/team-faults.ts";
import { held, solo } from "../threads/support.ts";

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** A platform whose writes the test can break. */
async function start(script, budget = {}) {
  const { store, folder, discard } = await openScratch();
  const shown = [];
  const faults = new Map();
  const edits = [];
  const chat = Object.assign(new LocalChat({ platform: "flaky" }), {
    local: false,
    async send({ thread }, post) {
      const fault = faults.get(post.text);
      faults.delete(post.text);
      if (!fault || fault.lands) shown.push({ thread, ...post });
      if (fault) throw new ChatError(fault.kind, "It broke.", { retryAfterMs: 1 });
      return post.key;
    },
    edit: async (_address, _id, post) => void edits.push(post.text),
    findSent: async (_address, post) => shown.find(({ key }) => key === post.key)?.key,
  });
  const { settings } = loadSettings({ cwd: folder, env: {} });
  const model = scriptedModel(script, { price: { input: 0, output: 100 }, maxOutputTokens: 1000 });
  const boot = () =>
    startTroupe({
      store,
      chats: [chat],
      teams: new Map([["solo", defineTeam(solo)]]),
      settings: { ...settings, defaultTeam: "solo", budget: { ...settings.budget, ...budget } },
      models: { default: model },
      logger: silent,
    });
  let troupe = await boot();
  onTestFinished(() => troupe.stop().then(discard));
  const buttonFor = (label) =>
    shown.flatMap((post) => post.buttons ?? []).find((button) => button.label === label).value;
  let count = 0;
  const send = (text, { thread = "t", user = "Ana", id = `m${count++}`, files = [] } = {}) => {
    const author = { id: user, name: user };
    const address = { channel: "c", thread };
    return chat.deliver({
      kind: "message",
      id,
      address,
      author,
      text,
      topLevel: false,
      direct: true,
      mentions: [],
      files,
    });
  };
  return {
    chat,
    model,
    faults,
    edits,
    send,
    buttonFor,
    click(label, value = buttonFor(label)) {
      return chat.deliver({
        kind: "click",
        id: `c${count++}`,
        channel: "c",
        author: { id: "Ana", name: "Ana" },
        value,
      });
    },
    texts: (thread = "t") => shown.filter((post) => post.thread === thread).map(({ text }) => text),
    idle: () => troupe.service.idle(),
    async restart() {
      await troupe.stop();
      troupe = await boot();
    },
  };
}

test.each([
  { kind: "busy", lands: false },
  { kind: "uncertain", lands: false },
  { kind: "uncertain", lands: true },
])("a post is made once and in order after $kind (landed: $lands)", async (fault) => {
  const { faults, send, idle, texts } = await start({ Wendy: ["Hello"] });
  faults.set("Hello", fault);
  await send("greet");
  await idle();
  expect(texts()).toEqual([
    expect.stringContaining("Team solo"),
    "Hello",
    expect.stringContaining("Finished"),
  ]);
});

test("a post that the platform refuses is reported, and the rest follow", async () => {
  const { faults, send, idle, texts } = await start({ Wendy: ["Hello"] });
  faults.set("Hello", { kind: "rejected" });
  await send("greet");
  await idle();
  expect(texts().slice(1)).toEqual([
    "A message from Wendy could not be posted: It broke.",
    expect.stringContaining("Finished"),
  ]);
});

test("a file that the platform refuses does not cost the text of its post", async () => {
  const { faults, send, idle, texts } = await start({ Wendy: ["Hello"] });
  const text = "The transcript so far, with every choice of speaker and every tool call:";
  await send("greet");
  await idle();
  faults.set(text, { kind: "rejected" });
  await send("log");
  await idle();
  expect(texts().slice(-2)).toEqual(["transcript.md could not be posted: It broke.", text]);
});

test("what a closed thread could not take is posted when someone writes there again", async () => {
  const { faults, send, idle, texts } = await start({ Wendy: ["Hello"] });
  faults.set("Hello", { kind: "gone" });
  await send("greet");
  await idle();
  expect(texts()).toHaveLength(1);
  await send("status");
  await idle();
  expect(texts()[1]).toBe("Hello");
});

test("a button that was pressed twice acts once", async () => {
  const { send, click, idle, texts } = await start({ Wendy: ["Hello"] });
  await send("budget=0.001 greet");
  await idle();
  await Promise.all([click("Add $1"), click("Add $1")]);
  await idle();
  expect(texts().filter((text) => /set the cap|earlier step/.test(text))).toEqual([
    "Ana set the cap to $1.001. Carrying on.",
    "That button was used already or belongs to an earlier step, so it did nothing.",
  ]);
});

test("a button from another database does nothing to the thread that now has its number", async () => {
  const [old, fresh] = [await start({}), await start({})];
  for (const { send, idle } of [old, fresh]) await send("budget=0.001 greet").then(idle);
  const reply = await fresh.click("Finish", old.buttonFor("Finish"));
  await fresh.idle();
  expect(reply.text).toContain("no longer know");
  expect(fresh.texts().at(-1)).toContain("Paused");
});

test("a card that an outage left behind catches up", async () => {
  const { chat, send, idle, edits } = await start({ Wendy: ["Hello"] });
  const { edit } = chat;
  chat.edit = () => Promise.reject(new ChatError("busy", "Down.", { retryAfterMs: 1 }));
  await send("greet").then(idle);
  chat.edit = edit;
  await send("status").then(idle);
  expect(edits).toEqual([expect.stringContaining("Finished")]);
});

describe("a download that hangs", () => {
  const files = [{ name: "big.txt", size: 5, source: btoa("fresh") }];
  const never = () => new Promise(() => {});

  test.each([
    ["finish", "Finished"],
    ["stop", "Paused"],
  ])("does not hold up %s", async (command, outcome) => {
    const hung = held("never");
    const { chat, send, idle, texts } = await start({ Wendy: [hung.step] });
    chat.download = never;
    await send("greet");
    await hung.reached;
    await send("see this", { files });
    await send(command).then(idle);
    expect(texts().slice(1)).toEqual([
      expect.stringMatching(`cannot read big.txt: \`${command}\` came .* Attach it again`),
      expect.stringContaining(outcome),
    ]);
  });

  test("of the thread's history does not hold up finish", async () => {
    const { chat, send, idle, texts } = await start(held("never").step);
    chat.history = never;
    await send("greet");
    await send("finish").then(idle);
    expect(texts()).toEqual([
      expect.stringContaining("has not read this thread's earlier messages"),
      expect.stringContaining("Team solo"),
      expect.stringContaining("Finished"),
    ]);
  });

  test("does not hold up a shutdown, and is made again after it", async () => {
    const { chat, send, idle, restart, model } = await start({ Wendy: ["Hello"] });
    const download = vi.spyOn(chat, "download").mockImplementationOnce(never);
    await send("greet", { files });
    await expect.poll(() => download.mock.calls.length).toBe(1);
    await restart().then(idle);
    expect(JSON.stringify(model.requests[0].messages)).toContain("fresh");
  });
});

test("the same message three times is one run", async () => {
  const { send, idle, model } = await start({ Wendy: ["Hello"] });
  await Promise.all([1, 2].map(() => send("greet", { id: "same" })));
  await idle();
  await send("greet", { id: "same" });
  await idle();
  model.assertDone();
});

test("a restart repeats only the lost call, and charges an estimate for it", async () => {
  const lost = held("never");
  const { edits, send, idle, restart, model } = await start({ Wendy: [lost.step, "Hello"] });
  await send("greet");
  await lost.reached;
  await restart();
  await idle();
  expect(edits.at(-1)).toMatch(/\$0\.11 \(estimated\) of \$3\.00/);
  model.assertDone();
});

test("daily caps count every run's reservation, by person and by platform", async () => {
  const hung = held("never");
  const { send, texts, model } = await start(hung.step, { user: 0.11, day: 0.21 });
  const turns = [
    ["a", "Ana"],
    ["b", "Ana"],
    ["c", "Ben"],
    ["d", "Cy"],
  ];
  for (const [index, [thread, user]] of turns.entries()) {
    await send("greet", { thread, user });
    if (index % 2 === 0) await expect.poll(() => model.requests.length).toBe(index / 2 + 1);
    else await expect.poll(() => texts(thread).at(-1)).toContain("Paused");
  }
  expect(texts("b").at(-1)).toContain("daily cap of $0.11 for one person's runs");
  expect(texts("d").at(-1)).toContain("daily cap of $0.21 for all runs");
});
