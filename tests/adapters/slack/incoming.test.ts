import { describe, expect, test } from "vitest";
import { postSigned } from "../../servers/slack/delivery.ts";
import { ALICE, adapterFor, bytes, connected, MODES, workspace } from "./harness.ts";

describe.each(MODES)("in %s mode", (mode) => {
  test("a mention is the same message by both routes, in either order", async () => {
    const { slack, channel, dana, received } = await connected(mode);
    const jose = slack.addUser("José");
    for (const _order of [1, 2]) {
      const said = await slack.say(
        channel,
        dana,
        `${slack.mention()} is a < b? Ask ${slack.mention(jose)}`,
      );
      const message = {
        kind: "message",
        id: said.id,
        origin: { outsider: false },
        at: expect.any(Number),
        address: said.thread,
        topLevel: true,
        direct: false,
        author: dana,
        text: `<@bot> is a < b? Ask <@${jose.id}>`,
        mentions: [jose],
        files: [],
      };
      expect(received.splice(0)).toEqual([message, message]);
    }
    expect(slack.calls.filter(({ method }) => method === "users.info")).toHaveLength(2);
  });

  test("replies, files and direct messages arrive, and a root's new reply is no edit", async () => {
    const { slack, channel, dana, received, chat } = await connected(mode);
    const root = await slack.say(channel, dana, "Start");
    await slack.say(root.thread, dana, "", { files: [{ name: "a.txt", bytes: bytes("héllo") }] });
    await slack.say(slack.directMessage(dana), dana, "Hi");
    expect(received).toMatchObject([
      { text: "Start" },
      { address: root.thread, topLevel: false, text: "", files: [{ name: "a.txt", size: 6 }] },
      { direct: true, topLevel: true, text: "Hi" },
    ]);
    const file = received[1].files[0];
    expect(await chat.download(file, 6, new AbortController().signal)).toEqual(bytes("héllo"));
  });

  test("edits and deletions name their message, and an edited mention is no new one", async () => {
    const { slack, channel, dana, received } = await connected(mode);
    const root = await slack.say(channel, dana, "One");
    const reply = await slack.say(root.thread, dana, "Two");
    received.length = 0;
    await slack.edit(reply, `${slack.mention()} finish`);
    await slack.edit(reply, "Three");
    await slack.delete(root);
    await slack.delete(reply);
    expect(received).toMatchObject([
      { kind: "edit", messageId: reply.id, text: "<@bot> finish" },
      { kind: "edit", messageId: reply.id, text: "Three" },
      { kind: "delete", messageId: root.id },
      { kind: "delete", messageId: reply.id },
      { kind: "closed", ...root.thread, deleted: true },
    ]);
    expect(received[0].id).not.toBe(received[1].id);
  });

  test("our own posts and the notices of Slack never arrive", async () => {
    const { slack, channel, dana, received, chat } = await connected(mode);
    const root = await slack.say(channel, dana, "Start");
    const card = await chat.send(root.thread, { key: "a", text: "Card" });
    await chat.edit(root.thread, card, { key: "a", text: "Card, later" });
    await chat.send(root.thread, { key: "b", text: "Hello", persona: ALICE });
    await slack.notice("You have been removed from #general");
    const stray = { type: "message", channel: channel.channel, ts: "1.000001", text: "x" };
    await slack.emit({ ...stray, user: dana.id, subtype: "channel_join" });
    await slack.emit({ ...stray, user: dana.id, subtype: "thread_broadcast", text: "End" });
    await expect.poll(slack.unacknowledged).toBe(0);
    expect(received.map(({ text }) => text)).toEqual(["Start", "End"]);
  });

  test("an event that could not be stored is not acknowledged, and comes again", async () => {
    let failures = 1;
    const { slack, channel, dana, received, complaints } = await connected(mode, {
      async store() {
        if (failures-- > 0) throw new Error("The disk is full.");
      },
    });
    await slack.say(channel, dana, "Keep this");
    await expect.poll(slack.unacknowledged).toBe(0);
    expect(received).toMatchObject([{ text: "Keep this" }]);
    expect(complaints).toEqual([expect.stringContaining("The disk is full.")]);
  });

  test("what one process left unacknowledged reaches the next", async () => {
    const { slack, channel, dana, chat } = await connected(mode, {
      async store() {
        void chat.close();
        throw new Error("Going down.");
      },
    });
    await slack.say(channel, dana, "Keep this");
    const next = adapterFor(slack.env);
    await expect.poll(() => next.connect()).toBeUndefined();
    await expect.poll(() => next.received).toMatchObject([{ text: "Keep this" }]);
  });

  test("a slow look-up keeps its channel in order, and holds up no other", async () => {
    const { slack, channel, dana, received } = await connected(mode);
    const lee = slack.addUser("Lee");
    let release = () => {};
    const asked = new Promise<void>((notify) => {
      slack.intercept("users.info", async ({ args }) => {
        if (args.user !== dana.id) return undefined;
        notify();
        await new Promise<void>((resolve) => {
          release = resolve;
        });
      });
    });
    const first = slack.say(channel, dana, "First");
    await asked;
    const second = slack.say(channel, lee, "Second");
    await slack.say(slack.addChannel(), lee, "Elsewhere");
    release();
    await Promise.all([first, second]);
    expect(received.map(({ text }) => text)).toEqual(["Elsewhere", "First", "Second"]);
  });

  test("an event that is slow to store holds up no other channel, and is acknowledged last", async () => {
    let release: (() => void) | undefined;
    const { slack, channel, dana, received } = await connected(mode, {
      async store({ text }) {
        if (text !== "Slow" || release) return;
        await new Promise<void>((resolve) => {
          release = resolve;
        });
      },
    });
    const slow = slack.say(channel, dana, "Slow");
    await expect.poll(() => release).toBeDefined();
    await slack.say(slack.addChannel(), dana, "Elsewhere");
    expect(received).toMatchObject([{ text: "Elsewhere" }]);
    expect(slack.unacknowledged()).toBe(1);
    release();
    await slow;
    await expect.poll(slack.unacknowledged).toBe(0);
  });

  test("commands and clicks are answered in private", async () => {
    const buttons = [{ label: "Finish run 2", value: "finish:2" }];
    const { slack, channel, dana, received } = await connected(mode, {
      store: async ({ kind }) =>
        kind === "command" ? { text: "Which <!here>?", buttons } : { text: "Done." },
    });
    await slack.command(channel, dana, `default review=${slack.mention(dana)} & go`);
    await expect.poll(() => slack.privateReplies(dana)).toHaveLength(1);
    await slack.click(slack.privateReplies(dana)[0], "Finish run 2", dana);
    await expect.poll(() => slack.privateReplies(dana)).toHaveLength(2);
    await slack.slashCommand("/crew", channel, dana, "status");
    await expect.poll(() => slack.privateReplies(dana)).toHaveLength(3);

    expect(received).toMatchObject([
      {
        kind: "command",
        ...channel,
        author: dana,
        mentions: [dana],
        text: `default review=<@${dana.id}> & go`,
      },
      { kind: "click", ...channel, author: dana, value: "finish:2" },
      { kind: "command", text: "status" },
    ]);
    expect(new Set(received.map(({ id }) => id)).size).toBe(3);
    expect(slack.privateReplies(dana).slice(0, 2)).toMatchObject([
      { text: "Which <!here>?", buttons: ["Finish run 2"] },
      { text: "Done." },
    ]);
    expect(slack.messages(channel)).toEqual([]);
  });

  test("a click on a card is answered in the card's thread", async () => {
    const { slack, channel, dana, chat } = await connected(mode, {
      store: async () => ({ text: "Not yours to stop." }),
    });
    const { thread } = await slack.say(channel, dana, "Start");
    await chat.send(thread, {
      key: "card",
      text: "Working",
      buttons: [{ label: "Stop", value: "s" }],
    });
    await slack.click(slack.messages(thread)[0], "Stop", dana);
    await expect
      .poll(() => slack.privateReplies(dana))
      .toMatchObject([{ text: "Not yours to stop." }]);
    const call = slack.calls.find(({ method }) => method === "chat.postEphemeral");
    expect(call?.args.thread_ts).toBe(thread.thread);
  });
});

test("a role's own bot is mentioned by the role's name, and a channel by its own", async () => {
  const { slack, channel, dana } = await workspace();
  const token = slack.addAccount("bob-bot");
  const { connect, received } = adapterFor(slack.env, { accounts: [{ name: "Bob", token }] });
  await connect();
  const text = `${slack.mention(slack.account(token))} see <#${channel.channel}|>`;
  await slack.emit({ type: "message", ...channel, ts: "1.000001", user: dana.id, text });
  expect(received).toMatchObject([{ text: "@Bob see #room-1", mentions: [] }]);
});

describe("a person's post through an app's user token", () => {
  test("is theirs in events, in history and in a catch-up", async () => {
    const { slack, channel, dana, received, chat } = await connected("socket");
    const root = await slack.sayThroughApp(channel, dana, "Start");
    await slack.edit(root, "Begin");
    const reply = await slack.sayThroughApp(root.thread, dana, "More");
    const theirs = { id: root.id, author: dana, text: "Begin" };
    expect(await chat.history(root.thread, reply.id, 9)).toMatchObject([theirs]);
    expect(await chat.archive.thread(root.thread, 0)).toMatchObject([theirs, { id: reply.id }]);
    const [top] = await chat.archive.channel(channel.channel, 0);
    expect(await top.read(0)).toMatchObject([theirs]);
    await slack.delete(reply);
    expect(received).toMatchObject([
      { ...theirs, text: "Start" },
      { kind: "edit", text: "Begin" },
      { author: dana, text: "More" },
      { kind: "delete", messageId: reply.id },
    ]);
  });

  test("is not taken for deleted in an outage, and a bot never passes for a person", async () => {
    const { slack, channel, dana } = await workspace();
    const root = await slack.sayThroughApp(channel, dana, "Start");
    await slack.sayAsOtherBot(root.thread, "Noise");
    const { archive } = adapterFor(slack.env).chat;
    const app = { app: {}, text: "" };
    slack.intercept("users.info", () => 503);
    await expect(archive.thread(root.thread, 0)).rejects.toMatchObject({ fault: "busy" });
    slack.intercept("users.info");
    expect(await archive.thread(root.thread, 0)).toMatchObject([{ text: "Start" }, app]);
    slack.scopes.delete("users:read");
    expect(await archive.thread(root.thread, 0)).toMatchObject([app, app]);
  });
});

test("without users:read, a person is known by id", async () => {
  const { slack, channel, dana, received } = await connected("socket");
  slack.scopes.delete("users:read");
  await slack.say(channel, dana, "Hello");
  expect(received).toMatchObject([{ author: { id: dana.id, name: dana.id }, text: "Hello" }]);
});

test("a file that comes as a stub is looked up, at the latest when it is downloaded", async () => {
  const { slack, channel, dana, received, chat } = await connected("socket");
  await slack.say(channel, dana, "", { files: [{ name: "a.txt", bytes: bytes("shared") }] });
  const [whole] = received.splice(0)[0].files;
  const files = [{ id: /F\d+/.exec(whole.source)?.[0], file_access: "check_file_info" }];
  const event = { type: "message", subtype: "file_share", ...channel, user: dana.id, files };
  await slack.emit({ ...event, ts: "1.000001" });
  slack.intercept("files.info", () => 500);
  await slack.emit({ ...event, ts: "1.000002" });
  slack.intercept("files.info");

  expect(received[0].files).toEqual([whole]);
  const downloaded = await chat.download(received[1].files[0], 99, new AbortController().signal);
  expect(downloaded).toEqual(bytes("shared"));
});

test("HTTP mode answers Slack's challenge, and refuses a wrong signature", async () => {
  const { slack, channel, dana, received, complaints } = await connected("http");
  const target = { port: Number(slack.env.SLACK_PORT), secret: slack.env.SLACK_SIGNING_SECRET };
  const challenge = await postSigned(target, '{"type":"url_verification","challenge":"c"}');
  expect(await challenge.json()).toEqual({ challenge: "c" });

  const event = { type: "message", ...channel, ts: "1.000001", user: dana.id, text: "Hi" };
  const body = JSON.stringify({ type: "event_callback", event });
  expect((await postSigned({ ...target, secret: "wrong" }, body)).status).toBe(401);
  expect(received).toEqual([]);
  expect(complaints).toEqual([expect.stringContaining("SLACK_SIGNING_SECRET")]);
});
