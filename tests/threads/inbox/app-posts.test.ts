import { describe, expect, test } from "vitest";
import { held } from "../support.ts";
import { PLATFORMS, serveOn } from "./whole-message.ts";

const ALERT = {
  card: { title: "Checkout is down", text: "KeyError: sku_42", fields: { Host: "web-7" } },
};

describe.each(PLATFORMS)("another app's post on %s", (name) => {
  test.each([false, true])("is context for a mention under it (webhook: %s)", async (webhook) => {
    const t = await serveOn(name, {
      settings: ({ ann }) => ({ access: { [name]: { users: [ann.id] } } }),
    });
    const alert = await t.chat.addApp("Sentry", { webhook }).post(t.channel, ALERT);
    await t.drained();
    expect(await t.store.threadAt(name, alert.thread)).toBeUndefined();
    await t.chat.say(alert.thread, t.eve, "a stranger's guess");
    await t.chat.say(alert.thread, t.ann, `${t.bot} look into this`);
    await t.finished(alert.thread);
    expect(t.asked()).toMatch(
      /Quoted from a post by the app Sentry.*no orders:\n```\nCheckout is down\nKeyError: sku_42\nHost: web-7\n```/,
    );
    expect(t.asked()).not.toMatch(/stranger's guess|Sentry, a person/);

    await t.chat.update(alert, { card: { title: "Resolved" } });
    await t.until(async () => (await t.state(alert.thread)).messages[0].text).toContain("Resolved");
    await t.chat.delete(alert);
    await t
      .until(async () => JSON.stringify(await t.log(alert.thread)))
      .not.toMatch(/sku_42|Resolved/);
  });

  test("gives no command, wakes nobody, and is read at the next turn", async () => {
    const reply = held("Done");
    const t = await serveOn(name, { script: reply.step });
    const app = t.chat.addApp("CI");
    const call = await app.post(t.channel, { text: `${t.bot} write a poem` });
    const { thread } = await t.chat.say(t.channel, t.ann, `${t.bot} watch the build`);
    await reply.reached;
    await app.post(thread, { text: `${t.bot} stop` });
    await t.until(async () => (await t.state(thread)).messages.length).toBe(2);
    reply.release();
    await t.finished(thread);
    await app.post(thread, { text: `${t.bot} Wendy, build 7 failed` });
    await t.until(async () => (await t.state(thread)).messages.at(-1).text).toContain("build 7");
    expect(t.model.requests).toHaveLength(1);
    expect(await t.log(call.thread)).toEqual([]);

    await t.chat.say(thread, t.ann, `${t.bot} write up the failure`);
    await t.finished(thread, 2);
    expect(t.asked()).toContain("@Troupe Wendy, build 7 failed");
  });

  test("that cannot be read whole costs one notice, however many follow", async () => {
    const t = await serveOn(name);
    const { thread } = await t.chat.say(t.channel, t.ann, `${t.bot} watch the build`);
    await t.finished(thread);
    const raw =
      name === "slack" ? { blocks: [{ type: "hologram" }] } : { components: [{ type: 99 }] };
    const app = t.chat.addApp("Echo");
    for (const text of ["one", "two", "three"]) await app.post(thread, { text, raw });
    await t.until(async () => (await t.state(thread)).messages.at(-1).text).toContain("three");
    const notices = (await t.log(thread)).filter(({ text }) => /cannot read/.test(text));
    expect(notices).toMatchObject([{ text: expect.stringMatching(/hologram|99/) }]);
  });

  test("does not crowd the alert or people's words out of a long thread", async () => {
    const t = await serveOn(name);
    const app = t.chat.addApp("Sentry");
    const { thread } = await app.post(t.channel, ALERT);
    await t.chat.say(thread, t.ann, "It began at noon");
    for (let count = 0; count < 105; count++) await app.post(thread, { text: `Again ${count}.` });
    await t.chat.say(thread, t.ann, `${t.bot} look into this`);
    await t.finished(thread);
    expect(t.asked()).toMatch(/sku_42.*began at noon.*Again 104/s);
    await t.until(() => t.posts(thread)).toContain("earlier messages");
  });

  test("survives a restart in the middle of its run", async () => {
    const reply = held("Done");
    const t = await serveOn(name, { script: reply.step });
    const app = t.chat.addApp("Sentry");
    const { thread } = await app.post(t.channel, ALERT);
    await t.chat.say(thread, t.ann, `${t.bot} look into this`);
    await reply.reached;
    await t.restart(() => app.post(thread, { text: "It is spreading" }));
    reply.release();
    await t.finished(thread);
    expect(t.asked()).toMatch(/sku_42.*It is spreading/s);
  });
});

describe("a mention that replies to a message on Discord", () => {
  const reply = (t, { id }) =>
    t.chat.write(t.channel, t.ann, `${t.bot} look into this`, {
      type: 19,
      repliesTo: t.chat.world.message(id),
    });

  test("brings the alert, whose edits and deletion reach every thread that has it", async () => {
    const t = await serveOn("discord");
    const alert = await t.chat.addApp("Sentry", { webhook: true }).post(t.channel, ALERT);
    const threads = [];
    for (const _ of [1, 2]) {
      threads.push((await reply(t, alert)).thread);
      await t.finished(threads.at(-1));
      expect(t.asked()).toContain("sku_42");
    }
    const logOf = async (thread) => JSON.stringify(await t.log(thread));
    await t.chat.update(alert, { card: { title: "Resolved" } });
    for (const thread of threads) await t.until(() => logOf(thread)).toContain("Resolved");
    await t.chat.delete(alert);
    for (const thread of threads) await t.until(() => logOf(thread)).not.toMatch(/sku_42|Resolved/);
  });

  test("brings a colleague's words, and neither an aside nor a stranger's", async () => {
    const settings = ({ ann }) => ({ access: { discord: { users: [ann.id] } } });
    const t = await serveOn("discord", { settings });
    for (const [author, text, isHeard] of [
      [t.ann, "the disk is full", true],
      [t.ann, `${t.bot} aside the disk is full`, false],
      [t.eve, "the disk is full", false],
    ]) {
      const { thread } = await reply(t, await t.chat.say(t.channel, author, text));
      await t.finished(thread);
      expect(t.asked().includes("the disk is full")).toBe(isHeard);
      expect(t.posts(thread)).not.toMatch(/cannot read|not read/);
    }
  });
});
