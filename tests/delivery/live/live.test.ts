import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { safeSoFar } from "../../../src/delivery/live/safe-so-far.ts";
import { ChatError } from "../../../src/ports/chat.ts";
import { createRedactor } from "../../../src/redaction/redact.ts";
import { ANA, LONG, pass, rig, SECRET } from "../rig.ts";

const START = "The first few words of a reply. ";
const MORE = `${START}And some more. `;
const WHOLE = `${MORE}The end.`;
const DOTTED_TOKEN = [`M${"Z".repeat(24)}`, "Z".repeat(6), "Z".repeat(30)].join(".");
const TOOL_CALL = { reply: { text: START, toolCalls: [{ id: "1", name: "read", arguments: "" }] } };

/** Wendy has just written her first words. */
async function start(options?) {
  const { chat, start } = await rig(options);
  const thread = await start();
  await thread.write({ type: "route", next: ["Wendy"], reason: "" });
  const call = await thread.call();
  thread.draft(START);
  return { chat, thread, call };
}

async function writeOn({ thread, call }) {
  await pass(1000);
  thread.draft(MORE);
  await pass(500);
  await thread.endCall(call);
  await thread.say(WHOLE);
}

test("a slow reply grows, and becomes the first part of its post", async () => {
  const { chat, thread, call } = await start();
  await pass(999);
  expect(thread.said()).toEqual([]);
  await pass(1);
  expect(thread.said()).toEqual([`${START}…`]);
  for (const text of [`${START}And `, MORE]) thread.draft(text);
  await pass(500);
  expect(thread.said()).toEqual([`${MORE}…`]);
  await thread.endCall(call);
  await thread.say(`${WHOLE}\fPart two`);
  expect(thread.said()).toEqual([WHOLE, "Part two"]);
  expect(chat.writes.map(({ write }) => write).filter((write) => write !== "edit")).toEqual(
    "send beginLive extendLive completeLive send".split(" "),
  );
  expect(await thread.held.postsIn(["live"])).toEqual([]);
});

describe("a reply is posted whole", () => {
  const expectWhole = async ({ chat, thread }) => {
    await pass(LONG);
    expect(chat.timesOf("beginLive")).toEqual([]);
    expect(thread.said().at(-1)).toBe(WHOLE);
  };

  test("when it is quick, even if its message takes a while to follow", async () => {
    const scene = await start();
    await scene.thread.endCall(scene.call);
    await pass(5000);
    await scene.thread.say(WHOLE);
    await expectWhole(scene);
  });

  test("when the setting is off", async () => {
    const scene = await start({ liveReplies: false });
    await writeOn(scene);
    await expectWhole(scene);
  });

  test("while an earlier post waits", async () => {
    const scene = await start();
    scene.chat.plan("send", "Earlier", { wait: 5000 });
    await scene.thread.say("Earlier", "Bob");
    await writeOn(scene);
    await expectWhole(scene);
  });

  test("when posts have used up a limit, even a soft one", async () => {
    const scene = await start();
    const shared = [{ key: "webhook", everyMs: 60_000, burst: 2, soft: true }];
    scene.chat.limitsOf = { send: shared, beginLive: shared };
    await scene.thread.say("Earlier", "Bob");
    await writeOn(scene);
    await expectWhole(scene);
  });
});

describe("a live message is removed", () => {
  test.each([
    ["at a stop", (thread) => thread.write({ type: "run.paused", cause: "stopped", reason: "" })],
    ["at a finish", (thread) => thread.finish()],
    ["when its turn ends in silence", (thread) => thread.write({ type: "turn.ended", turn: 1 })],
    ["when its call fails", (thread, call) => thread.endCall(call, { error: "It broke off." })],
    ["when its text starts again", (thread) => thread.draft("Quite another beginning of it. ")],
  ])("%s", async (_when, happen) => {
    const { thread, call } = await start();
    await pass(1000);
    expect(thread.said()).toHaveLength(1);
    await happen(thread, call);
    await pass(5000);
    expect(thread.said()).toEqual([]);
    expect(await thread.held.postsIn(["live"])).toEqual([]);
  });

  test("when another agent's message comes first, and only one is live at a time", async () => {
    const { thread } = await start();
    thread.draft("Bob is writing at the same time. ", "Bob");
    await pass(1000);
    expect(thread.said()).toEqual([`${START}…`]);
    await thread.say("Bob's", "Bob");
    await thread.say(WHOLE);
    expect(thread.said()).toEqual(["Bob's", WHOLE]);
  });

  test("once in a tool loop, and no more appear in that turn", async () => {
    const { chat, thread, call } = await start();
    for (let round = 0, current = call; round < 4; round++) {
      await pass(2000);
      await thread.endCall(current, TOOL_CALL);
      expect(thread.said()).toEqual([]);
      current = await thread.call();
      thread.draft(`Let me look at file number ${round}. `);
    }
    await thread.say(WHOLE);
    expect(chat.timesOf("beginLive")).toHaveLength(1);
    await thread.write(
      { type: "turn.ended", turn: 1 },
      { type: "route", next: ["Wendy"], reason: "" },
    );
    thread.draft(START);
    await pass(1000);
    expect(thread.said()).toEqual([WHOLE, `${START}…`]);
  });
});

test("a stop just after the message does not cost it its live message", async () => {
  const { chat, thread, call } = await start();
  await pass(1000);
  await thread.endCall(call);
  await thread.write(
    { type: "message", message: { id: "x", from: "Wendy", causeBy: "Draft", text: WHOLE } },
    { type: "run.paused", cause: "stopped", reason: "", by: ANA },
  );
  expect(thread.said()).toEqual([WHOLE]);
  expect(chat.timesOf("remove")).toEqual([]);
});

const MISHAPS = [
  "lost",
  "failed",
  "gone",
  { late: 3000 },
  { late: 60_000 },
  { slow: 2000 },
  { slow: 20_000 },
  { frozen: 20_000 },
  { wait: 60_000 },
];

describe.each(["beginLive", "extendLive", "completeLive"])("when %s goes wrong", (write) => {
  test.each(MISHAPS)("(%j) the post is prompt, and ends up whole and alone", async (mishap) => {
    const scene = await start();
    const { chat, thread } = scene;
    chat.plan(write, "", mishap);
    await writeOn(scene);
    await pass(4000);
    expect(thread.said()).toContain(WHOLE);
    await pass(LONG);
    expect(thread.said()).toEqual([WHOLE]);
    expect(await thread.held.postsIn(["live"])).toEqual([]);
    expect(thread.errors).toEqual([]);
  });

  test.each([{ slow: 3000 }, { frozen: 3000 }])("(%j) and the runner dies", async (mishap) => {
    const scene = await start();
    scene.chat.plan(write, "", mishap);
    await writeOn(scene);
    const next = await scene.thread.crash();
    await pass(LONG);
    expect(next.said()).toEqual([WHOLE]);
    expect(await next.held.postsIn(["live"])).toEqual([]);
  });
});

test("a runner that dies just after completing leaves the message where it is", async () => {
  const scene = await start();
  scene.thread.held.forgetPost = () => new Promise(() => {});
  await writeOn(scene);
  const next = await scene.thread.crash();
  await pass(LONG);
  expect(next.said()).toEqual([WHOLE]);
  expect(scene.chat.timesOf("remove")).toEqual([]);
});

test.each([undefined, { slow: 500 }])(
  "a shutdown waits until a reply that began (%j) is removed",
  async (mishap) => {
    const { chat, thread } = await start();
    chat.plan("beginLive", "", mishap);
    chat.plan("remove", "", { frozen: 500 });
    await pass(1000);
    let left: string[] | undefined;
    void thread.delivery.withdrawLive().then(() => {
      left = thread.said();
    });
    await pass(1000);
    expect(left).toEqual([]);
    expect(await thread.held.postsIn(["live"])).toEqual([]);
  },
);

test("a sweep does not take a reply that is being completed for a copy of the same words", async () => {
  const { chat, start } = await rig();
  const thread = await start();
  chat.plan("send", WHOLE, "failed");
  chat.plan("completeLive", "", { slow: 3900 });
  await thread.say(WHOLE);
  await pass(2500);
  await thread.write({ type: "route", next: ["Wendy"], reason: "" });
  const call = await thread.call();
  thread.draft(START);
  await writeOn({ thread, call });
  await pass(LONG);
  expect(chat.timesOf("completeLive")).toHaveLength(1);
  expect(thread.said()).toEqual([WHOLE, WHOLE]);
});

test("a frozen runner takes back a live message that begins after the last sweep", async () => {
  const { chat, thread } = await start();
  chat.plan("beginLive", "", { frozen: 150_000 });
  await pass(1000);
  await thread.takeOver();
  await pass(LONG);
  expect(chat.timesOf("remove")).toHaveLength(1);
  expect(thread.said()).toEqual([]);
});

test("no write of a live reply holds any piece of a secret", async () => {
  const { chat, thread } = await start();
  const text = `${START}Say ${SECRET} or ghp_${"Z".repeat(36)} to get in. `;
  for (let length = START.length; length <= text.length; length++) {
    thread.draft(text.slice(0, length));
    await pass(500);
  }
  expect(thread.said()).toEqual([`${START}Say [redacted] or [redacted] to get in. …`]);
  expect(chat.writes.filter((write) => /open|ghp|Z/.test(write.text))).toEqual([]);
});

const AWKWARD = 'wJalr/K7MD+"bPx?>>>~~~key';

test.each([
  ["in an address", AWKWARD, encodeURIComponent(AWKWARD)],
  ["in JSON", AWKWARD, JSON.stringify(AWKWARD).slice(1, -1)],
  ["in base64", AWKWARD, btoa(AWKWARD)],
  ["in a form", SECRET, SECRET.replaceAll(" ", "+")],
  ["as a short password", "pw1!", "db://me:pw1!@host"],
])("no piece of a secret shows when it is spelt %s", (_how, secret, spelling) => {
  const redact = createRedactor([secret]);
  const text = `Use ${spelling} here`;
  const whole = redact(text);
  expect(whole).toContain("[redacted]");
  for (let length = 0; length <= text.length; length++) {
    const shown = safeSoFar(text.slice(0, length), [secret], redact);
    expect(shown).toBe(whole.slice(0, shown.length));
  }
});

test("what is shown of a growing text only grows, towards the redacted whole", () => {
  const secrets = ["open sesame 1234", "1234 and a tail", "a a a a a b", "p@ss/wörd+😀!"];
  const redact = createRedactor(secrets);
  const tokens = [`ghp_${"Z".repeat(36)}`, `xoxb-1${"9-".repeat(12)}`, DOTTED_TOKEN];
  const whole = fc.constantFrom(...secrets, ...tokens);
  const cut = fc
    .tuple(whole, fc.nat(20))
    .map(([text, length]) => [...text].slice(0, length).join(""));
  const piece = fc.oneof(whole, cut, fc.constantFrom(" ", "\n", "a", "a ", "-", "😀", "語", ". "));
  const property = fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
    const text = `${pieces.join("")}?`;
    let before = "";
    for (let length = 0; length <= text.length; length++) {
      const shown = safeSoFar(text.slice(0, length), secrets, redact);
      expect(shown.slice(0, before.length)).toBe(before);
      expect(shown.isWellFormed()).toBe(true);
      before = shown;
    }
    expect(before).toBe(redact(text));
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each([
  ["removes it", undefined, [WHOLE]],
  ["carries on when it cannot be removed", new ChatError("gone", "No."), [`${START}…`, WHOLE]],
])("a runner without live replies that finds a half-written one %s", async (_, refusal, said) => {
  const { chat, thread } = await start();
  await pass(1000);
  Object.assign(chat, { live: undefined }, refusal && { remove: () => Promise.reject(refusal) });
  const next = await thread.crash();
  await next.say(WHOLE);
  await pass(LONG);
  await next.delivery.settle();
  expect([next.said(), next.errors]).toEqual([said, []]);
});
