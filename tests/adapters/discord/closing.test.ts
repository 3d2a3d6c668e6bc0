import { describe, expect, test } from "vitest";
import { grantsIn } from "../../../src/adapters/discord/permissions.ts";
import { PERMISSIONS } from "../../servers/discord/world.ts";
import { alice, fault, post, setUp, skipTime, upload } from "./harness.ts";

describe("closed places", () => {
  const closed = (place, deleted, reason) => ({ kind: "closed", ...place, deleted, reason });

  test("a locked or deleted thread is closed, once, and an archived one is not", async () => {
    const { discord, connect, drained, newThread } = await setUp();
    const [locked, deleted, archived] = [await newThread(), await newThread(), await newThread()];
    await connect();
    await discord.archive(archived);
    await discord.shut(locked, "lock");
    await discord.shut(locked, "lock");
    await discord.reopen(locked);
    await discord.shut(deleted, "deleteThread");
    expect(await drained()).toEqual([
      closed(locked, false, "The thread was locked."),
      closed(deleted, true, "The thread was deleted."),
    ]);
  });

  test("so is a channel that is deleted, hidden, or in a server that removed the bot", async () => {
    const { discord, channel, connect, drained } = await setUp();
    const [hidden, deleted] = [discord.addChannel(), discord.addChannel()];
    const other = discord.addServer("Other");
    await connect();
    discord.gateway.dispatch("GUILD_DELETE", { id: discord.serverId, unavailable: true });
    discord.deny(channel, "AttachFiles");
    await discord.shut(hidden, "removeBot");
    discord.deleteChannel(deleted);
    discord.kickBot(other.id);
    discord.setBotPermissions(PERMISSIONS.SendMessages);
    expect(await drained()).toEqual([
      closed(hidden, false, "The bot can no longer see the channel."),
      closed(deleted, true, "The channel was deleted."),
      closed(other.channel, false, "The bot was removed from the server."),
      closed(channel, false, "The bot can no longer see the channel."),
    ]);
  });

  test("a channel's overwrites count in Discord's order, and not for an administrator", () => {
    const view = String(PERMISSIONS.ViewChannel);
    const [allow, deny] = [
      (id) => ({ id, allow: view, deny: "0" }),
      (id) => ({ id, allow: "0", deny: view }),
    ];
    const sees = (permissions, ...overwrites) => {
      const roles = new Map([["all", { permissions }]]);
      return grantsIn(
        { id: "all", roles, botRoles: ["a", "b"] },
        "bot",
        overwrites,
      )("View Channel");
    };
    expect(sees(1024n, deny("all"), allow("other"))).toBe(false);
    expect(sees(0n, allow("a"), deny("b"), deny("all"))).toBe(true);
    expect(sees(0n, deny("bot"), allow("a"))).toBe(false);
    expect(sees(8n, deny("bot"))).toBe(true);
  });
});

describe.each(["connect", "connectToWrite"])("after %s", (mode) => {
  async function speaking() {
    const context = await setUp();
    const thread = await context.newThread();
    const chat = await context[mode]();
    const say = (text) => post(chat, thread, { key: text, text, persona: alice });
    await say("First");
    const noticed = async () => (mode === "connect" ? context.drained() : skipTime(6000));
    return { ...context, thread, chat, say, noticed };
  }

  test.each(["ViewChannel", "SendMessagesInThreads"])(
    "the webhook is not used where the bot has lost %s, until that is back",
    async (permission) => {
      const { discord, chat, thread, say, noticed } = await speaking();
      const draft = { key: "k", text: "Dra", persona: alice };
      const live = await chat.live.begin(thread, draft);
      discord.deny(thread, permission);
      await noticed();
      const refusal = fault("gone", /rant (it|the bot) /);
      await expect(say("Second")).rejects.toMatchObject(refusal);
      const extending = chat.live.extend(thread, live, { ...draft, text: "Draft" });
      await expect(extending).rejects.toMatchObject(refusal);
      expect(discord.messages(thread)).toMatchObject([{ edits: 0 }, { edits: 0 }]);
      discord.deny(thread);
      await noticed();
      await say("Third");
      expect(discord.messages(thread).at(-1)).toMatchObject({ via: "persona", text: "Third" });
    },
  );

  test("a deleted webhook is replaced", async () => {
    const { discord, thread, say } = await speaking();
    discord.deleteWebhooks(thread);
    await Promise.all([say("Second"), say("Third")]);
    expect(discord.messages(thread).map(({ via }) => via)).toEqual(Array(3).fill("persona"));
    expect(discord.world.webhooks.size).toBe(1);
  });
});

test("a worker never identifies, and tells places and missing permissions apart", async () => {
  const { discord, channel, ann, connectToWrite, newThread, requestsTo } = await setUp();
  const places = [channel, discord.addVoiceChannel(), discord.directMessage(ann)];
  const worker = await connectToWrite();
  const voices = [];
  for (const place of places) {
    const { thread } = await discord.say(place, ann, "task");
    await worker.openThread(thread, "Title");
    await post(worker, thread, { text: "Hi", persona: alice });
    voices.push(discord.messages(thread).at(-1).via);
  }
  expect(voices).toEqual(["persona", "persona", "app"]);
  const noFiles = await newThread(discord.addChannelWithout("AttachFiles"));
  await expect(post(worker, noFiles, { files: [upload("a.txt", "a")] })).rejects.toMatchObject(
    fault("rejected", /grant the bot Attach Files in/),
  );
  expect(requestsTo("/gateway") + requestsTo("/commands")).toBe(0);
  expect([worker.isConnected(), discord.world.sessionStarts.remaining]).toEqual([false, 1000]);
});
