import { expect } from "vitest";
import { plain } from "../conversation.ts";
import type { Platform } from "../platforms.ts";
import { held, route } from "../script.ts";
import type { Scenario } from "../stage.ts";

const codeLines = (count: number) =>
  Array.from({ length: count }, (_, index) => `total_${index} = ${index} * 2`);
const fenced = (lines: string[]) => `\`\`\`python\n${lines.join("\n")}\n\`\`\``;

export function following(scenario: Scenario, platform: Platform): void {
  const unlessOwn: Scenario = platform.isOwn ? () => {} : scenario;

  scenario("sees each agent, and the supervisor, under its own name and avatar", async (stage) => {
    const t = stage.talk({ Supervisor: [route("Alice", "Start with the date."), route("Bob")] });
    await t.start("team=routed");
    await t.closing();
    expect(t.speeches()).toEqual([
      "Supervisor: Alice, start with the date.",
      "Alice: Alice, take 1",
      "Bob: Bob, take 1",
    ]);
    const avatars = t.posts().flatMap(({ via, avatar }) => (via === "persona" && avatar) || []);
    expect(new Set(avatars).size).toBe(3);
  });

  scenario("sees one card follow the run", async ({ talk }) => {
    const [draft, check] = [held(), held()];
    const t = talk({ Alice: [draft], Bob: [check] });
    await t.start("budget=2");
    const { id } = await t.card("Alice is working · $0.00 of $2.00");
    draft.release({ text: "A draft", usage: { input: 399_990, output: 1 } });
    await t.card("Bob is working · $0.10 of $2.00");
    check.release("Checked");
    expect((await t.card("Finished")).id).toBe(id);
    expect(t.posts()[0]).toMatchObject({ id, notified: [] });
  });

  scenario(
    "gets one answer to a question, and a follow-up from a plain reply",
    async ({ talk }) => {
      const t = talk({ Bob: ["Checked", "It is shorter."] });
      await t.start();
      const { id } = await t.closing();
      await t.mention("why a loop?");
      await t.sees("It is shorter.");
      expect(await t.status()).toContain("Finished");
      expect(t.posts().find((post) => post.id === id)?.buttons).toEqual(["Request changes"]);
      await t.say("ok fix it");
      await t.closing(2);
      await t.card("Finished");
      expect(t.posts().filter((post) => plain(post).startsWith("Team pair:"))).toHaveLength(2);
      expect(t.speeches().slice(2)).toEqual([
        "Bob: It is shorter.",
        "Alice: Alice, take 2",
        "Bob: Bob, take 3",
      ]);
    },
  );

  unlessOwn("sees a role post from its own account, which wakes nobody", async ({ talk, chat }) => {
    const t = talk({ Bob: [`Alice, ${chat.mention()} please redo it`] });
    await t.start("team=own");
    await t.closing();
    expect(await t.sees("please redo it")).toMatchObject({ author: "Bob's bot", via: "account" });
    expect(await t.status()).toContain("Finished");
    expect(t.part.requests()).toHaveLength(2);
  });

  unlessOwn("sees a name prefix without the permission, and the log says why", async (stage) => {
    const t = stage.talk();
    t.thread = stage.chat.addChannel({ personas: false });
    await t.start();
    await t.closing();
    for (const name of ["Alice", "Bob"]) {
      const posts = t.matching(`${name}, take 1`);
      expect(posts.map(({ via }) => via)).toEqual(["app"]);
      expect(plain(posts[0])).toMatch(new RegExp(`${name}.+${name}, take 1`, "s"));
    }
    await stage.serve.process.printed(platform.personaPermission);
  });

  scenario("reads Markdown in the platform's markup", async ({ talk }) => {
    const t = talk({ Alice: ["## Plan\n\nBe **bold** and read [docs](https://example.com/a)."] });
    await t.start();
    const { text } = await t.sees("Plan");
    for (const piece of platform.markup) expect(text).toContain(piece);
  });

  for (const [name, opening, lines] of [
    ["a 300-line code block", "", codeLines(300)],
    ["a fence that opens at character 1,998", `${"word ".repeat(399)}a\n`, codeLines(150)],
  ] as const) {
    scenario(`reads ${name} in whole, balanced parts`, async ({ talk }) => {
      const t = talk({ Alice: [opening + fenced(lines)] });
      await t.start();
      await t.closing();
      const parts = t.posts().slice(1, -2);
      expect(parts.length > 1).toBe(!platform.isOwn);
      for (const { author, via, text } of parts) {
        expect({ author, via }).toEqual({ author: "Alice", via: "persona" });
        expect(text.length).toBeLessThanOrEqual(platform.limit);
        expect((text.match(/```/g) ?? []).length % 2).toBe(0);
      }
      expect(parts.flatMap(({ text }) => text.match(/total_.*/g) ?? [])).toEqual(lines);
    });
  }

  unlessOwn("gets a very long reply as a file", async ({ talk }) => {
    const reply = fenced(codeLines(3000));
    const t = talk({ Alice: [{ text: reply, pieceSize: 5000 }] });
    await t.start();
    expect(Buffer.from((await t.file("full-text.md")).bytes).toString()).toBe(reply);
    expect((await t.sees("full-text.md")).author).toBe("Alice");
  });

  scenario("is never pinged by a model", async ({ talk, chat }) => {
    const kim = chat.addUser("Kim");
    const pings = `@everyone @here <!channel> <!everyone> <!subteam^S1> <@&123456789012345678> ${chat.mention(kim)}`;
    const t = talk({
      Alice: [`Look: ${pings}`],
      Supervisor: [
        route("Alice", pings),
        route("HUMAN", `Well? ${pings}`),
        route("Bob"),
        { text: JSON.stringify({ next: "FINISH", reason: pings }) },
      ],
    });
    await t.start("team=routed");
    await t.sees("Well?");
    await t.say("Go on");
    await t.closing();
    expect(t.posts().flatMap(({ notified }) => notified)).toEqual([t.user.id, t.user.id]);
  });

  scenario("sees roles whose names a platform might refuse", async ({ talk }) => {
    const t = talk();
    await t.start("team=odd");
    await t.closing();
    expect(t.speeches()).toEqual([
      expect.stringMatching(/^Dis.?cord Expert: Discord Expert, take 1$/),
      "Chart Generator: Chart Generator, take 1",
    ]);
  });

  scenario("sees no blank post for an empty reply", async ({ talk }) => {
    const t = talk({ Alice: () => "" });
    await t.start();
    await t.card("");
    await t.until(() => t.posts().some(({ notified }) => notified.length > 0), "the run's end");
    expect(t.posts().filter(({ text }) => !text.trim())).toEqual([]);
  });

  for (const kind of ["lost", "failed", "rateLimit"] as const) {
    unlessOwn(`sees each post once, in order, after a ${kind} write`, async ({ talk, chat }) => {
      const text = `A draft whose write is ${kind}`;
      const t = talk({ Alice: [text] });
      chat.inject({ kind, containing: text });
      await t.start();
      await t.closing();
      expect(t.speeches()).toEqual([`Alice: ${text}`, "Bob: Bob, take 1"]);
    });
  }

  unlessOwn("sees one card and one closing message though both writes got a 500", async (stage) => {
    const t = stage.talk();
    stage.chat.inject({ kind: "lost", containing: "$0.00 of $1.37" });
    stage.chat.inject({ kind: "lost", containing: "of $1.37, in" });
    await t.start("budget=1.37");
    await t.closing();
    await t.status();
    await t.card("Finished");
    expect(t.matching("Team pair:")).toHaveLength(1);
    expect(t.matching("Finished.")).toHaveLength(1);
  });
}
