import { describe, expect } from "vitest";
import { startSlack } from "../servers/slack/index.ts";
import { CANVAS } from "../servers/slack/workspace.ts";
import { textFile } from "./conversation.ts";
import { held } from "./script.ts";
import { sharedStage } from "./stage.ts";

describe("on Slack", () => {
  const scenario = sharedStage(() => startSlack());

  scenario("a slow reply is posted whole, and the card shows who writes", async (stage) => {
    const { chat, talk } = stage;
    const text = `Here is the note. ${"It goes on, word by word. ".repeat(3)}That is all.`;
    const bob = held();
    const thread = talk({ Alice: [{ text, pieceSize: 8, pieceMs: 120 }], Bob: [bob] });
    const writes: string[] = [];
    chat.onWrite((written) => void writes.push(written));
    await thread.start();
    await thread.card("Bob is working");
    bob.release("Fine.");
    await thread.closing();
    expect(thread.speeches()).toEqual([`Alice: ${text}`, "Bob: Fine."]);
    expect(writes.filter((written) => written.includes("Here is the note"))).toHaveLength(1);
  });

  scenario("a notice starts nothing, and a mention through an app does", async ({ chat, talk }) => {
    const thread = talk();
    const notice = await chat.notice("You have been removed from #general");
    const task = `${chat.mention()} ${thread.task}`;
    thread.thread = (await chat.sayThroughApp(thread.channel, thread.user, task)).thread;
    await thread.closing();
    expect(chat.writes.map(({ channel }) => channel)).not.toContain(notice.thread.channel);
  });

  scenario("a 27 KB reply of nested emphasis is posted", async ({ talk }) => {
    const text = `${"*a ".repeat(4500)}x${" a*".repeat(4500)}`;
    const thread = talk({ Alice: [{ text, pieceSize: 1000 }] });
    await thread.start();
    expect(Buffer.from((await thread.file("full-text.md")).bytes).toString()).toBe(text);
    await thread.closing();
  });

  scenario("the team reads a canvas", async ({ talk }) => {
    const thread = talk();
    const canvas = { ...textFile("Plan", "<h1>Launch</h1><p>On Monday</p>"), mediaType: CANVAS };
    await thread.start("", { files: [canvas] });
    expect((await thread.request("Alice")).text).toContain("# Launch\n\nOn Monday");
    await thread.closing();
  });
});
