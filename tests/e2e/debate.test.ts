import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { PlatformServer } from "../servers/platform.ts";
import { isFullSuite } from "../support/needs.ts";
import { type Serve, startServe } from "../support/serve.ts";
import { Conversation, plain } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { calls, HANG, held, route, type ScriptedModel, startScriptedModel } from "./script.ts";

const NAMES = ["Priya", "Sam", "Rex"];
const ROLES = `roles:
  - { name: Priya, independent: true, watch: [UserRequirement], actions: [Argue] }
  - { name: Sam, independent: true, watch: [UserRequirement], actions: [Argue] }
  - { name: Rex, independent: true, watch: [UserRequirement], actions: [Argue] }
  - { name: Chair, watch: [Argue], actions: [Decide] }
`;
const settings = {
  teams: ["./argue.yaml", "./views.yaml"],
  access: { discord: { teams: ["argue", "views"] } },
};
const PLAYED = isFullSuite ? PLATFORMS : PLATFORMS.slice(0, 1);
const FILES = {
  "argue.yaml": `name: argue\ndebate: { roles: [Priya, Sam, Rex] }\n${ROLES}`,
  "views.yaml": `name: views\nsupervisor: llm\n${ROLES}`,
  "troupe.yaml": JSON.stringify(settings),
};

let model: ScriptedModel;
let chats: PlatformServer[];
let serve: Serve;

beforeAll(async () => {
  model = await startScriptedModel();
  chats = await Promise.all(PLAYED.map(({ start }) => start()));
  serve = await startServe({ servers: [...chats, model], files: FILES });
});

afterAll(async () => {
  await serve?.close();
  await Promise.all([model, ...chats].map((server) => server.close()));
});

const talkOn = (name: string, script: object) =>
  new Conversation(
    chats.find((chat) => chat.name === name),
    model.cast(script),
  );

describe.concurrent.each(PLAYED)("on $name", ({ name }) => {
  test("a debate in auto, with the supervisor's reason and instruction", async () => {
    const answer = held();
    const reason = "Sam's *cost* point is unanswered";
    const pick = { next: "Priya", reason, instruction: "Answer Sam on the cost." };
    const talk = talkOn(name, {
      Supervisor: [calls("route", pick), route("Rex")],
      Priya: ["Move now.", answer],
      Rex: ["Wait.", "PASS"],
    });
    await talk.start("team=argue");
    expect(plain(await talk.card("point is unanswered"))).toContain("Priya is working");
    answer.release("Sam, you have changed my mind.");
    await talk.closing();

    expect(talk.speeches().slice(0, 3).toSorted()).toEqual([
      "Priya: Move now.",
      "Rex: Wait.",
      "Sam: Sam, take 1",
    ]);
    expect(talk.speeches().slice(3)).toEqual([
      "Supervisor: Priya, answer Sam on the cost.",
      "Priya: Sam, you have changed my mind.",
      "Chair: Chair, take 1",
    ]);
    expect((await talk.request("Sam")).text).not.toMatch(/Move now|Wait\./);
    expect(plain(await talk.card("Finished"))).not.toContain("unanswered");
    expect([...talk.chat.violations, ...model.violations]).toEqual([]);
  });

  test("independent roles in llm do not read each other's openings", async () => {
    const talk = talkOn(name, { Supervisor: [...NAMES, "Chair"].map((next) => route(next)) });
    await talk.start("team=views");
    await talk.closing();
    for (const role of NAMES) expect((await talk.request(role)).text).not.toContain("take 1");
    expect((await talk.request("Chair")).text.match(/take 1/g)).toHaveLength(3);
  });
});

test.runIf(isFullSuite)("a kill in the openings doubles none and unblinds none", async () => {
  const talks = ["slack", "discord"].map((name) => talkOn(name, { Rex: [HANG, "Wait."] }));
  for (const talk of talks) {
    await talk.start("team=argue");
    await Promise.all([talk.sees("Priya, take 1"), talk.sees("Sam, take 1"), talk.request("Rex")]);
  }
  await serve.kill();
  await serve.restart();
  for (const talk of talks) {
    await talk.closing();
    expect(talk.speeches().toSorted()).toEqual([
      "Chair: Chair, take 1",
      "Priya: Priya, take 1",
      "Rex: Wait.",
      "Sam: Sam, take 1",
    ]);
    expect((await talk.request("Rex", 2)).text).not.toContain("take 1");
  }
});
