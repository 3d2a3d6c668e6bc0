import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { startServe } from "../support/serve.ts";
import { startLlamaServer } from "./llama-server.ts";

let llama: Awaited<ReturnType<typeof startLlamaServer>>;
beforeAll(async () => {
  llama = await startLlamaServer();
});
afterAll(() => void llama?.close());

test.each([
  ["Slack", startSlack, "write a function that adds two integers"],
  ["Discord", startDiscord, "write a function is_palindrome(text) that ignores case"],
])("on %s, a mention goes through to the closing message", async (_name, start, task) => {
  const platform = await start();
  const { TROUPE_MODEL: model, OPENAI_BASE_URL: baseUrl } = llama.env;
  const models = { default: { model, baseUrl, tools: "none" } };
  const files = { "troupe.yaml": JSON.stringify({ defaultTeam: "dev", models }) };
  const serve = await startServe({ servers: [platform, llama], files });
  const user = platform.addUser("Ana");
  const { thread } = await platform.say(
    platform.addChannel(),
    user,
    `${platform.mention()} ${task}`,
  );
  const posts = () => platform.messages(thread);
  onTestFinished(async () => {
    console.log(
      posts()
        .map(({ author, text }) => `── ${author}\n${text}`)
        .join("\n"),
    );
    await serve.close();
    await platform.close();
  });

  // A small model may give up or go round in circles, and then the person finishes the run.
  const isNotified = () => posts().some(({ notified }) => notified.includes(user.id));
  const failures = () => posts().filter(({ text }) => /Tests (failed|did not run)/.test(text));
  await expect.poll(() => isNotified() || failures().length > 1).toBe(true);
  const closing = () => posts().find(({ buttons }) => buttons.includes("Request changes"));
  if (!closing()) await platform.say(thread, user, `${platform.mention()} finish`);
  await expect.poll(() => closing()?.text).toMatch(/Tests:.*exit code \d/);

  expect(posts().map(({ author }) => author)).toEqual(
    expect.arrayContaining(["Alice", "Bob", "Charlie"]),
  );
  expect(posts().some(({ text }) => text.includes("unpriced tokens"))).toBe(true);
  expect(platform.violations).toEqual([]);
});
