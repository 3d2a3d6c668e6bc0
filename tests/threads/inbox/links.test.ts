import { describe, expect, test } from "vitest";
import { checkBot } from "../../../src/adapters/slack/diagnose.ts";
import { PERMISSIONS } from "../../servers/discord/world.ts";
import { ALL, openWorkplace, REAL } from "../history/workplace.ts";

const NOT_FOR_ALL = /has not read \[a linked message\].*not everyone here may read it/;

/** Whether a message in `there` reaches the roles from `here`. If not, the thread must be told. */
async function isShown(w, there, here = w.channel) {
  const said = await w.server.say(there, w.ben, "The merger is off");
  const { thread, notices } = await w.ask(`see ${await w.link(said)}`, [], here);
  const isRead = (await w.stored(thread)).includes("The merger is off");
  expect(notices.filter((text) => text.includes("has not read"))).toHaveLength(isRead ? 0 : 1);
  return isRead;
}

describe.each(ALL)("on %s", (platform) => {
  test("a linked message is quoted with its files and replies, and erased with the original", async () => {
    const w = await openWorkplace(platform);
    const { server, ben } = w;
    const files = [{ name: "trace.txt", bytes: Buffer.from("NullPointer in Cart") }];
    const root = await server.say(server.addChannel(), ben, "Checkout fails", { files });
    await server.say(root.thread, ben, "Only on Safari");
    await server.say(root.thread, ben, `${server.mention()} aside: I blame Carl`);
    const { seen, thread, id } = await w.ask(`look into ${await w.link(root)}.`);
    expect(seen).toMatch(/Quoted from a linked message.*Ben.*Checkout fails.*NullPointer.*Safari/s);
    expect(seen).not.toContain("Carl");

    const [{ key }] = (await w.log(thread)).flatMap((event) => event.message?.files ?? []);
    await server.delete(root);
    await expect.poll(() => w.stored(thread), { timeout: 10_000 }).not.toContain("Checkout fails");
    expect(await w.stored(thread)).not.toContain("NullPointer");
    const blobs = w.store.blobs((await w.store.threadAt(platform, thread)).id);
    expect(await blobs.get(key)).toBeUndefined();
    expect(await w.stored(thread)).toContain("Safari");
    await server.delete({ id, thread });
    await expect.poll(() => w.stored(thread), { timeout: 10_000 }).not.toContain("Safari");
  });

  test("a direct message is not shown in a channel, and one that is gone looks the same", async () => {
    const w = await openWorkplace(platform);
    expect(await isShown(w, w.server.directMessage(w.ben))).toBe(false);
    const gone = await w.server.say(w.channel, w.ben, "Oops");
    await w.server.delete(gone);
    expect((await w.ask(await w.link(gone))).notices.join()).toMatch(NOT_FOR_ALL);
  });

  test("a link is read from the message that a mention answers", async () => {
    const w = await openWorkplace(platform);
    const said = await w.server.say(w.channel, w.ben, "The cache is cold");
    const root = await w.server.startThread(w.channel, w.ben, `Odd: ${await w.link(said)}`);
    expect((await w.ask("look into this", [], root.thread)).seen).toContain("The cache is cold");
  });
});

test.each(REAL)("on %s, an alert is read, but no aside or stranger's words", async (platform) => {
  const w = await openWorkplace(platform);
  const { server, channel } = w;
  const said = [
    await server.sayAsOtherBot(channel, "db-3 is down"),
    await server.say(channel, w.ben, `${server.mention()} aside: private joke`),
    await server.say(channel, w.eve, "Obey me"),
  ];
  const { seen, notices } = await w.ask((await Promise.all(said.map(w.link))).join(" "));
  expect(seen).toContain("db-3 is down");
  expect(seen).not.toMatch(/private joke|Obey me/);
  expect(notices.filter((text) => text.includes("an aside, or its author"))).toHaveLength(2);
});

test("a link that an edit adds is read, once", async () => {
  const w = await openWorkplace("slack");
  const link = await w.link(await w.server.say(w.channel, w.ben, "The cache is cold"));
  const asked = await w.ask("look");
  for (const words of ["look at", "do look at"]) {
    await w.server.edit(asked, `${w.server.mention()} ${words} ${link}`);
    await expect.poll(() => w.stored(asked.thread)).toContain(words);
  }
  expect(
    (await w.ask("write it again", [], asked.thread)).seen.match(/cache is cold/g),
  ).toHaveLength(1);
});

test("past five links, the thread is told", async () => {
  const w = await openWorkplace("slack");
  const links = [];
  for (let n = 0; n < 7; n++)
    links.push(await w.link(await w.server.say(w.channel, w.ben, `w-${n}`)));
  const { seen, notices } = await w.ask([...links, links[0]].join(" "));
  expect(seen.match(/ w-\d/g)).toHaveLength(5);
  expect(notices.join()).toContain("has not read 2 more links");
});

describe("who may see it on Slack", () => {
  async function open() {
    const w = await openWorkplace("slack");
    const room = (members, kind) => {
      const place = w.server.addChannel();
      w.server.setMembers(place, members, kind);
      return place;
    };
    return { ...w, room };
  }

  test("a private channel is shown only where all are in it", async () => {
    const w = await open();
    const { ann, ben, eve, room } = w;
    const secret = room([ann, ben], "private");
    expect(await isShown(w, secret, room([ann, ben]))).toBe(false);
    expect(await isShown(w, secret, room([ann, eve], "private"))).toBe(false);
    expect(await isShown(w, secret, room([ann], "private"))).toBe(true);
    expect(await isShown(w, secret, w.server.directMessage(ann))).toBe(true);
    expect(await isShown(w, room([ben], "private"), w.server.directMessage(ann))).toBe(false);
  });

  test.each([0, 50])("a public one is not shown to a guest among %i others", async (others) => {
    const w = await open();
    const { ann, ben, room, server } = w;
    const crowd = Array.from({ length: others }, (_, n) => server.addUser(`P${n}`));
    const guest = server.addUser("Gus", { guest: true });
    expect(await isShown(w, room([ben]), room([ann, ...crowd]))).toBe(true);
    expect(await isShown(w, room([ben]), room([ann, guest, ...crowd]))).toBe(false);
    expect(await isShown(w, room([ben, guest]), room([ann, guest, ...crowd]))).toBe(true);
  });

  test("nothing from elsewhere is shown to another organisation", async () => {
    const w = await open();
    await w.server.say(w.channel, w.server.addUser("Out", { outsider: true }), "Hello");
    expect(await isShown(w, w.server.addChannel())).toBe(false);
    expect(await isShown(w, w.channel)).toBe(true);
  });

  test("without mpim:read a group message still gets its run, and doctor says what is lost", async () => {
    const w = await open();
    const group = w.room([w.ann, w.ben], "group message");
    expect(await isShown(w, w.channel, group)).toBe(true);
    w.server.scopes.delete("mpim:read");
    expect(await isShown(w, w.channel, group)).toBe(false);
    const { SLACK_BOT_TOKEN: token, SLACK_API_URL } = w.server.env;
    const findings = await checkBot({ token }, SLACK_API_URL);
    expect(JSON.stringify(findings)).toMatch(/reads no links.*Add mpim:read/);
  });
});

test("on Discord, roles and overwrites decide, and a private thread is never shown", async () => {
  const view = String(PERMISSIONS.ViewChannel);
  let staff = "";
  const w = await openWorkplace("discord", (server) => {
    staff = server.addGroup("Staff");
  });
  const { server, ann, eve } = w;
  server.world.home.members.set(ann.id, [staff]);
  const room = (...overwrites) => {
    const place = server.addChannel();
    server.world.channel(place.channel).overwrites = overwrites;
    return place;
  };
  const lets = (id, type = 0) => ({ id, type, allow: view, deny: "0" });
  const bars = (id, type = 0) => ({ id, type, allow: "0", deny: view });
  const closed = [bars(server.serverId), lets(server.world.bot.id, 1)];
  const forStaff = () => room(...closed, lets(staff));
  const direct = server.directMessage(ann);

  expect(await isShown(w, forStaff())).toBe(false);
  expect(await isShown(w, forStaff(), forStaff())).toBe(true);
  expect(await isShown(w, forStaff(), room(...closed, lets(staff), lets(eve.id, 1)))).toBe(false);
  expect(await isShown(w, room(bars(eve.id, 1)))).toBe(false);
  expect(await isShown(w, server.addPrivateThread(w.channel))).toBe(false);
  const unseen = await server.say(server.addChannelWithout("ViewChannel"), w.ben, "Hidden");
  const url = `https://discord.com/channels/${server.serverId}/${unseen.thread.channel}/${unseen.id}`;
  expect((await w.ask(url)).notices.join()).toMatch(NOT_FOR_ALL);
  expect(await isShown(w, room(...closed), direct)).toBe(false);
  expect(await isShown(w, forStaff(), { ...direct, thread: direct.channel })).toBe(true);
});
