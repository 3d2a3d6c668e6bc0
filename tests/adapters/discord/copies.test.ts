import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { draftText, isDraft } from "../../../src/adapters/discord/payload.ts";
import { PERMISSIONS, Refusal } from "../../servers/discord/world.ts";
import { alice, fault, post, setUp, upload } from "./harness.ts";

async function twoWorkers() {
  const context = await setUp();
  const { discord, connectToWrite, newThread } = context;
  const thread = await newThread();
  const bob = { name: "Bob", avatar: ":robot:", token: discord.addAccount("bob-bot") };
  const [one, other] = [await connectToWrite(), await connectToWrite()];
  const personas = { app: undefined, persona: alice, account: bob };
  const partOf = (text, fields) => one.split({ key: "k", text, persona: alice, ...fields })[0];
  const shown = () => discord.messages(thread);
  return { ...context, thread, one, other, personas, partOf, shown };
}

describe("copies", () => {
  test.each(["app", "persona", "account"])("another process removes the %s's", async (voice) => {
    const { thread, one, other, personas, partOf, shown } = await twoWorkers();
    const persona = personas[voice];
    const send = (key) => one.send(thread, partOf("Same", { key, persona }));
    const [earlier, first, second] = [await send("a"), await send("b"), await send("c")];
    // A nonce is not listed, so the key does not tell them apart.
    const copies = () => other.findCopies(thread, partOf("Same", { persona }), earlier);
    expect(await copies()).toEqual([first, second]);
    await other.remove(thread, second, persona);
    await other.remove(thread, second, persona);
    expect(shown().map(({ id }) => id)).toEqual([earlier, first]);
  });

  test("two processes that each made a webhook know each other's posts", async () => {
    const { discord, thread, one, other, partOf, shown, connectToWrite } = await twoWorkers();
    const part = partOf("Twice");
    const first = await one.send(thread, part);
    vi.spyOn(discord.world, "webhooksOf").mockReturnValueOnce([]);
    const second = await other.send(thread, part);
    expect(discord.world.webhooks.size).toBe(2);
    expect(await one.findCopies(thread, part, undefined)).toEqual([first, second]);
    await one.remove(thread, second, alice);
    const third = await (await connectToWrite()).send(thread, partOf("Later"));
    expect(shown().map(({ id }) => id)).toEqual([first, third]);
    expect(discord.world.message(third).webhook).toBe(discord.world.message(first).webhook);
  });

  test("a deleted webhook's post is found, and only a moderator's right removes it", async () => {
    const { discord, thread, one, other, partOf, shown } = await twoWorkers();
    const id = await one.send(thread, partOf("Old"));
    discord.deleteWebhooks(thread);
    expect(await other.findSent(thread, partOf("Old"), undefined)).toBe(id);
    const remove = () => other.remove(thread, id, alice);
    await expect(remove()).rejects.toMatchObject(fault("gone", /Manage Messages/));
    discord.world.home.botPermissions |= PERMISSIONS.ManageMessages;
    await remove();
    expect(shown()).toEqual([]);
    await expect(other.remove(thread, thread.thread, alice)).rejects.toMatchObject(
      fault("rejected", /not ours/),
    );
  });

  test("one that may not be deleted is blanked, and is then no copy", async () => {
    const { discord, thread, one, partOf, shown } = await twoWorkers();
    const part = partOf("", { files: [upload("a.txt", "a")] });
    const id = await one.send(thread, part);
    await discord.archive(thread);
    vi.spyOn(discord.world, "removeMessage").mockImplementation(() => {
      throw new Refusal(403, 50013, "Missing Permissions");
    });
    await one.remove(thread, id, alice);
    expect(shown()).toMatchObject([{ text: "-# Removed.", files: [] }]);
    expect(await one.findCopies(thread, part, undefined)).toEqual([]);
    expect(await one.findCopies(thread, partOf(shown()[0].text), undefined)).toEqual([]);
  });

  test("an answer at the top level is removed too", async () => {
    const { discord, channel, ann, one } = await twoWorkers();
    const { thread } = await discord.say(channel, ann, "help");
    const [id] = await post(one, thread, { text: "Help", inChannel: true });
    await one.remove(thread, id, undefined);
    expect(discord.messages(channel).at(-1).text).toBe("help");
  });

  test("an earlier conversation's post is not taken for the first of a new one", async () => {
    const { discord, ann, one, partOf } = await twoWorkers();
    const { thread } = await discord.say(discord.directMessage(ann), ann, "help");
    await one.send(thread, partOf("Help", { key: "old" }));
    await discord.say(thread, ann, "help");
    expect(await one.findSent(thread, partOf("Help"), undefined)).toBeUndefined();
    const id = await one.send(thread, partOf("Help"));
    expect(await one.findSent(thread, partOf("Help"), undefined)).toBe(id);
  });
});

describe("live replies", () => {
  const draftOf = (text, persona = alice) => ({ key: "k", text, persona });

  test.each(["persona", "account"])("the %s's grows, and becomes the post", async (voice) => {
    const { discord, thread, one, other, personas, partOf, shown, ann } = await twoWorkers();
    const persona = personas[voice];
    const start = `@everyone ${discord.mention(ann)}`;
    const id = await one.live.begin(thread, draftOf(start, persona));
    expect(shown()).toMatchObject([{ via: voice, text: `${start}\n-# Writing… ▍` }]);
    expect(await other.findSent(thread, partOf(start, { persona }), undefined)).toBeUndefined();
    const code = `${start}\n\`\`\`js\n${"let a = 1;\n".repeat(500)}`;
    for (const length of [60, 3000, 5000]) {
      await one.live.extend(thread, id, draftOf(code.slice(0, length), persona));
      expect(shown()[0].text).toMatch(/\n```js\n[^`]+\n```\n-# Writing… ▍$/);
    }
    expect(shown()[0].edits).toBe(2);
    expect(await other.live.findBegun(thread, persona, undefined)).toEqual([id]);

    await discord.archive(thread);
    const part = partOf(code, { persona });
    expect(await one.live.complete(thread, id, part)).toBe(true);
    expect(await one.live.complete(thread, id, part)).toBe(true);
    expect(shown()).toMatchObject([{ text: part.text, notified: [] }]);
    expect(await other.findCopies(thread, part, undefined)).toEqual([id]);
    expect(await other.live.findBegun(thread, persona, undefined)).toEqual([]);
  });

  test.each(["persona", "account"])("another process replaces the %s's", async (voice) => {
    const { thread, one, other, personas, shown } = await twoWorkers();
    const draft = draftOf("Half", personas[voice]);
    await one.live.begin(thread, draft);
    const [id] = await other.live.findBegun(thread, draft.persona, undefined);
    await other.remove(thread, id, draft.persona);
    await other.send(thread, { ...draft, text: "Whole" });
    expect(shown()).toMatchObject([{ text: "Whole" }]);
  });

  test("neither another role's draft nor a post that quotes the mark is taken for one", async () => {
    const { thread, one, shown } = await twoWorkers();
    await one.live.begin(thread, draftOf("Hm", { name: "Charlie", avatar: "🐢" }));
    await post(one, thread, { text: shown()[0].text, persona: alice });
    expect(await one.live.findBegun(thread, alice, undefined)).toEqual([]);
  });

  test("wherever the text breaks off, the draft fits, pairs its fences and bears the mark", () => {
    const pieces = ["```js\n", "\n```\n", "~~~\n", "`", "😀", "| a |\n|---|\n", "word ".repeat(99)];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" });
    const holds = fc.property(texts, fc.nat(5000), (parts, length) => {
      const draft = draftText(parts.join("").slice(0, length));
      expect(draft.length).toBeLessThanOrEqual(2000);
      expect(draft.split("```").length % 2).toBe(1);
      expect(isDraft(draft)).toBe(true);
    });
    fc.assert(holds, { seed: 7, numRuns: 300 });
  });

  test("none begins where there is no persona", async () => {
    const { discord, ann, one, newThread } = await twoWorkers();
    const plain = await newThread(discord.addChannel({ personas: false }));
    const { thread: direct } = await discord.say(discord.directMessage(ann), ann, "task");
    for (const thread of [plain, direct]) {
      expect(await one.live.begin(thread, draftOf("Hi"))).toBeUndefined();
    }
    expect(discord.writes).toEqual([]);
  });

  test("it cannot become a post that notifies, is another's, or may be overwritten", async () => {
    const { discord, thread, one, partOf, ann } = await twoWorkers();
    const begin = () => one.live.begin(thread, draftOf("Hi"));
    const complete = (id, fields) => one.live.complete(thread, id, partOf("Hi there", fields));
    const [doubted, deleted, orphaned] = [await begin(), await begin(), await begin()];
    expect(await complete(doubted, { notify: [ann.id] })).toBe(false);
    expect(await complete(doubted, { persona: { name: "Charlie", avatar: "🐢" } })).toBe(false);
    discord.inject({ kind: "failed", containing: "Hi th" });
    await expect(one.live.extend(thread, doubted, draftOf("Hi th"))).rejects.toMatchObject(
      fault("uncertain", /500/),
    );
    expect(await complete(doubted)).toBe(false);
    await discord.delete({ id: deleted });
    expect(await complete(deleted)).toBe(false);
    discord.deleteWebhooks(thread);
    expect(await complete(orphaned)).toBe(false);
  });
});

describe("limits", () => {
  test("only the published one is hard, and no key holds a token", async () => {
    const { thread, one, personas } = await twoWorkers();
    for (const persona of Object.values(personas)) {
      const limits = one.limits("send", thread, { key: "k", text: "", persona });
      const hard = limits.filter(({ soft }) => !soft);
      expect(hard.map(({ burst, everyMs }) => burst + 1000 / everyMs)).toEqual([50]);
      expect(JSON.stringify(limits)).not.toContain(personas.account.token);
    }
  });

  test("an edit that is refused or slow holds up no post", async () => {
    const { discord, thread, one, shown } = await twoWorkers();
    const draft = { key: "k", text: "Dra", persona: alice };
    discord.enforceLimits();
    const [card] = await post(one, thread, { text: "Card" });
    const live = await one.live.begin(thread, draft);
    const edit = () => one.edit(thread, card, { key: "card", text: "Edited" });
    const outcomes = await Promise.allSettled(Array.from({ length: 8 }, edit));
    expect(outcomes.at(-1).reason).toMatchObject({ fault: "busy" });

    await one.live.extend(thread, live, { ...draft, text: "Draf" });
    discord.onWrite((text) =>
      text.startsWith("Draft") ? { kind: "slow", ms: 60_000 } : undefined,
    );
    one.live.extend(thread, live, { ...draft, text: "Draft" }).catch(() => undefined);
    await expect.poll(() => shown()[1].edits).toBe(2);
    await post(one, thread, { key: "app", text: "Real" });
    await post(one, thread, { key: "role", text: "Real", persona: alice });
    expect(discord.writes.at(-3)).toMatchObject({
      method: expect.stringMatching(/^PATCH/),
      status: 0,
    });
  });
});
