import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Gaps } from "../../../src/adapters/slack/gaps.ts";
import { postSigned } from "../../servers/slack/delivery.ts";
import { wholeChannel } from "../whole-channel.ts";
import { adapterFor, connected, MODES, workspace } from "./harness.ts";

/** Holds back new connections until the function that it gives is called. */
function holdConnections(slack) {
  let release = () => {};
  const released = new Promise<undefined>((resolve) => {
    release = () => resolve(undefined);
  });
  slack.intercept("apps.connections.open", () => released);
  return release;
}

describe("Socket Mode", () => {
  test.each([
    [undefined, [/connection to Slack closed/]],
    ["link_disabled", [/Socket Mode was turned off/, /connection to Slack closed/]],
  ] as const)("after a disconnect (%s), the gap covers what was missed", async (reason, lines) => {
    const { slack, channel, dana, received, complaints, chat } = await connected("socket");
    const release = holdConnections(slack);
    slack.disconnect(reason);
    await expect.poll(chat.isConnected).toBe(false);
    await slack.say(channel, dana, "Missed");
    release();
    await expect.poll(() => received).toMatchObject([{ kind: "gap" }]);
    expect(chat.isConnected()).toBe(true);
    const missed = await wholeChannel(chat.archive, channel.channel, received[0].since);
    expect(missed).toMatchObject([{ text: "Missed" }]);
    await slack.say(channel, dana, "Heard");
    expect(received.at(-1)).toMatchObject({ text: "Heard" });
    expect(complaints).toEqual(lines.map((line) => expect.stringMatching(line)));
  });

  test("a refresh leaves no gap: the old connection serves until the new one is open", async () => {
    const { slack, channel, dana, received, complaints, chat } = await connected("socket");
    const release = holdConnections(slack);
    slack.disconnect("warning");
    await slack.say(channel, dana, "One");
    slack.disconnect("refresh_requested");
    await slack.say(channel, dana, "Two");
    expect(chat.isConnected()).toBe(true);
    release();
    await expect.poll(slack.openConnections).toBe(2);
    await slack.say(channel, dana, "Three");
    await slack.say(channel, dana, "Four");
    slack.hangUpWarned();
    await expect.poll(slack.openConnections).toBe(1);
    await slack.say(channel, dana, "Five");
    expect(received.map(({ text }) => text)).toEqual(["One", "Two", "Three", "Four", "Five"]);
    expect([slack.connections(), slack.unacknowledged(), complaints]).toEqual([2, 0, []]);
  });

  test("a refresh that Slack does not wait for is a gap", async () => {
    const { slack, received, chat } = await connected("socket");
    const release = holdConnections(slack);
    slack.disconnect("refresh_requested");
    slack.hangUpWarned();
    await expect.poll(chat.isConnected).toBe(false);
    release();
    await expect.poll(() => received).toMatchObject([{ kind: "gap" }]);
    expect(slack.connections()).toBe(2);
  });

  test("a gap that could not be stored is told again", async () => {
    let failures = 1;
    const { slack, received } = await connected("socket", {
      async store() {
        if (failures-- > 0) throw new Error("The database is away.");
      },
    });
    slack.dropSockets();
    await expect.poll(() => received).toMatchObject([{ kind: "gap" }]);
  });

  test("frames that make no sense are passed over", async () => {
    const { slack, channel, dana, received, complaints } = await connected("socket");
    for (const frame of ["null", "{", "7", '{"type":"novel"}']) slack.sendFrame(frame);
    await slack.say(channel, dana, "Still here");
    expect([received.length, complaints]).toEqual([1, []]);
  });
});

test("events that Slack says it dropped are a gap", async () => {
  const { slack, received } = await connected("http");
  const target = { port: Number(slack.env.SLACK_PORT), secret: slack.env.SLACK_SIGNING_SECRET };
  await postSigned(target, '{"type":"app_rate_limited","minute_rate_limited":1700000040}');
  await expect.poll(() => received).toEqual([{ kind: "gap", since: 1_700_000_035_000 }]);
});

test("a message that could not be stored by Slack's last try is a gap", async () => {
  const { slack, channel, dana, received, chat } = await connected("http", {
    async store({ kind }) {
      if (kind === "message") throw new Error("The disk is full.");
    },
  });
  await slack.say(channel, dana, "Keep this");
  await expect.poll(() => received).toMatchObject([{ kind: "gap" }]);
  expect(await wholeChannel(chat.archive, channel.channel, received[0].since)).toHaveLength(1);
});

test("a loss that goes on is told once, from its start, when it has ended", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const receive = vi.fn(async () => undefined);
  const gaps = new Gaps(receive, console);
  for (const at of [100_000, 160_000]) {
    gaps.reportWhenQuiet(at);
    vi.advanceTimersByTime(60_000);
  }
  expect(receive).not.toHaveBeenCalled();
  vi.advanceTimersByTime(5000);
  expect(receive.mock.calls).toEqual([[{ kind: "gap", since: 95_000 }]]);
});

describe.each(MODES)("in %s mode", (mode) => {
  test("a channel that closes is told of", async () => {
    const { slack, channel, dana, received } = await connected(mode);
    for (const how of ["lock", "removeBot"] as const) {
      await slack.shut(channel, how);
      await slack.reopen(channel);
    }
    await slack.emit({ type: "member_left_channel", ...channel, user: dana.id });
    await slack.emit({ type: "group_deleted", ...channel });
    const closed = { kind: "closed", ...channel };
    expect(received).toEqual([
      { ...closed, deleted: false, reason: "The channel was archived." },
      { ...closed, deleted: false, reason: "The bot was removed from the channel." },
      { ...closed, deleted: true, reason: "The channel was deleted." },
    ]);
  });

  test("a worker writes and reads, and takes no events", async () => {
    const { slack, channel, dana } = await workspace(mode);
    const worker = adapterFor(slack.env).chat;
    await worker.connectToWrite();
    expect(slack.connections()).toBe(0);
    // In HTTP mode this needs the port.
    const serve = adapterFor(slack.env);
    await serve.connect();
    const { thread } = await slack.say(channel, dana, "Start");
    await worker.send(thread, { key: "a", text: "Hi" });
    expect(slack.messages(thread)).toMatchObject([{ text: "Hi" }]);
    expect(await worker.history(thread, "", 5)).toEqual(serve.received);
    expect([worker.isConnected(), serve.chat.isConnected()]).toEqual([false, true]);
    await serve.chat.close();
    expect(serve.chat.isConnected()).toBe(false);
  });
});

test("a tombstone's deletion closes no thread that still has replies", async () => {
  const { slack, channel, dana, received } = await connected("socket");
  const root = await slack.say(channel, dana, "Root");
  await slack.say(root.thread, dana, "Reply");
  const previous_message = { subtype: "tombstone", user: "USLACKBOT" };
  const event = { type: "message", subtype: "message_deleted", ...channel, previous_message };
  await slack.emit({ ...event, deleted_ts: root.thread.thread });
  expect(received.at(-1)).toEqual({ kind: "delete", messageId: root.id });
});
