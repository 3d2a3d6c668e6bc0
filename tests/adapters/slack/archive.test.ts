import { describe, expect, test } from "vitest";
import { wholeChannel } from "../whole-channel.ts";
import { adapterFor, callsTo, skipTime, workspace } from "./harness.ts";

const DAY_MS = 24 * 60 * 60_000;
const texts = (messages) => messages.map(({ text }) => text);

/** Nothing is connected, so all that is said here is missed. */
async function away() {
  const place = await workspace();
  const { chat } = adapterFor(place.slack.env);
  const say = (where, text: string) => place.slack.say(where, place.dana, text);
  return { ...place, chat, archive: chat.archive, say };
}

function nextMoment() {
  skipTime(1000);
  return Date.now();
}

describe("a thread", () => {
  test("is read whole, over pages, as it stands now", async () => {
    const { slack, channel, archive, say } = await away();
    const root = await say(channel, "Root");
    const replies = [];
    for (let count = 0; count < 40; count++) replies.push(await say(root.thread, `R${count}`));
    await slack.edit(replies[0], "Edited");
    await slack.delete(replies[1]);
    const rest = replies.slice(2).map((_, index) => `R${index + 2}`);
    expect(texts(await archive.thread(root.thread, 0))).toEqual(["Root", "Edited", ...rest]);

    const from = nextMoment();
    await say(root.thread, "New");
    expect(texts(await archive.thread(root.thread, from))).toEqual(["Root", "New"]);
  });

  test("lacks a deleted root, and is empty once all of it is deleted", async () => {
    const { slack, channel, archive, say } = await away();
    const root = await say(channel, "Root");
    const reply = await say(root.thread, "Reply");
    await slack.delete(root);
    expect(texts(await archive.thread(root.thread, 0))).toEqual(["Reply"]);
    await slack.delete(reply);
    expect(await archive.thread(root.thread, 0)).toEqual([]);
  });

  test.each([
    [429, { fault: "busy", retryAfterMs: 1000 }],
    [500, { fault: "busy", retryAfterMs: undefined }],
    ["service_unavailable", { fault: "busy", retryAfterMs: undefined }],
    ["ratelimited", { fault: "busy", retryAfterMs: 2000 }],
    ["not_in_channel", { fault: "gone" }],
  ])("is not given in part when a later page meets %s", async (answer, error) => {
    const { slack, channel, archive, say } = await away();
    const { thread } = await say(channel, "Root");
    for (let count = 0; count < 20; count++) await say(thread, "Reply");
    slack.intercept("conversations.replies", ({ args }) => (args.cursor ? answer : undefined));
    await expect(archive.thread(thread, 0)).rejects.toMatchObject(error);
  });
});

describe("a channel", () => {
  test("gives new messages, and new replies under older roots, in order", async () => {
    const { slack, channel, archive, say } = await away();
    const ancient = slack.backdate(await say(channel, "Beyond the bound"), 15 * DAY_MS);
    const old = slack.backdate(await say(channel, "Old"), 13 * DAY_MS);
    const bots = await slack.sayAsOtherBot(channel, "An alert");
    await say(old.thread, "Old reply");
    for (let count = 0; count < 20; count++) await say((await say(channel, "Idle")).thread, "Idle");
    const since = nextMoment();
    await say(ancient.thread, "Not found");
    await say(old.thread, "One");
    const fresh = await say(channel, "Two");
    await say(bots.thread, "Three");
    await say(fresh.thread, "Four");

    const found = await wholeChannel(archive, channel.channel, since);
    expect(found).toMatchObject([
      { text: "One", address: old.thread, topLevel: false },
      { text: "Two", id: fresh.id, topLevel: true },
      { text: "Three" },
      { text: "Four" },
    ]);
    expect(callsTo(slack, "conversations.replies")).toHaveLength(3);
  });

  test("costs no request for a thread that has nothing newer than what was read", async () => {
    const { slack, channel, archive, say } = await away();
    const since = nextMoment();
    const { thread } = await say(channel, "Root");
    await say(thread, "Reply");
    const [top, replies] = await archive.channel(channel.channel, since);
    expect([top.id, replies.id]).toEqual([channel.channel, thread.thread]);
    expect(await replies.read(nextMoment())).toEqual([]);
    expect(callsTo(slack, "conversations.replies")).toEqual([]);
    expect(texts(await top.read(since))).toEqual(["Root"]);
    expect(texts(await replies.read(since))).toEqual(["Reply"]);
  });
});
