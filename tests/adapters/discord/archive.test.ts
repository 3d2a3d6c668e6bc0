import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { timeOf } from "../../servers/discord/world.ts";
import { wholeChannel } from "../whole-channel.ts";
import { fault, setUp } from "./harness.ts";

const texts = (messages) => messages.map(({ text }) => text);

/** A time that is after all that has been written, and not after what will be. */
async function now() {
  await sleep(3);
  return Date.now();
}

test("a thread is read as its events told it, across pages and with its starter", async () => {
  const { discord, ann, connect, connectToWrite, arrived, newThread } = await setUp();
  await connect();
  const thread = await newThread();
  const replies = [];
  for (let count = 0; count < 205; count++) {
    replies.push(await discord.say(thread, ann, `<@&${discord.world.bot.roleId}> ${count}`));
  }
  await discord.sayAsOtherBot(thread, "An alert");
  const heard = [...(await arrived(207))];
  // Only an event has an app's roles, which admit it to nothing.
  delete heard.at(-1).origin.groups;
  const { archive } = await connectToWrite();
  expect(await archive.thread(thread, 0)).toEqual(heard);

  await discord.delete(replies[204]);
  await discord.edit(replies[203], "edited");
  const { at } = (await arrived(209)).at(-1);
  const late = await archive.thread(thread, timeOf(replies[203].id));
  expect([late[0], late.at(-2)]).toMatchObject([{ text: "A task" }, { editedAt: at }]);
});

test("forum posts and direct conversations are read too", async () => {
  const { discord, ann, connectToWrite } = await setUp();
  const forum = discord.addForum();
  const post = await discord.postInForum(forum, ann, "Crash", "It broke");
  await discord.say(post.thread, ann, "Again");
  const dm = await discord.say(discord.directMessage(ann), ann, "Psst");
  const { archive } = await connectToWrite();
  const inPost = ["It broke\n\nPost title: Crash", "Again"];
  expect(texts(await archive.thread(post.thread, 0))).toEqual(inPost);
  expect(texts(await wholeChannel(archive, forum.channel, 0))).toEqual(inPost);
  const direct = [{ text: "Psst", direct: true, address: dm.thread }];
  expect(await archive.thread(dm.thread, timeOf(dm.id))).toMatchObject(direct);
  expect(await wholeChannel(archive, dm.thread.channel, 0)).toMatchObject(direct);
});

test("a thread that may not be read is not taken for an emptied one", async () => {
  const { discord, ann, connectToWrite } = await setUp();
  const forum = discord.addForum();
  const post = await discord.postInForum(forum, ann, "Crash", "It broke");
  const { archive } = await connectToWrite();
  expect(await wholeChannel(archive, forum.channel, 0)).toHaveLength(1);
  discord.deny(forum, "ReadMessageHistory");
  const refusal = fault("gone", /Read Message History/);
  await expect(archive.thread(post.thread, 0)).rejects.toMatchObject(refusal);
  await expect(wholeChannel(archive, forum.channel, 0)).rejects.toMatchObject(refusal);
  discord.deny(forum);
  await discord.delete(post);
  expect(await archive.thread(post.thread, 0)).toEqual([]);
  await discord.deleteThread(post.thread);
  await expect(archive.thread(post.thread, 0)).rejects.toMatchObject(fault("gone", /deleted/));
});

test("a channel gives what was written since, in its active and archived threads too", async () => {
  const { discord, channel, ann, connect, newThread, requestsTo } = await setUp();
  const [active, archived] = [await newThread(), await newThread()];
  await newThread();
  const elsewhere = await newThread(discord.addChannel());
  await discord.say(active, ann, "old");
  const since = await now();
  await discord.say(archived, ann, "one");
  await discord.say(channel, ann, "two");
  await discord.say(elsewhere, ann, "not here");
  await discord.say(active, ann, "three");
  for (let count = 0; count < 110; count++) await discord.sayAsOtherBot(channel, "noise");
  await discord.archive(archived);
  const { archive } = await connect();
  expect(await wholeChannel(archive, channel.channel, since)).toMatchObject([
    { text: "one", address: archived, topLevel: false },
    { text: "two", topLevel: true },
    { text: "three", address: active },
    ...Array(110).fill({ app: {}, topLevel: true }),
  ]);
  // Two pages of the channel, and none of the thread that was quiet.
  expect(requestsTo("GET /channels/{channel_id}/messages")).toBe(4);
});
