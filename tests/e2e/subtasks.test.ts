import { afterAll, beforeAll, expect, test } from "vitest";
import type { PlatformServer } from "../servers/platform.ts";
import { type Serve, startServe } from "../support/serve.ts";
import { Conversation, plain } from "./conversation.ts";
import { REAL_PLATFORMS } from "./platforms.ts";
import { type ScriptedModel, startScriptedModel } from "./script.ts";

const TEAM = `name: launch
supervisor: sop
roles:
  - { name: Alice, watch: [UserRequirement], actions: [{ name: Announce, tools: [delegate] }] }
  - { name: Bob, actions: [Research] }
  - { name: Lead, human: true, actions: [Decide] }
`;

let model: ScriptedModel;
let chats: PlatformServer[];
let serve: Serve;

beforeAll(async () => {
  model = await startScriptedModel();
  chats = await Promise.all(REAL_PLATFORMS.map(({ start }) => start()));
  const settings = { teams: ["./launch.yaml"], access: { discord: { teams: ["launch"] } } };
  const files = { "launch.yaml": TEAM, "troupe.yaml": JSON.stringify(settings) };
  serve = await startServe({ servers: [...chats, model], files });
});

afterAll(async () => {
  await serve?.close();
  await Promise.all([model, ...chats].map((server) => server.close()));
});

test.concurrent.each(REAL_PLATFORMS)("sub-tasks show on the card, on $name", async ({ name }) => {
  const chat = chats.find((each) => each.name === name);
  const delegate = (role, task) => ({ name: "delegate", arguments: { role, task } });
  const subtasks = [delegate("Bob", "Ask @everyone <!channel>"), delegate("Lead", "Pick a date")];
  const part = model.cast({
    Alice: [{ toolCalls: subtasks }, "We launch on Monday, at $4."],
    Bob: ["They would pay $4."],
  });
  const talk = new Conversation(chat, part);
  await talk.start("team=launch");

  await talk.sees("Reply here with the result");
  expect(plain(await talk.card("1 of 2 done"))).toMatch(/Bob: Ask .*\n.* Lead: Pick a date/);
  await talk.say("Monday");
  await talk.closing();
  await talk.card("2 of 2 done");

  expect(talk.speeches()).toContain("Alice: Sub-task for Lead: Pick a date");
  expect(talk.speeches().at(-1)).toBe("Alice: We launch on Monday, at $4.");
  expect((await talk.request("Alice", 2)).last).toContain("Monday");
  const notified = talk.posts().flatMap((post) => post.notified);
  expect(new Set(notified)).toEqual(new Set([talk.user.id]));
  expect([...chat.violations, ...model.violations]).toEqual([]);
});
