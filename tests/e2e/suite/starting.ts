import { unzipSync } from "fflate";
import { expect } from "vitest";
import { plain, textFile } from "../conversation.ts";
import type { Platform } from "../platforms.ts";
import { DEV_SCRIPT } from "../script.ts";
import type { Scenario } from "../stage.ts";
import { fourSteps } from "./four-steps.ts";

const BOTH = ["Alice: Alice, take 1", "Bob: Bob, take 1"];

export function starting(scenario: Scenario, { isOwn }: Platform): void {
  scenario("mentions the bot, follows, interjects and finishes", fourSteps);

  scenario("gets code, tests and a review from the dev team", async ({ talk }) => {
    const t = talk(DEV_SCRIPT);
    await t.start("team=dev");
    await t.closing();
    expect(t.speeches().map((speech) => speech.split(":")[0])).toEqual(["Alice", "Bob", "Charlie"]);
    const card = plain(await t.card("Charlie $"));
    expect(card).toMatch(/Alice \$0\.\d+ · Bob \$0\.\d+ · Charlie \$0\.\d+/);
    const files = unzipSync((await t.file("project.zip")).bytes);
    expect(Object.keys(files)).toEqual(["product.py", "test_product.py"]);
    expect(Buffer.from(files["product.py"]).toString()).toContain("result *= number");
  });

  scenario("calls the bot into a thread, whose messages become context", async ({ talk, chat }) => {
    const t = talk();
    const kim = chat.addUser("Kim");
    t.thread = (await chat.startThread(t.channel, kim, "The shop opens on Monday")).thread;
    await t.say("At nine", { by: kim, files: [textFile("hours.txt", "Closed on Sundays")] });
    await t.mention(t.task);
    await t.closing();
    expect((await t.request("Alice")).text).toMatch(
      /Kim.*opens on Monday.*At nine.*Closed on Sundays.*José/s,
    );
    expect(t.speeches()).toEqual(BOTH);
    expect(t.posts(t.channel)).toEqual([]);
  });

  scenario("writes a direct message, with no mention", async ({ talk, chat }) => {
    const t = talk();
    t.thread = (await chat.say(chat.directMessage(t.user), t.user, t.task)).thread;
    await t.closing();
    for (const name of ["Alice", "Bob"]) {
      const post = await t.sees(`${name}, take 1`);
      expect(`${post.author}: ${plain(post)}`).toMatch(new RegExp(`${name}.+${name}, take 1`, "s"));
    }
    await t.say("Bob, once more");
    await t.sees("Bob, take 2");
  });

  scenario("gives the task as nothing but a file", async ({ talk }) => {
    const t = talk();
    t.thread = (await t.mention("", { files: [textFile("task.md", t.task)] })).thread;
    await t.closing();
    expect(t.speeches()).toEqual(BOTH);
  });

  const unlessOwn: Scenario = isOwn ? () => {} : scenario;
  unlessOwn("gets one run however often the mention is delivered", async ({ talk }) => {
    // Two in a row, because Slack's `message` and `app_mention` come in either order.
    const both = [talk(), talk()];
    for (const t of both) await t.start("", { deliveries: 3 });
    for (const t of both) {
      await t.closing();
      expect(await t.status()).toContain("Finished");
      expect(t.speeches()).toEqual(BOTH);
      expect(t.matching("Team pair:")).toHaveLength(1);
      expect(t.part.requests()).toHaveLength(2);
    }
  });

  scenario("gets help, and no run, for a mention with no text", async ({ talk }) => {
    const t = talk();
    await t.mention("");
    await t.sees("Mention me with a task, and a team");
    expect((await t.command("status")).text).toContain("No run is open");
  });

  scenario("is not answered without a mention, and neither is a bot", async ({ talk, chat }) => {
    const t = talk();
    const ignored = [await t.say(t.task)];
    if (!isOwn) ignored.push(await chat.sayAsOtherBot(t.channel, `${chat.mention()} ${t.task}`));
    await t.start();
    await t.closing();
    if (!isOwn) await chat.sayAsOtherBot(t.thread, `${chat.mention()} Bob, again`);
    expect(await t.status()).toContain("Finished");
    expect(t.part.requests()).toHaveLength(2);
    expect(ignored.flatMap(({ thread }) => t.posts(thread))).toEqual([]);
  });

  for (const [option, remedy] of [
    ["team=piar", /no team called "piar".*pair/],
    ["budget=lots", /"lots" is not a budget/],
    ["repo=shop", /no repository called "shop".*channels/],
    ["review=nobody", /needs a person/],
  ] as const) {
    scenario(`is told what is wrong with ${option}`, async ({ talk }) => {
      const t = talk();
      await t.mention(`${option} ${t.task}`);
      expect(plain(await t.sees(""))).toMatch(remedy);
      expect(t.part.requests()).toEqual([]);
    });
  }
}
