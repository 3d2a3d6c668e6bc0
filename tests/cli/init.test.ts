import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { parse } from "dotenv";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { applyChanges, saveEnvFile } from "../../src/cli/init/env-file.ts";
import { folderWith } from "../config/folder.ts";
import { startDiscord } from "../servers/discord/index.ts";
import { startModelServer } from "../servers/model/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { Launched, MAIN, runCli } from "../support/serve.ts";

const DOWN = "\x1b[B";
const UP = "\x1b[A";
const ENTER = "\r";
const IN_TERMINAL =
  "import os,pty,sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/** `troupe init` in a real pseudo-terminal. */
function startInit(files: Record<string, string>, env: Record<string, string> = {}) {
  const cwd = folderWith(files);
  const sized = ["sh", "-c", 'stty cols 200 rows 50; exec "$@"', "sh"];
  const command = ["python3", "-c", IN_TERMINAL, ...sized, process.execPath, MAIN, "init"];
  const cli = new Launched(command, { cwd, env: { TERM: "xterm", ...env } });
  onTestFinished(async () => void (await cli.signal("SIGKILL")));
  const screen = () => stripVTControlCharacters(cli.output);
  let read = 0;
  return {
    cwd,
    screen,
    ended: cli.ended,
    saved: () => readFileSync(join(cwd, ".env"), "utf8"),
    /** Waits for a question that is open, which is marked ◆ or ▲, and types. */
    async answer(question: string, keys: string) {
      const open = new RegExp(`(◆|▲[^]*) +${question}`);
      await expect.poll(() => screen().slice(read)).toMatch(open);
      read = screen().length;
      cli.child.stdin.write(keys);
    },
  };
}

test("Slack and a model server: wrong answers are asked again, and .env keeps the rest", async () => {
  const slack = await startSlack();
  const model = await startModelServer(() => "OK");
  onTestFinished(async () => void (await Promise.all([slack.close(), model.close()])));
  const { SLACK_API_URL, SLACK_APP_TOKEN, SLACK_BOT_TOKEN } = slack.env;
  const before = `# Mine\nSLACK_API_URL=${SLACK_API_URL}\nSLACK_BOT_TOKEN=\nOTHER='a b' # kept`;
  const init = startInit({ ".env": before });

  await init.answer("Where should", ENTER);
  await init.answer("App-level token", SLACK_BOT_TOKEN + ENTER);
  await init.answer("This one starts with xapp-", `xapp-hunter2${ENTER}`);
  await init.answer("What now", ENTER);
  expect(init.screen()).toContain("Slack refused SLACK_APP_TOKEN");
  await init.answer("App-level token", ` ${SLACK_APP_TOKEN} ${ENTER}`);
  await init.answer("Bot User OAuth Token", SLACK_BOT_TOKEN + ENTER);
  await init.answer("Which model", UP + UP + ENTER);
  await init.answer("Its address", model.url + ENTER);
  await init.answer("API key", model.env.OPENAI_API_KEY + ENTER);
  await init.answer("Model", `gpt-5-mini${ENTER}`);
  expect((await init.ended).code).toBe(0);

  expect(parse(init.saved())).toEqual({ ...slack.env, ...model.env, OTHER: "a b" });
  expect(init.saved()).toContain(before.replace("TOKEN=", `TOKEN=${SLACK_BOT_TOKEN}`));
  expect(statSync(join(init.cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(readdirSync(init.cwd)).toEqual([".env"]);
  for (const secret of [SLACK_APP_TOKEN, SLACK_BOT_TOKEN, model.env.OPENAI_API_KEY, "hunter2"]) {
    expect(init.screen()).not.toContain(secret);
  }
  const link = new URL(/https:\/\/api\.slack\.com\S+/.exec(init.screen())?.[0] ?? "");
  const manifest = readFileSync(
    new URL("../../config/slack-manifest.yaml", import.meta.url),
    "utf8",
  );
  expect(JSON.parse(link.searchParams.get("manifest_json") ?? "")).toEqual(parseYaml(manifest));
  expect([slack.connections(), model.requests.length]).toEqual([0, 1]);
});

test("Discord: the intent is checked again, and Ctrl-C loses no token", async () => {
  const discord = await startDiscord();
  onTestFinished(() => discord.close());
  const { DISCORD_API_URL, DISCORD_TOKEN } = discord.env;
  discord.world.messageContent = false;
  const init = startInit({}, { DISCORD_API_URL });

  await init.answer("Where should", DOWN + ENTER);
  await init.answer("Bot token", DISCORD_TOKEN + ENTER);
  await expect.poll(init.screen).toContain("Message Content Intent is off");
  discord.world.messageContent = true;
  await init.answer("What now", ENTER);
  await init.answer("Which model", "\x03");
  expect((await init.ended).code).toBe(3);
  expect(init.screen()).toContain(
    `client_id=${discord.world.bot.id}&scope=bot+applications.commands&permissions=309774634048`,
  );
  expect(init.screen()).toContain(discord.serverId);
  expect(init.saved()).toBe(`DISCORD_TOKEN=${DISCORD_TOKEN}\n`);
});

test("Ollama: a key that would win over it becomes a comment", async () => {
  const model = await startModelServer(() => "OK", { dialect: "ollama" });
  onTestFinished(() => model.close());
  const { host } = new URL(model.url);
  const init = startInit({ ".env": "GEMINI_API_KEY=old-key\n" });

  await init.answer("Where should", UP + ENTER);
  await init.answer("Which model", UP + UP + ENTER);
  await init.answer("Ollama's address", host + ENTER);
  await init.answer("Model", ENTER);
  await init.answer("GEMINI_API_KEY would win", ENTER);
  expect((await init.ended).code).toBe(0);
  expect(init.saved()).toBe(
    `# GEMINI_API_KEY=old-key\nOLLAMA_HOST=${host}\nTROUPE_MODEL=qwen3:8b\n`,
  );
  expect(JSON.stringify(model.requests[0].headers)).not.toContain("old-key");
});

test("with no terminal it says what to do instead", async () => {
  const { code, stderr } = await runCli(["init"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs a terminal")]);
});

test("a change reads back as given, and leaves every other variable alone", () => {
  const lines = [
    "A=1",
    "export A = '2' # why",
    "A=#",
    "B=x",
    "# A=3",
    'PEM="a\nA=4\nb"',
    "",
    "AB=5",
  ];
  const value = fc.string({ unit: fc.constantFrom(..."a #$='\\n"), minLength: 1 });
  const property = fc.property(fc.array(fc.constantFrom(...lines)), value, (chosen, start) => {
    const text = chosen.join("\n");
    const { A: _old, ...others } = parse(text);
    expect(parse(applyChanges(text, { A: `${start}z` }))).toEqual({ ...others, A: `${start}z` });
    const { A = "", ...rest } = parse(applyChanges(text, { A: undefined }));
    expect([A, rest]).toEqual(["", others]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a linked .env stays a link", () => {
  const cwd = folderWith({ shared: "A=1\n" });
  symlinkSync("shared", join(cwd, ".env"));
  saveEnvFile(join(cwd, ".env"), { B: "2" });
  expect(lstatSync(join(cwd, ".env")).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(cwd, "shared"), "utf8")).toBe("A=1\nB=2\n");
});
