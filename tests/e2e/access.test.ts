/** One process serves a company's Slack and a public Discord. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { stdioTracker } from "../servers/mcp/index.ts";
import type { RealPlatformServer, User } from "../servers/platform.ts";
import { startSlack } from "../servers/slack/index.ts";
import { makeFolder, removeFolder, type Serve, startServe } from "../support/serve.ts";
import { Conversation, plain } from "./conversation.ts";
import { type ScriptedModel, startScriptedModel } from "./script.ts";
import { teamFiles } from "./teams.ts";

const TRACKING = `name: tracking
supervisor: sop
roles: [{ name: Alice, watch: [UserRequirement], actions: [{ name: Draft, tools: ["mcp:tracker"] }] }]`;

let slack: RealPlatformServer;
let discord: Awaited<ReturnType<typeof startDiscord>>;
let model: ScriptedModel;
let serve: Serve;
let folder: string;
let employee: User;
let ben: User;

beforeAll(async () => {
  [slack, discord, model] = await Promise.all([startSlack(), startDiscord(), startScriptedModel()]);
  const staff = slack.addGroup("staff");
  employee = slack.addUser("Ana", { groups: [staff] });
  ben = slack.addUser("Ben", { groups: [staff] });
  const files = teamFiles();
  folder = makeFolder();
  const tracker = stdioTracker({ file: join(folder, "tracker.log") });
  files["tracking.yaml"] = TRACKING;
  files["payroll.yaml"] = TRACKING.replace("tracking", "payroll");
  files["troupe.yaml"] =
    `${files["troupe.yaml"].replace("teams: [", "teams: [./tracking.yaml, ./payroll.yaml, ")}
access:
  slack: { groups: [${staff}], steer: owners }
  discord: { teams: [pair, seat, tracking] }
mcp:
  tracker: ${JSON.stringify(tracker.settings)}
`;
  serve = await startServe({ servers: [slack, discord, model], files, cwd: folder });
});

afterAll(async () => {
  await serve?.close();
  removeFolder(folder);
  await Promise.all([slack?.close(), discord?.close(), model?.close()]);
});

function talk(chat: RealPlatformServer): Conversation {
  const user = chat === slack ? employee : chat.addUser("Ana");
  return Object.assign(new Conversation(chat, model.cast()), { user });
}

function privateReply(t: Conversation, user: User, nth = 1) {
  return t.until(() => t.chat.privateReplies(user)[nth - 1]?.text, "a private reply");
}

function seenByRoles(t: Conversation): string {
  return t.part
    .requests()
    .map(({ text }) => text)
    .join("\n");
}

test("on Slack, outsiders and the unlisted are told privately, and no role reads them", async () => {
  const t = talk(slack);
  const outsider = slack.addUser("Olga", { outsider: true });
  const unlisted = slack.addUser("Uri");
  const admin = slack.addUser("Ada", { admin: true });
  t.thread = (await slack.startThread(t.channel, outsider, "PLANTED history")).thread;
  await t.say("from the admin", { by: admin });
  await t.start("team=seat");
  await t.sees("Is it ready?");
  for (const by of [outsider, unlisted]) {
    await t.mention("PLANTED change", { by });
    expect(await privateReply(t, by)).toContain("do not have access");
    await t.press("Approve", by);
    expect(await privateReply(t, by, 2)).toContain("do not have access");
  }
  expect(await t.status()).toContain("Waiting for a review");
  await t.press("Approve", admin);
  await t.closing();
  expect(seenByRoles(t)).toContain("from the admin");
  expect(seenByRoles(t)).not.toContain("PLANTED");
  expect(t.matching("do not have access")).toEqual([]);
});

test("on Discord, a run is its starter's and the server's administrators'", async () => {
  const t = talk(discord);
  const bystander = discord.addUser("Ben");
  await t.start("team=seat");
  await t.sees("Is it ready?");
  await t.say("PLANTED remark", { by: bystander });
  await t.mention("finish", { by: bystander });
  await t.sees("Only the person who started this run");
  await t.press("Approve", bystander);
  expect(await privateReply(t, bystander)).toContain("Only the person who started this run");
  await t.mention("budget 40");
  await t.sees("only an admin");
  await t.mention("budget 40", { by: discord.addUser("Ada", { admin: true }) });
  await t.sees("set the cap to $40.00");
  await t.press("Approve");
  await t.closing();
  expect(seenByRoles(t)).not.toContain("PLANTED");
});

test("on Slack, a bystander is told of `invite`, and is heard after it", async () => {
  const t = talk(slack);
  await t.start("team=seat");
  await t.sees("Is it ready?");
  await t.say("Alice, PLANTED", { by: ben });
  expect(await privateReply(t, ben)).toContain("invite @Ben");
  await t.mention(`invite ${slack.mention(ben)}`);
  await t.sees("invited Ben");
  await t.say("The shop opens at nine", { by: ben });
  await t.mention("approve", { by: ben });
  await t.sees("As a guest");
  await t.press("Approve");
  await t.closing();
  expect(seenByRoles(t)).toContain("The shop opens at nine");
  expect(seenByRoles(t)).not.toContain("PLANTED");
});

test("a Discord DM serves a member, and not a stranger", async () => {
  const t = talk(discord);
  const stranger = discord.addUser("Sam", { outsider: true });
  const theirs = discord.directMessage(stranger);
  await discord.say(theirs, stranger, "PLANTED task");
  await t.sees("do not have access", 1, theirs);
  t.thread = discord.directMessage(t.user);
  await t.say(t.task);
  await t.closing();
  expect(t.posts(theirs)).toHaveLength(1);
});

test("a stranger's own Discord server is refused, and the log gives its id", async () => {
  const t = talk(discord);
  t.user = discord.addUser("Sam", { outsider: true });
  const server = discord.addServer("Den", [t.user]);
  t.thread = server.channel;
  await t.mention(`budget=100000 PLANTED ${t.task}`);
  await t.sees("access.discord.servers");
  expect(t.part.requests()).toEqual([]);
  await expect.poll(() => serve.output).toMatch(new RegExp(`"level":"warn".*${server.id}`));
});

test("what is remembered in a private Discord thread is not in its channel's memory", async () => {
  const t = talk(discord).asAdmin();
  t.thread = discord.addPrivateThread(t.channel);
  await t.mention("remember: the merger is on");
  await t.sees("Remembered");
  expect((await t.command("memory")).text).toContain("merger");
  expect((await t.command("memory", t.channel)).text).toContain("no standing instructions");
});

test("the company's teams and MCP servers stay on Slack", async () => {
  const [inside, outside] = [talk(slack), talk(discord)];
  expect(plain(await inside.command("teams"))).toContain("payroll");
  expect(plain(await outside.command("teams"))).not.toContain("payroll");
  await outside.mention(`team=payroll ${outside.task}`);
  await outside.sees("There is no team called");
  for (const t of [inside, outside]) await t.start("team=tracking");
  expect((await inside.request("Alice")).toolNames.join()).toContain("tracker");
  expect((await outside.request("Alice")).toolNames).toEqual([]);
  await outside.sees("may not use the MCP server");
});

test("nothing that the refused wrote is in the database or the log", async () => {
  await serve.stop();
  const data = join(folder, ".troupe");
  const files = readdirSync(data).filter((name) => name.startsWith("troupe.db"));
  const stored = files.map((name) => readFileSync(join(data, name), "latin1")).join();
  expect([stored.includes("from the admin"), stored.includes("PLANTED")]).toEqual([true, false]);
  expect(serve.output).not.toMatch(/PLANTED|"level":"(error|fatal)"/);
  expect([...slack.violations, ...discord.violations, ...model.violations]).toEqual([]);
});
