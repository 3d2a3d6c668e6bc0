import { afterAll, beforeAll, expect, test } from "vitest";
import type { PlatformServer } from "../servers/platform.ts";
import { runCli, type Serve, startServe } from "../support/serve.ts";
import { BROKEN, DESIGN, designs, LAUNCH, POET } from "../threads/planning/designs.ts";
import { Conversation, plain } from "./conversation.ts";
import { PLATFORMS } from "./platforms.ts";
import { type ScriptedModel, startScriptedModel } from "./script.ts";

let model: ScriptedModel;
let chats: PlatformServer[];
let serve: Serve;
// There is no troupe.yaml: with a model, `any` is the default.
beforeAll(async () => {
  model = await startScriptedModel();
  chats = await Promise.all(PLATFORMS.map(({ start }) => start()));
  serve = await startServe({ servers: [...chats, model] });
});
afterAll(async () => {
  await serve?.close();
  await Promise.all([model, ...chats].map((server) => server.close()));
});

const APPROVES = { Editor: ["It reads well.\nVerdict: approved"] };

/** Designs, repairs, runs and saves a team. */
async function launch(chat: PlatformServer, isOwn = false) {
  const Planner = [DESIGN, designs(LAUNCH.replace("[FindRivals]", "[Rivals]")), designs(LAUNCH)];
  const talk = new Conversation(chat, model.cast({ Planner, ...APPROVES }));
  if (!isOwn) talk.asAdmin();
  await talk.start();
  await talk.closing();
  await talk.card("Team launch-post: Scout, Analyst, Listener, Writer, Editor");
  expect((await talk.request("Planner", 3)).last).toContain('Analyst watches "Rivals"');
  const speakers = talk.speeches().map((speech) => speech.split(":")[0]);
  expect(speakers.filter((name) => name !== "Planner").slice(2)).toEqual([
    "Analyst",
    "Writer",
    "Editor",
  ]);
  const plan = await talk.sees("At the same time");
  expect(plan.author).toBe("Planner");
  expect(plain(plan)).toContain("save as NAME");
  await talk.mention("save as launch");
  await talk.sees("Saved as launch");
  return talk;
}

test("a design is repaired, runs to its end, and once saved survives kill -9 in its channel alone", async () => {
  const talks = await Promise.all(chats.map((chat, at) => launch(chat, PLATFORMS[at].isOwn)));
  await serve.kill();
  await serve.restart();

  const reuses = talks.map(async ({ chat, channel }, at) => {
    const again = new Conversation(chat, model.cast(APPROVES));
    again.thread = channel;
    await again.start("team=launch");
    await again.closing();
    expect(again.part.requests("Planner")).toEqual([]);
    expect(again.speeches()).toContain("Writer: Writer, take 1");

    const stranger = new Conversation(chat, model.cast());
    if (!PLATFORMS[at].isOwn) stranger.asAdmin();
    expect(plain(await stranger.command("teams"))).not.toContain("launch");
    expect(plain(await stranger.command("default team=launch"))).toContain("no team called");
    expect(chat.violations).toEqual([]);
  });
  await Promise.all(reuses);

  const file = Buffer.from((await talks[0].file("launch-post.yaml")).bytes).toString();
  const checked = await runCli(["check", "post.yaml"], { files: { "post.yaml": file } });
  expect(checked).toMatchObject({ code: 0, stdout: expect.not.stringContaining("Warning") });
  expect(model.violations).toEqual([]);
  expect(serve.output).not.toMatch(/"level":"(error|fatal)"/);
});

test("in the terminal the plan is a line of JSON, and its file can be run again", async () => {
  const { marker } = model.cast({ Planner: [DESIGN, designs(BROKEN), designs(POET)] });
  const run = (...args) =>
    runCli(["run", `a verse for ${marker}`, ...args], { cwd: serve.cwd, servers: [model] });
  const { code, stdout, stderr } = await run("--json", "--team", "any", "--rounds", "1");
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(lines.map(({ type }) => type)).toEqual([
    "route",
    "plan",
    "route",
    "message",
    "route",
    "end",
  ]);
  expect(lines[1]).toMatchObject({ team: "poet", file: expect.stringContaining("name: Poet") });

  const again = await run("--team", /--team (.*poet\.yaml)/.exec(stderr)[1]);
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining("Poet, take 2") });
});
