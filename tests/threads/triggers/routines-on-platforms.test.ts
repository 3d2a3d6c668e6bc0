/** Routines through the real adapters. routines.test.ts has their rules. */
import { afterEach, describe, expect, test, vi } from "vitest";
import { PERMISSIONS } from "../../servers/discord/world.ts";
import type { App } from "../../servers/platform.ts";
import { call, openWorkplace, REAL } from "../history/workplace.ts";

const HOUR = 3_600_000;
const realNow = Date.now;
const PATIENCE = { timeout: 30_000 };

afterEach(() => vi.restoreAllMocks());

async function open(platform, prepare = undefined) {
  let offset = 0;
  vi.spyOn(Date, "now").mockImplementation(() => realNow() + offset);
  const w = await openWorkplace(platform, prepare);
  const { server, channel, ann } = w;
  const find = (place, words) => server.messages(place).find(({ text }) => text.includes(words));
  async function sees(place, words) {
    await expect.poll(() => find(place, words), PATIENCE).toBeDefined();
    return find(place, words);
  }
  return {
    ...w,
    sees,
    runs: () => w.store.threads(platform, { only: "withRun" }),
    pass(ms) {
      offset += ms;
    },
    async make(text, place = channel) {
      const { thread } = await server.say(place, ann, `${server.mention()} routine: ${text}`);
      const proposal = await sees(thread, "as I understand it");
      await server.click(proposal, "Approve", ann);
      await sees(thread, "is on");
      return proposal.text;
    },
  };
}

describe.each(REAL)("on %s", (platform) => {
  test("a digest opens one post, and cites the channel's messages in its thread", async () => {
    const w = await open(platform);
    const incident = await w.server.say(w.channel, w.ben, "Checkout was down for 12 minutes.");
    await w.make("hourly, sum up the incidents");
    w.lines.push(call("read_history"), ({ messages }) => {
      return `See [the outage](${/https:\/\/[^\s)>]+/.exec(messages.at(-1).text)[0]}).`;
    });
    w.pass(HOUR);
    const opening = await w.sees(w.channel, "⏰");
    await expect.poll(w.runs, PATIENCE).toHaveLength(1);
    const [{ address }] = await w.runs();
    expect(opening.id).toContain(address.thread);
    await w.finished(address);
    expect((await w.sees(address, "the outage")).text).toContain(await w.link(incident));
    const posts = [...w.server.messages(w.channel), ...w.server.messages(address)];
    expect(posts.filter(({ via }) => via !== "person").flatMap((each) => each.notified)).toEqual(
      [],
    );
    expect(w.server.messages(w.channel).filter(({ text }) => text.includes("⏰"))).toHaveLength(1);

    await w.server.say(address, w.ben, `${w.server.mention()} add yesterday's`);
    await w.finished(address, 2);
  });

  test.each([false, true])("an app is found by its name (webhook: %s)", async (webhook) => {
    const w = await open(platform);
    const sentry = w.server.addApp("Sentry", { webhook });
    await sentry.post(w.channel, { card: { title: "An old alert" } });
    expect(await w.make("when Sentry posts here, find the cause")).toContain(sentry.ids[0]);
    await w.server.addApp("Sentry").post(w.channel, { text: "From another app of that name" });
    const card = { title: "KeyError in cart.py", fields: { Seen: "3 times" } };
    const alert = await sentry.post(w.channel, { card });
    await w.finished(alert.thread);
    await w.sees(alert.thread, "Done");
    expect(JSON.stringify(w.model.requests)).toContain("KeyError in cart.py");

    const again = await sentry.post(w.channel, { card: { ...card, fields: { Seen: "9 times" } } });
    const link = await w.chat.linkTo(alert.thread);
    expect((await w.sees(again.thread, "repeats")).text).toContain(link);
    expect(await w.runs()).toHaveLength(1);
    expect(w.model.requests).toHaveLength(1);
  });

  test("500 alerts at once cost no more than the day's runs", async () => {
    let monitor: App;
    const w = await open(platform, (server, { channel }) => {
      monitor = server.addApp("Monitor");
      const triage = { channel, from: monitor.ids.slice(0, 1), task: "find the cause", perDay: 3 };
      return { routines: { triage } };
    });
    for (let n = 0; n < 500; n++) await monitor.post(w.channel, { text: `Host web-${n} is down` });
    await w.ask("one more thing");
    await expect.poll(w.runs, PATIENCE).toHaveLength(4);
    for (const { address } of await w.runs()) await w.finished(address);
    expect(w.model.requests).toHaveLength(4);
    expect(w.server.writes.length).toBeLessThan(50);
  });

  test("it pauses when its creator can no longer see the channel, and a button turns it on", async () => {
    const w = await open(platform);
    const { server, channel, ann, ben } = w;
    const monitor = server.addApp("Monitor");
    await w.make("when Monitor posts here, find the cause");
    const deny = String(PERMISSIONS.ViewChannel);
    if (platform === "slack") server.setMembers(channel, [ben], "private");
    else
      server.world.channel(channel.channel).overwrites = [
        { id: ann.id, type: 1, allow: "0", deny },
      ];
    await monitor.post(channel, { text: "The disk is full" });
    const paused = await w.sees(channel, "is paused");
    expect(w.model.requests).toEqual([]);

    await server.click(paused, "Turn on", ann);
    await expect.poll(() => JSON.stringify(server.privateReplies(ann))).toContain("is on again");
  });

  test("a schedule works in a direct message", async () => {
    const w = await open(platform);
    await w.make("hourly, remind me to stretch", w.server.directMessage(w.ann));
    w.pass(HOUR);
    await expect.poll(w.runs, PATIENCE).toHaveLength(1);
    const [{ address }] = await w.runs();
    await w.finished(address);
    await w.sees(address, "Done");
  });
});

test("on Slack, a time is in its author's zone", async () => {
  const w = await open("slack", () => ({ access: {} }));
  const text = `${w.server.mention()} routine: every day at 9:00, sum up`;
  const { thread } = await w.server.say(
    w.channel,
    w.server.addUser("Kei", { zone: "Asia/Tokyo" }),
    text,
  );
  await w.sees(thread, "Asia/Tokyo");
});

test("in a Discord forum, where I can open no post, a schedule is refused", async () => {
  const w = await open("discord");
  const text = `${w.server.mention()} routine: hourly, sum up`;
  const { thread } = await w.server.postInForum(w.server.addForum(), w.ann, "Ideas", text);
  await w.sees(thread, "forum");
});
