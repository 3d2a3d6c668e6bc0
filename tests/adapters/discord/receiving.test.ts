import { describe, expect, test } from "vitest";
import { timeOf } from "../../servers/discord/world.ts";
import { alice, fault, post, setUp, upload } from "./harness.ts";

describe("messages", () => {
  test("a mention in a channel, with people, accounts and markup made neutral", async () => {
    const { discord, channel, ann, connect, arrived } = await setUp();
    const jose = discord.addUser("José");
    const token = discord.addAccount("bob-bot");
    const bob = [...discord.world.accounts.values()].find((one) => one.token === token);
    await connect({ accounts: [{ name: "Bob", token }] });
    const text = `${discord.mention()} ask <@!${jose.id}>, <@${bob.id}> <@&${bob.roleId}> <:ok:12> \`<@7>\``;
    const said = await discord.say(channel, ann, text);
    expect(await arrived(1)).toEqual([
      {
        kind: "message",
        id: said.id,
        origin: { server: discord.serverId, groups: [] },
        at: timeOf(said.id),
        address: { channel: channel.channel, thread: said.id },
        topLevel: true,
        direct: false,
        author: ann,
        text: `<@bot> ask <@${jose.id}>, @Bob @Bob :ok: \`<@7>\``,
        mentions: [jose],
        files: [],
      },
    ]);
  });

  test("the bot's role is a mention; @everyone, a reply's ping and typed stand-ins are not", async () => {
    const { discord, channel, ann, connect, arrived, newThread } = await setUp();
    const thread = await newThread();
    const chat = await connect();
    const { bot } = discord.world;
    const [card] = await post(chat, thread, { text: "Card" });
    await discord.say(channel, ann, `<@&${bot.roleId}> go`);
    await discord.say(channel, ann, "@everyone <@bot> lunch");
    const repliesTo = discord.world.message(card);
    await discord.write(thread, ann, "thanks", { type: 19, repliesTo, notified: [bot.id] });
    const events = await arrived(3);
    expect(events.map(({ text }) => text.includes("<@bot>"))).toEqual([true, false, false]);
    expect(events.flatMap(({ mentions }) => mentions)).toEqual([]);
  });

  test("threads, forum posts, voice channels and DMs each have their address", async () => {
    const { discord, ann, connect, arrived, newThread } = await setUp();
    const thread = await newThread();
    const chat = await connect();
    const [voice, dm] = [discord.addVoiceChannel(), discord.directMessage(ann)];
    await discord.say(thread, ann, "a");
    const inForum = await discord.postInForum(discord.addForum(), ann, "Login fails", "b");
    await discord.say(voice, ann, "c");
    await discord.say(dm, ann, "d");
    const events = (await arrived(4)).toSorted((one, other) => one.text.localeCompare(other.text));
    const itself = ({ channel }) => ({ channel, thread: channel });
    expect(events).toMatchObject([
      { address: thread, topLevel: false, direct: false },
      { address: inForum.thread, topLevel: false, text: "b\n\nPost title: Login fails" },
      { address: itself(voice), topLevel: false, direct: false },
      { address: itself(dm), topLevel: false, direct: true },
    ]);
    for (const { address } of events) {
      await chat.openThread(address, "Title");
      await post(chat, address, { text: "Hi", persona: alice });
    }
    expect(events.map(({ address }) => discord.messages(address).at(-1))).toMatchObject([
      { via: "persona" },
      { via: "persona" },
      { via: "persona" },
      { via: "app", text: "**Alice**\nHi" },
    ]);
  });

  test("our own posts, personas, system messages and a thread's opening never arrive", async () => {
    const { discord, channel, ann, connect, arrived } = await setUp();
    const chat = await connect();
    const { thread } = await discord.say(channel, ann, "first");
    await chat.openThread(thread, "Title");
    const [card] = await post(chat, thread, { text: "Card" });
    await chat.edit(thread, card, { key: "card", text: "Edited" });
    await post(chat, thread, { text: "Code", persona: alice });
    await discord.write(thread, ann, "", { type: 6 });
    await discord.say(thread, ann, "last");
    expect((await arrived(2)).map(({ text }) => text)).toEqual(["first", "last"]);
  });

  test("edits and deletions of messages from before a restart arrive", async () => {
    const { discord, ann, connect, arrived, newThread } = await setUp();
    const thread = await newThread();
    const old = [];
    for (const text of ["a", "b", "c"]) old.push(await discord.say(thread, ann, text));
    await discord.archive(thread);
    await connect();
    await discord.edit(old[0], "a1");
    await discord.edit(old[0], "a2");
    await discord.delete(old[0]);
    await discord.deleteInBulk(old.slice(1));
    const events = await arrived(5);
    expect(events).toMatchObject([
      { kind: "edit", messageId: old[0].id, text: "a1" },
      { kind: "edit", messageId: old[0].id, text: "a2" },
      ...old.map(({ id }) => ({ kind: "delete", messageId: id })),
    ]);
    expect(events[0].id).not.toBe(events[1].id);
    expect(events[1].at).toBeGreaterThan(events[0].at);
  });

  test("an event that is slow to store holds up no other channel", async () => {
    const { discord, channel, ann, connect, arrived } = await setUp();
    let release = () => {};
    const slow = new Promise((resolve) => {
      release = resolve;
    });
    await connect({ receive: ({ text }) => (text === "slow" ? slow : undefined) });
    await discord.say(channel, ann, "slow");
    await discord.say(discord.addChannel(), ann, "elsewhere");
    await arrived(1);
    release();
    expect((await arrived(2)).map(({ text }) => text)).toEqual(["elsewhere", "slow"]);
  });

  test("an event that cannot be stored is tried again, and later ones wait", async () => {
    const { discord, channel, ann, connect, arrived } = await setUp();
    let failures = 2;
    const receive = async () => {
      if (failures-- > 0) throw new Error("The disk is full.");
    };
    await connect({ receive });
    const { thread } = await discord.say(channel, ann, "one");
    await discord.say(thread, ann, "two");
    await discord.say(channel, ann, "three");
    expect((await arrived(3)).map(({ text }) => text)).toEqual(["one", "two", "three"]);
  });
});

describe("history", () => {
  test("holds the starter and people's words, across pages", async () => {
    const { discord, ann, connect, newThread } = await setUp();
    const thread = await newThread();
    await discord.say(thread, ann, "early");
    for (let count = 0; count < 120; count++) await discord.write(thread, ann, "", { type: 6 });
    await discord.say(thread, ann, "late");
    const { id } = await discord.say(thread, ann, "the mention");
    const chat = await connect();
    const texts = async (limit) => (await chat.history(thread, id, limit)).map(({ text }) => text);
    expect(await texts(10)).toEqual(["A task", "early", "late"]);
    expect(await texts(2)).toEqual(["early", "late"]);
    await discord.delete({ id: thread.thread, thread });
    expect(await texts(10)).toEqual(["early", "late"]);
  });

  test("holds a forum post's first message once", async () => {
    const { discord, ann, connect } = await setUp();
    const { thread } = await discord.postInForum(discord.addForum(), ann, "Crash", "It broke");
    const { id } = await discord.say(thread, ann, "the mention");
    const chat = await connect();
    expect(await chat.history(thread, id, 10)).toMatchObject([
      { text: "It broke\n\nPost title: Crash" },
    ]);
  });

  test("without the permission, the log names it", async () => {
    const { discord, ann, connect, newThread, logs } = await setUp();
    const thread = await newThread(discord.addChannelWithout("ReadMessageHistory"));
    const { id } = await discord.say(thread, ann, "the mention");
    expect(await (await connect()).history(thread, id, 10)).toEqual([]);
    expect(logs.join()).toContain("Grant the bot Read Message History");
  });
});

describe("attachments", () => {
  async function withAttachment() {
    const { discord, channel, ann, connect, arrived } = await setUp();
    const chat = await connect();
    await discord.say(channel, ann, "see", { files: [upload("notes.txt", "hello")] });
    const [{ files }] = await arrived(1);
    const read = async (file, maxBytes = 100) =>
      new TextDecoder().decode(await chat.download(file, maxBytes, new AbortController().signal));
    return { discord, file: files[0], read };
  }

  test("are downloaded, even after their address has expired", async () => {
    const { discord, file, read } = await withAttachment();
    expect(file).toMatchObject({ name: "notes.txt", size: 5 });
    expect(await read(file)).toBe("hello");
    discord.expireFileAddresses();
    expect(await read(file)).toBe("hello");
  });

  test("are refused when they turn out too large", async () => {
    const { file, read } = await withAttachment();
    await expect(read({ ...file, size: 1 }, 4)).rejects.toMatchObject(fault("rejected", /4 bytes/));
  });

  test("are not fetched from another host", async () => {
    const { file, read } = await withAttachment();
    const elsewhere = await withAttachment();
    expect(await elsewhere.read(elsewhere.file)).toBe("hello");
    await expect(read({ ...file, source: elsewhere.file.source })).rejects.toMatchObject(
      fault("rejected", /not on Discord's own hosts/),
    );
  });
});
