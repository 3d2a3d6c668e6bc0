/** The ways in which `troupe serve` can be connected, beside one platform on its socket. */
import { describe, expect, onTestFinished, test } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import { startSlackEmulator } from "../servers/slack/emulator.ts";
import { startSlack } from "../servers/slack/index.ts";
import { startServe } from "../support/serve.ts";
import { Conversation, textFile } from "./conversation.ts";
import { calls, startScriptedModel } from "./script.ts";
import { sharedStage } from "./stage.ts";
import { fourSteps } from "./suite/four-steps.ts";
import { teamFiles } from "./teams.ts";

async function serveOn(...chats: { env: Record<string, string>; close(): Promise<void> }[]) {
  const model = await startScriptedModel();
  for (const server of [model, ...chats]) onTestFinished(() => server.close());
  const files = teamFiles();
  files["troupe.yaml"] += "access: { discord: { teams: [pair, handy] } }\n";
  const serve = await startServe({ servers: [model, ...chats], files });
  onTestFinished(() => serve.close());
  return { model, serve };
}

describe("Slack over signed HTTP", () => {
  const scenario = sharedStage(() => startSlack({ mode: "http" }));
  scenario("a user mentions the bot, follows, interjects and finishes", fourSteps);

  // Discord's own client refuses such a command.
  scenario("a slash command that is none gets the help", async ({ talk }) => {
    expect((await talk().command("write a poem")).text).toMatch(/not a command.*Commands/s);
  });
});

test("one process serves Slack, Discord and a forum post, with files both ways", async () => {
  const [slack, discord] = await Promise.all([startSlack(), startDiscord()]);
  const { model, serve } = await serveOn(slack, discord);
  expect(serve.output).toMatch(/Troupe is ready on Slack.* Discord/);

  for (const chat of [slack, discord]) {
    const note = { path: "note.txt", content: `Made on ${chat.name}\n` };
    const t = new Conversation(chat, model.cast({ Alice: [calls("write_file", note)] }));
    await t.start("team=handy", { files: [textFile("brief.txt", `Sent on ${chat.name}`)] });
    expect((await t.request("Alice")).text).toContain(`Sent on ${chat.name}`);
    expect(Buffer.from((await t.file("note.txt")).bytes).toString()).toBe(note.content);
  }

  const t = new Conversation(discord, model.cast());
  const text = `${discord.mention()} ${t.task}`;
  t.thread = (await discord.postInForum(discord.addForum(), t.user, "Opening day", text)).thread;
  await t.closing();
  await t.say("Bob, once more");
  await t.closing(2);
  expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 1", "Bob: Bob, take 2"]);
  expect([...slack.violations, ...discord.violations, ...model.violations]).toEqual([]);
});

test("a mention goes through to the closing message on the `emulate` package's Slack", async () => {
  const slack = await startSlackEmulator();
  const { model, serve } = await serveOn(slack);
  const { marker } = model.cast({
    Alice: [calls("write_file", { path: "note.txt", content: "Hello\n" }), "It is written."],
  });
  const thread = await slack.say(`${slack.mention} team=handy write the note for ${marker}`);
  await expect
    .poll(async () => (await slack.replies(thread)).slice(1), { interval: 250 })
    .toMatchObject([
      { text: expect.stringMatching(/Team handy.*Finished/s) },
      { username: "Alice", text: "It is written.", icon_emoji: expect.stringMatching(/^:\w+:$/) },
      { text: expect.stringMatching(/Finished.*note\.txt/s) },
      { files: [{ name: "note.txt", size: 6 }] },
    ]);
  expect(model.violations).toEqual([]);
  expect(serve.output).not.toContain('"level":"error"');
});
