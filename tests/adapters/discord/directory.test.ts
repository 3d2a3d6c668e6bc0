import { describe, expect, test } from "vitest";
import { setUp, skipTime } from "./harness.ts";

const MEMBER = "/members/";

describe.each(["connect", "connectToWrite"])("after %s", (mode) => {
  test("owners and holders of Administrator are admins, in their own server only", async () => {
    const { discord, ann, ...context } = await setUp();
    const admin = discord.addUser("Ada", { admin: true });
    const other = discord.addServer("Other", [ann, admin]);
    const { directory } = await context[mode]();
    const isAdmin = (server) =>
      Promise.all([ann, admin].map(({ id }) => directory.isAdmin(id, server)));
    expect(await isAdmin(discord.serverId)).toEqual([false, true]);
    expect(await isAdmin(other.id)).toEqual([true, false]);
    expect(await isAdmin(undefined)).toEqual([false, false]);
  });

  test("a person's servers are found among those asked about, or else the owner's", async () => {
    const { discord, ann, ...context } = await setUp();
    const [shared, foreign] = [discord.addServer("Shared", [ann]), discord.addServer("Foreign")];
    const { directory } = await context[mode]();
    expect(await directory.serversOf(ann.id, [])).toEqual([discord.serverId]);
    expect(await directory.serversOf(ann.id, [shared.id, foreign.id, "5"])).toEqual([shared.id]);
  });
});

test("roles come with events and with what is read back, and answers last a minute", async () => {
  const { discord, connect, connectToWrite, arrived, newThread, requestsTo } = await setUp();
  const group = discord.addGroup("Developers");
  const dev = discord.addUser("Dev", { groups: [group] });
  const thread = await newThread();
  await connect();
  await discord.say(thread, dev, "one");
  const last = await discord.say(thread, dev, "two");
  await discord.command(thread, dev, "status");
  const origin = { server: discord.serverId, groups: [group] };
  expect((await arrived(3)).map((event) => event.origin)).toEqual([origin, origin, origin]);
  expect(requestsTo(MEMBER)).toBe(0);

  const worker = await connectToWrite();
  const plain = { ...origin, groups: [] };
  const origins = (messages) => messages.map((message) => message.origin);
  expect(origins(await worker.history(thread, last.id, 9))).toEqual([plain, origin]);
  expect(origins(await worker.archive.thread(thread, 0))).toEqual([plain, origin, origin]);
  discord.world.home.members.set(dev.id, []);
  const isDeveloper = () => worker.directory.isInAny(dev.id, ["1", group], discord.serverId);
  expect(await isDeveloper()).toBe(true);
  skipTime(61_000);
  expect(await isDeveloper()).toBe(false);
});

test("strangers cannot make the bot spend requests", async () => {
  const { discord, ann, connect, requestsTo, logs } = await setUp();
  for (let count = 0; count < 24; count++) discord.addServer(`Server ${count}`);
  const { directory } = await connect();
  const stranger = () => discord.addUser("Eve", { outsider: true }).id;
  const eve = stranger();
  const answers = await Promise.all([1, 2, 3].map(() => directory.serversOf(eve, [])));
  expect([...answers, await directory.serversOf(eve, [])]).toEqual([[], [], [], []]);
  expect(requestsTo(MEMBER)).toBe(20);
  for (let count = 0; count < 15; count++) await directory.serversOf(stranger(), []);
  expect(requestsTo(MEMBER)).toBe(200);
  expect(logs.join()).toMatch(/only 20 Discord servers.*Many strangers/);
  skipTime(61_000);
  expect(await directory.serversOf(ann.id, [discord.serverId])).toEqual([discord.serverId]);
});
