import { describe, expect, test } from "vitest";
import { lateMentionIn } from "../../../src/threads/intake/late-mention.ts";
import { PLATFORMS, serveOn } from "./whole-message.ts";

describe.each(PLATFORMS)("a mention that an edit adds on %s", (name) => {
  test("starts one run, through redelivery, further edits and a restart", async () => {
    const t = await serveOn(name);
    const said = await t.chat.say(t.channel, t.ann, "write a haiku");
    t.chat.onEvent(() => [0, 0, 30]);
    await t.chat.edit(said, `${t.bot} write a haiku`);
    await t.finished(said.thread);
    expect(t.asked()).toContain("write a haiku");
    await t.restart();
    await t.chat.edit(said, "write a poem");
    await t.chat.edit(said, `${t.bot} write a sonnet`);
    await t.until(async () => (await t.state(said.thread)).messages[0].text).toBe("write a sonnet");
    expect(t.model.requests).toHaveLength(1);
  });

  test("is found after a time in which Troupe was down", async () => {
    const t = await serveOn(name);
    await t.drained();
    const said = await t.chat.say(t.channel, t.ann, "write a haiku");
    t.chat.onEvent(() => []);
    await t.restart(() => t.chat.edit(said, `${t.bot} write a haiku`));
    await t.finished(said.thread);
  });

  test("calls the team into a thread, with what came before", async () => {
    const t = await serveOn(name);
    const { thread } = await t.chat.startThread(t.channel, t.ann, "The shop opens on Monday");
    await t.chat.edit(await t.chat.say(thread, t.ann, "announce it"), `${t.bot} announce it`);
    await t.finished(thread);
    expect(t.asked()).toContain("opens on Monday");
  });

  test("starts a follow-up once, and is erased whole", async () => {
    const t = await serveOn(name);
    const { thread } = await t.chat.say(t.channel, t.ann, `${t.bot} write a haiku`);
    await t.finished(thread);
    await t.chat.say(thread, t.ann, "thanks");
    const said = await t.chat.say(thread, t.ann, "add a verse on walruses");
    await t.chat.edit(said, `${t.bot} add a verse on walruses`);
    await t.finished(thread, 2);
    expect((await t.state(thread)).messages.filter(({ id }) => id === said.id)).toHaveLength(1);
    await t.chat.edit(said, `${t.bot} add two verses on walruses`);
    await t.chat.delete(said);
    await t.until(async () => JSON.stringify(await t.log(thread))).not.toContain("walruses");
    expect((await t.state(thread)).runs).toHaveLength(2);
  });

  test("runs no command, is refused once, and is nothing from a stranger or an app", async () => {
    const settings = ({ ann }) => ({ access: { [name]: { users: [ann.id] } } });
    const t = await serveOn(name, { settings });
    const edited = async (said, text) => {
      await t.chat.edit(said, `${t.bot} ${text}`);
      return said.thread;
    };
    const ignored = [
      await edited(await t.chat.say(t.channel, t.ann, "x"), "help"),
      await edited(await t.chat.say(t.channel, t.ann, "x"), "aside write a haiku"),
      await edited(await t.chat.say(t.channel, t.eve, "x"), "write a haiku"),
      await edited(await t.chat.addApp("CI").post(t.channel, { text: "x" }), "write a haiku"),
    ];
    const refused = await edited(await t.chat.say(t.channel, t.ann, "x"), "team=none go");
    await t.drained(refused);
    for (const thread of ignored) expect(await t.log(thread)).toEqual([]);
    expect((await t.log(refused)).filter(({ text }) => /none/.test(text))).toHaveLength(1);
  });
});

test("an edit calls the team in for an hour after the message was posted", () => {
  const after = (editedAt) => lateMentionIn({ message: { text: "<@bot> go", at: 0, editedAt } });
  expect(after(3_600_000)).toBeDefined();
  expect(after(3_600_001)).toBeUndefined();
});
