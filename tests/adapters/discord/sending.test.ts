import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { Refusal } from "../../servers/discord/world.ts";
import { alice, fault, post, setUp, upload } from "./harness.ts";

const LONG_CODE = `\`\`\`js\n${"console.log('a line of the program');\n".repeat(300)}\`\`\``;

async function inThread({ personas = true } = {}) {
  const context = await setUp();
  const thread = await context.newThread(context.discord.addChannel({ personas }));
  const token = context.discord.addAccount("bob-bot");
  const chat = await context.connect({ accounts: [{ name: "Bob", token }] });
  const bob = { name: "Bob", avatar: ":robot:", token };
  return { ...context, thread, chat, bob, shown: () => context.discord.messages(thread) };
}

describe("threads", () => {
  test("opening is safe to repeat, whatever the title", async () => {
    const { discord, channel, ann, connect } = await setUp();
    const chat = await connect();
    const { thread } = await discord.say(channel, ann, "task");
    await Promise.all([chat.openThread(thread, "😀".repeat(80)), chat.openThread(thread, " ")]);
    expect(discord.world.channel(thread.thread).name).toBe(`${"😀".repeat(49)}…`);
  });

  test("a missing permission is named", async () => {
    const { discord, ann, connect, newThread } = await setUp();
    const chat = await connect();
    const { thread } = await discord.say(
      discord.addChannelWithout("CreatePublicThreads"),
      ann,
      "t",
    );
    await expect(chat.openThread(thread, "T")).rejects.toMatchObject(
      fault("gone", /grant the bot Create Public Threads/),
    );
    const files = [upload("a.txt", "a")];
    const mute = await newThread(discord.addChannelWithout("SendMessagesInThreads"));
    await expect(post(chat, mute, { text: "Hi" })).rejects.toMatchObject(
      fault("gone", /grant the bot Send Messages in Threads in/),
    );
    const noFiles = await newThread(discord.addChannelWithout("AttachFiles"));
    await expect(post(chat, noFiles, { files })).rejects.toMatchObject(
      fault("rejected", /grant the bot Attach Files in/),
    );
  });

  test.each([[], ["ReadMessageHistory"]])(
    "an answer in the channel opens none",
    async (...denied) => {
      const { discord, ann, connect } = await setUp();
      const channel = discord.addChannelWithout(...denied);
      const chat = await connect();
      const { thread } = await discord.say(channel, ann, "help");
      const [id] = await post(chat, thread, { text: "Help", inChannel: true });
      expect(discord.messages(channel).at(-1)).toMatchObject({ text: "Help", notified: [] });
      expect(discord.world.message(id).repliesTo?.id).toBe(denied[0] ? undefined : thread.thread);
      expect(discord.world.channels.has(thread.thread)).toBe(false);
    },
  );

  test("a card is edited in an archived thread, but a locked or deleted one is gone", async () => {
    const { discord, chat, thread, shown } = await inThread();
    const buttons = [{ label: "Stop", value: "stop", style: "danger" }];
    const [card] = await post(chat, thread, { text: "Working", buttons });
    await discord.archive(thread);
    await chat.edit(thread, card, { key: "card", text: "#### Done" });
    expect(discord.world.channel(thread.thread).archived).toBe(false);
    expect(shown()).toMatchObject([{ text: "**Done**", buttons: [], edits: 1 }]);
    await chat.edit(thread, card, { key: "card", text: LONG_CODE });
    expect(shown()[0].text).toMatch(/^```js\n.*```\n…$/s);

    await discord.archive(thread, { locked: true });
    await expect(chat.edit(thread, card, { key: "card", text: "x" })).rejects.toMatchObject(
      fault("gone", /locked.*Manage Threads/),
    );
    await discord.deleteThread(thread);
    await expect(post(chat, thread, { text: "x", persona: alice })).rejects.toMatchObject(
      fault("gone", /deleted/),
    );
  });
});

describe("personas", () => {
  test("concurrent first posts make one webhook, which is reused and replaced", async () => {
    const { discord, chat, thread, shown, connect } = await inThread();
    const expert = { name: "Discord Expert", avatar: "https://example.com/me.png" };
    await Promise.all(
      [alice, expert].map((persona) => post(chat, thread, { text: "Hi", persona })),
    );
    expect(shown()).toMatchObject([
      { via: "persona", author: "Alice", avatar: expect.stringMatching(/\/1f98a\.png$/) },
      { via: "persona", author: "Dis·cord Expert", avatar: expert.avatar },
    ]);
    await chat.close();
    const restarted = await connect();
    await post(restarted, thread, { text: "Again", persona: alice });
    expect(discord.world.webhooks.size).toBe(1);
    discord.world.webhooks.clear();
    await post(restarted, thread, { text: "Once more", persona: alice });
    expect(shown().at(-1)).toMatchObject({ via: "persona", text: "Once more" });
  });

  test("a 300-line code block is in balanced parts, each under the persona", async () => {
    const { chat, thread, shown } = await inThread();
    await post(chat, thread, { text: LONG_CODE, persona: alice });
    expect(shown()).toHaveLength(6);
    for (const message of shown()) {
      expect(message).toMatchObject({
        author: "Alice",
        text: expect.stringMatching(/^```js\n.*```$/s),
      });
    }
  });

  test("without Manage Webhooks, the name leads each part and the log says so once", async () => {
    const { chat, thread, shown, logs, ann } = await inThread({ personas: false });
    await post(chat, thread, { text: "x".repeat(5000), persona: alice, notify: [ann.id] });
    expect(shown()[0].text).toHaveLength(2000);
    expect(shown().map(({ text }) => text.split("\n")[0])).toEqual(Array(3).fill("**Alice**"));
    expect(logs.filter((line) => line.includes("Manage Webhooks"))).toHaveLength(1);
  });

  test("the name leads too when the webhook is refused in another way", async () => {
    const { discord, chat, thread, shown } = await inThread();
    vi.spyOn(discord.world.webhooks, "values").mockImplementation(() => {
      throw new Refusal(403, 50001, "Missing Access");
    });
    await post(chat, thread, { text: "Hi", persona: alice });
    expect(shown()).toMatchObject([{ text: "**Alice**\nHi" }]);
  });

  test("a direct conversation is read and written without being looked up", async () => {
    const { discord, chat, ann, arrived } = await inThread();
    const { id, thread } = await discord.say(discord.directMessage(ann), ann, "task");
    await arrived(1);
    await chat.history(thread, id, 10);
    await post(chat, thread, { text: "Hi", persona: alice });
    expect(discord.messages(thread).at(-1).text).toBe("**Alice**\nHi");
    expect(discord.requests).not.toContain("GET /channels/{channel_id}");
  });

  test("a role's own account speaks, and the persona stands in when it cannot", async () => {
    const { discord, chat, thread, shown, bob, logs } = await inThread();
    const [id] = await post(chat, thread, { key: "1", text: "Mine", persona: bob });
    discord.world.message(id).author.outsideServer = true;
    await post(chat, thread, { key: "2", text: "Borrowed", persona: bob });
    await post(chat, thread, { key: "3", text: "Revoked", persona: { ...bob, token: "revoked" } });
    expect(shown().map(({ via, author }) => `${via} ${author}`)).toEqual([
      "account bob-bot",
      "persona Bob",
      "persona Bob",
    ]);
    expect(logs).toEqual([expect.stringMatching(/Invite it/), expect.stringMatching(/its token/)]);
    expect(logs.join()).not.toContain(bob.token);
  });
});

test("only `notify` notifies, in posts and edits, and links get no preview", async () => {
  const { discord, chat, thread, shown, ann, bob } = await inThread();
  const text = `@everyone @here <@&5> ${discord.mention(discord.addUser("Eve"))} https://example.com`;
  for (const persona of [undefined, alice, bob]) {
    await post(chat, thread, { key: `${persona?.name}`, text, persona, notify: [ann.id] });
  }
  const [card] = await post(chat, thread, { text: "Card" });
  await chat.edit(thread, card, { key: "card", text, notify: [ann.id] });
  expect(shown().map(({ notified }) => notified)).toEqual([[ann.id], [ann.id], [ann.id], []]);
  expect(shown().map(({ id }) => discord.world.message(id).flags)).toEqual([4, 4, 4, 4]);
});

describe("files", () => {
  test("a very long reply becomes a head and a file of what was written", async () => {
    const { chat, thread, shown } = await inThread();
    const text = `#### Report\n\n${"A sentence of it.\n".repeat(2000)}`;
    await post(chat, thread, { text, persona: alice });
    expect(shown()).toMatchObject([{ author: "Alice", text: expect.stringContaining("Report") }]);
    expect(new TextDecoder().decode(shown()[0].files[0].bytes)).toBe(text);
  });

  test("large files are spread over requests, and one too large is refused alone", async () => {
    const { chat, thread } = await inThread();
    const sized = (mebibytes) => ({ name: "big.zip", bytes: new Uint8Array(mebibytes * 2 ** 20) });
    const split = (...sizes) => chat.split({ key: "k", text: "", files: sizes.map(sized) });
    expect(split(9, 9, 9).map(({ files }) => files.length)).toEqual([2, 1]);
    const [small, large] = split(1, 11);
    await chat.send(thread, small);
    await expect(chat.send(thread, large)).rejects.toMatchObject(
      fault("rejected", /big\.zip is 11\.0 MiB.*10 MiB/),
    );
  });
});

describe("faults", () => {
  const voices = ["app", "persona", "account", "prefix"];

  test.each(voices)("a lost answer is not repeated, and the %s post is found", async (voice) => {
    const { discord, chat, thread, shown, bob } = await inThread({ personas: voice !== "prefix" });
    const persona = { persona: alice, prefix: alice, account: bob }[voice];
    const files = [upload("my notes.md", "notes")];
    const [earlier] = await post(chat, thread, { key: "earlier", text: "Same", persona });
    let after = earlier;
    for (const part of chat.split({ key: "later", text: "Same", persona, files })) {
      discord.inject({ kind: "failed", containing: "" });
      await expect(chat.send(thread, part)).rejects.toMatchObject(fault("uncertain", /500/));
      await discord.sayAsOtherBot(thread, "Same");
      expect(await chat.findSent(thread, part, after)).toBeUndefined();

      discord.inject({ kind: "lost", containing: "" });
      const error = await chat.send(thread, part).catch((caught) => caught);
      expect(error.fault).toBe("uncertain");
      for (const { token } of discord.world.webhooks.values()) {
        expect(inspect(error, { depth: 9 })).not.toContain(token);
      }
      after = await chat.findSent(thread, part, after);
      expect(after).toBe(shown().at(-1).id);
    }
    expect(shown().filter(({ via }) => via !== "otherBot")).toHaveLength(2);
  });

  test("a post is found behind a page of others, but not taken for another role's", async () => {
    const { discord, chat, thread } = await inThread();
    for (let count = 0; count < 110; count++) await discord.sayAsOtherBot(thread, "noise");
    const [part] = chat.split({ key: "k", text: "Done", persona: alice });
    await post(chat, thread, { text: "Done", persona: { name: "Charlie", avatar: "🐢" } });
    const id = await chat.send(thread, part);
    expect(await chat.findSent(thread, part, undefined)).toBe(id);
  });

  test("an answer in the channel is not taken for the answer to someone else", async () => {
    const { discord, channel, ann, connect } = await setUp();
    const chat = await connect();
    const [part] = chat.split({ key: "help", text: "Help", inChannel: true });
    const first = await discord.say(channel, ann, "help");
    const second = await discord.say(channel, ann, "help");
    const id = await chat.send(second.thread, part);
    expect(await chat.findSent(first.thread, part, undefined)).toBeUndefined();
    expect(await chat.findSent(second.thread, part, undefined)).toBe(id);
  });

  test("the app's post, sent again after a restart, is the same message", async () => {
    const { chat, thread, shown, connect } = await inThread();
    const ids = await post(chat, thread, { text: "Once" });
    await chat.close();
    expect(await post(await connect(), thread, { text: "Once" })).toEqual(ids);
    expect(shown()).toHaveLength(1);
  });

  test("a rate limit is handed back, however short", async () => {
    const { discord, chat, thread, shown } = await inThread();
    discord.inject({ kind: "rateLimit", containing: "Soon" });
    const soon = () => post(chat, thread, { text: "Soon", persona: alice });
    await expect(soon()).rejects.toMatchObject({ fault: "busy", retryAfterMs: expect.any(Number) });
    await soon();
    discord.inject({ kind: "rateLimit", containing: "Later", retryAfter: 20 });
    const error = await post(chat, thread, { text: "Later" }).catch((caught) => caught);
    expect(error.fault).toBe("busy");
    expect(error.retryAfterMs).toBeGreaterThanOrEqual(20_000);
    expect(shown()).toMatchObject([{ text: "Soon" }]);
  });
});
