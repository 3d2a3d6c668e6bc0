import { describe, expect } from "vitest";
import { startDiscord } from "../servers/discord/index.ts";
import type { RealPlatformServer } from "../servers/platform.ts";
import type { Conversation } from "./conversation.ts";
import { sharedStage } from "./stage.ts";

const OPENING = "Here is the note that you asked for";
const NOTE = `${OPENING}. ${"It goes on a little, word by word. ".repeat(5)}That is all.`;
/** About six seconds for the note. */
const SLOWLY = { pieceSize: 8, pieceMs: 200 };
const STALLED = { text: `${OPENING}, or the start of it. `, fault: "stall" as const };

/** The text of every write from now on. */
function listen(chat: RealPlatformServer): string[] {
  const texts: string[] = [];
  chat.onWrite((text) => void texts.push(text));
  return texts;
}

function endsWith(thread: Conversation, ...speeches: string[]) {
  const isTidy = () => thread.speeches().join() === speeches.join();
  return thread.until(isTidy, `only ${speeches}`);
}

describe("live replies on Discord", () => {
  const scenario = sharedStage<RealPlatformServer>(() => startDiscord());

  scenario("a slow reply grows under its persona, and a quick one is whole", async (stage) => {
    const thread = stage.talk({ Alice: [{ text: NOTE, ...SLOWLY }] });
    const writes = listen(stage.chat);
    await thread.start();
    const live = await thread.sees(OPENING);
    await thread.closing();
    expect(thread.speeches()).toEqual([`Alice: ${NOTE}`, "Bob: Bob, take 1"]);
    expect(thread.matching(OPENING)).toMatchObject([{ id: live.id, via: "persona" }]);
    expect(writes.find((text) => text.includes(OPENING))).not.toContain("That is all");
    expect(writes.filter((text) => text.includes("Bob, take 1"))).toHaveLength(1);
  });

  scenario("no write shows reasoning or a piece of a secret, or pings", async (stage) => {
    const { chat, model } = stage;
    const key = model.env.OPENAI_API_KEY;
    const thread = stage.talk({
      Alice: () => ({
        text: `<think>Musing.</think>${OPENING}, @everyone, <!channel> and ${chat.mention(thread.user)}. The key is ${key} and ghp_${"Z".repeat(36)} is the token.`,
        reasoning: "Musing apart.",
        pieceSize: 3,
        pieceMs: 120,
      }),
    });
    const writes = listen(chat);
    await thread.start();
    const live = await thread.sees(OPENING);
    await thread.closing();
    await thread.until(() => thread.matching(OPENING).length === 1, "one message");
    const [final] = thread.matching(OPENING);
    expect(final.text).toContain("The key is [redacted] and [redacted] is the token.");
    expect([...live.notified, ...final.notified]).toEqual([]);
    expect(writes.find((text) => text.includes(OPENING))).not.toContain("is the token");
    expect(writes.join("\n")).not.toMatch(new RegExp(`Musing|ghp|ZZ|${key.slice(0, 5)}`));
  });

  scenario("`finish` takes back a reply in mid-stream", async ({ talk }) => {
    const thread = talk({ Alice: [STALLED] });
    await thread.start();
    await thread.sees(OPENING);
    await thread.mention("finish");
    await thread.closing();
    await endsWith(thread);
    expect(thread.matching(OPENING)).toEqual([]);
  });

  scenario("a stream that breaks off leaves only the retry's reply", async ({ talk }) => {
    const thread = talk({ Alice: [{ text: NOTE, ...SLOWLY, fault: "drop" }, "Second try."] });
    await thread.start();
    await thread.sees(OPENING);
    await thread.closing();
    await endsWith(thread, "Alice: Second try.", "Bob: Bob, take 1");
  });

  scenario("a kill in mid-stream leaves one complete message", async ({ talk, serve }) => {
    const thread = talk({ Alice: [STALLED, NOTE] });
    await thread.start();
    await thread.sees(OPENING);
    await serve.kill();
    await serve.restart();
    await thread.closing();
    await endsWith(thread, `Alice: ${NOTE}`, "Bob: Bob, take 1");
  });

  scenario("a shutdown in mid-stream takes the reply back", async ({ talk, serve }) => {
    const thread = talk({ Alice: [STALLED, NOTE] });
    await thread.start();
    await thread.sees(OPENING);
    await serve.stop();
    const left = thread.matching(OPENING);
    await serve.restart();
    expect(left).toEqual([]);
    await thread.closing();
    await endsWith(thread, `Alice: ${NOTE}`, "Bob: Bob, take 1");
  });

  scenario("a beginning whose answer is lost is found and removed", async ({ talk, chat }) => {
    const thread = talk({ Alice: [{ text: NOTE, ...SLOWLY }] });
    chat.inject({ kind: "lost", containing: OPENING });
    await thread.start();
    await thread.closing();
    await endsWith(thread, `Alice: ${NOTE}`, "Bob: Bob, take 1");
  });
});
