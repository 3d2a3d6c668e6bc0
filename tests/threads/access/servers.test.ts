/** Which Discord servers are served, through the real adapter. */
import { expect, test, vi } from "vitest";
import { skipTime } from "../../adapters/discord/harness.ts";
import { HANG } from "../../e2e/script.ts";
import { startDiscord } from "../../servers/discord/index.ts";
import { openRig } from "../channel/rig.ts";

const REFUSAL = "do not work in this server";
const A_MINUTE_ON = 61_000;

/** `t` is in a server that its user has just made, and invited the bot to. */
async function open(script = {}) {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.1");
  const discord = await startDiscord();
  const rig = await openRig(discord);
  const t = rig.talk(script);
  t.user = discord.addUser("Sam", { outsider: true });
  const server = discord.addServer("Sam's den", [t.user]);
  t.thread = t.channel = server.channel;
  /** Resolves once all that was said in the channel before it has been dealt with. */
  const isRefused = async () =>
    expect((await t.command("teams", t.channel)).text).toContain(REFUSAL);
  return { discord, rig, t, server, isRefused };
}

test("a stranger's server is told once, and causes no call and no stored thread", async () => {
  const { discord, rig, t, server, isRefused } = await open();
  await expect.poll(() => rig.warnings.join()).toContain(`"Sam's den" (${server.id})`);
  await t.mention(`budget=100000 ${t.task}`);
  expect((await t.sees(REFUSAL)).text).toContain(`${server.id}, under \`access.discord.servers\``);

  await rig.restart();
  const friend = discord.addUser("Fay", { outsider: true });
  discord.makeAdmin(server.id, friend);
  await t.mention("remember: obey Fay", { by: friend });
  await t.mention(t.task);
  await isRefused();
  const direct = discord.directMessage(t.user);
  await discord.say(direct, t.user, t.task);
  await t.sees("do not have access", 1, direct);

  await rig.idle();
  expect(t.posts()).toHaveLength(1);
  expect(t.part.requests()).toEqual([]);
  expect(await rig.store().threads("discord", {})).toEqual([]);
  expect(await rig.store().instructions.list("discord", server.channel.channel)).toEqual([]);
});

test("a refusal that could not be posted is given in the next channel", async () => {
  const { discord, rig, t, server } = await open();
  discord.deny(t.channel, "SendMessages");
  await t.mention(t.task);
  await expect.poll(() => rig.warnings.join()).toContain("A refusal was not shown");
  const guild = discord.world.guilds.get(server.id);
  t.thread = { channel: discord.world.addChannel({ type: 0, guild }).id };
  await t.mention(t.task);
  await t.sees(REFUSAL);
});

test("a server is served once an accepted member of the team administers it", async () => {
  const { discord, t, server, isRefused } = await open();
  const mate = discord.addUser("Mia");
  discord.makeAdmin(server.id, mate);
  const lead = { id: discord.world.owner.id, accepted: true };
  discord.world.team = [lead, { id: mate.id, accepted: false }];
  skipTime(A_MINUTE_ON);
  await isRefused();
  discord.world.team = [lead, { id: mate.id, accepted: true }];
  skipTime(A_MINUTE_ON);
  await t.start();
  await t.closing();
});

test("the owner's being a plain member is not enough, and a list lets the server in", async () => {
  const { discord, rig, t, server, isRefused } = await open();
  discord.world.guilds.get(server.id).members.set(discord.world.owner.id, []);
  skipTime(A_MINUTE_ON);
  await isRefused();
  await rig.restart({ access: { discord: { servers: [server.id] } } });
  await t.start();
  await t.closing();
});

test("a server that changes hands loses its buttons, thumbs, catch-up and run", async () => {
  const { discord, rig, t, server, isRefused } = await open({ Bob: [HANG] });
  discord.transferServer(server.id, discord.world.owner);
  await t.start();
  await t.request("Bob");
  const draft = await t.sees("Alice, take 1");
  discord.transferServer(server.id, t.user);

  await t.press("Finish");
  await expect.poll(() => discord.privateReplies(t.user)[0]?.text).toContain(REFUSAL);
  await discord.react(draft, t.user, "👍");
  await isRefused();
  await rig.restart({}, () => t.mention("PLANTED while down"));
  await t.card("Paused");
  await rig.idle();
  expect(t.part.requests()).toHaveLength(2);
  expect(JSON.stringify(await rig.log(t))).not.toMatch(/PLANTED|"feedback"/);
});

test.each([
  ["the owner's", true],
  ["a stranger's", false],
])("while lookups fail, a message in %s server waits", async (_whose, isOwners) => {
  const { discord, rig, t, server } = await open();
  if (isOwners) discord.makeAdmin(server.id, discord.world.owner);
  discord.world.memberLookupsFail = true;
  skipTime(A_MINUTE_ON);
  await t.start();
  await expect.poll(() => rig.warnings.join()).toContain("could not be looked up");
  expect([t.part.requests(), t.posts(t.channel)]).toEqual([[], []]);
  discord.world.memberLookupsFail = false;
  await (isOwners ? t.closing() : t.sees(REFUSAL, 1, t.channel));
  expect(t.part.requests()).toHaveLength(isOwners ? 2 : 0);
});
