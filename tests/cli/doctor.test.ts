import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { addToDay } from "../../src/app/day-meter.ts";
import { loadSettings } from "../../src/app/settings.ts";
import { checkModel, modelChecks } from "../../src/cli/doctor/models.ts";
import { folderWith } from "../config/folder.ts";
import { startDiscord } from "../servers/discord/index.ts";
import { startGitHub } from "../servers/github/index.ts";
import { type SeenRequest, startModelServer } from "../servers/model/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import { runCli, type Setting } from "../support/serve.ts";

const TRACKER = fileURLToPath(new URL("../servers/mcp/stdio.mjs", import.meta.url));

async function started<Server extends { close(): Promise<unknown> }>(starting: Promise<Server>) {
  const server = await starting;
  onTestFinished(async () => void (await server.close()));
  return server;
}

function doctor(setting: Setting, settings: object = {}) {
  const files = { "troupe.yaml": stringify({ sandbox: "off", ...settings }), ...setting.files };
  const env = { TROUPE_EMBEDDED_MODEL: undefined, ...setting.env };
  return runCli(["doctor"], { ...setting, files, env });
}

const LOOK_UP = { toolCalls: [{ name: "look_up", arguments: { key: "colour" } }] };
const callsItsTool = ({ last }: SeenRequest) => (last === "teal" ? "It is teal." : LOOK_UP);

test.each([
  [["OK"], 'did not call the tool that it was asked to, and wrote "OK"'],
  [[""], "its reply was empty"],
  [[{ toolCalls: [{ name: "look_up", arguments: "{key" }] }], "arguments that are not JSON"],
  [[LOOK_UP, ""], "its reply to a tool's result was empty"],
])("a model that answers %j fails", async (replies, fault) => {
  const model = await started(startModelServer(() => replies.shift() ?? "", { dialect: "vllm" }));
  const [finding] = await checkModel("default", { model: "m", baseUrl: model.url });
  expect(finding).toEqual({ level: "failed", text: expect.stringContaining(fault) });
});

test("its calls count towards the day's total", async () => {
  const usage = { input: 1000, output: 1000 };
  const model = await started(startModelServer(() => ({ text: "OK", usage })));
  const models = { default: { model: "m", price: { input: 500, output: 1500 } } };
  const cwd = folderWith({ "troupe.yaml": stringify({ models }) });
  const { settings } = loadSettings({ cwd, env: model.env });
  await modelChecks(settings)[0].run();
  const more = addToDay(settings, { usd: 49, caps: { user: 99, day: 50 } });
  await expect(more).rejects.toMatchObject({ cap: "day", leftUsd: 48 });
});

test("Ollama's window is read from the server, and a small one comes with its remedy", async () => {
  const model = await started(startModelServer(callsItsTool, { dialect: "ollama", window: 2048 }));
  const { stdout } = await doctor({ env: model.providerEnv });
  expect(stdout).toMatch(/! Model +Its context window is 2,048 tokens.*OLLAMA_CONTEXT_LENGTH/);
});

test("a sound set-up passes with one small tool call, and opens no connection for events", async () => {
  const slack = await started(startSlack());
  const discord = await started(startDiscord());
  const model = await started(startModelServer(callsItsTool));
  const den = discord.addServer("Den", [discord.addUser("Sam", { outsider: true })]);
  const { code, stdout } = await doctor({ servers: [slack, discord, model] });
  expect(stdout).toContain(`Troupe works in Local (${discord.serverId}).`);
  expect(stdout).toMatch(new RegExp(`! Discord .*"Den" \\(${den.id}\\).*access.discord.servers`));
  expect(stdout).toMatch(/✓ Slack +The bot is @\S+ in Local, with every scope/);
  expect(stdout).toMatch(/✓ Slack +The app-level token can open Socket Mode/);
  expect(stdout).toMatch(/✓ Discord +The bot is .*, with Message Content Intent/);
  expect(stdout).toMatch(/✓ Discord +It has every permission/);
  expect(stdout).toMatch(/✓ Model +gpt-5-mini answers, and calls tools/);
  expect(stdout).toMatch(/✓ Model +Its context window is 400,000 tokens/);
  expect(stdout).toMatch(/✓ Database/);
  expect(code).toBe(0);
  expect(slack.connections()).toBe(0);
  expect(discord.requests).not.toContain("GET /gateway/bot");
  expect(model.requests).toHaveLength(2);
  expect(model.requests[0].text.length).toBeLessThan(100);
  expect([...slack.violations, ...discord.violations, ...model.violations]).toEqual([]);
});

test("with nothing set up it names the embedded model, and fetches nothing", async () => {
  const cwd = folderWith();
  const { code, stdout } = await doctor({ cwd });
  expect(stdout).toMatch(/! Chat +Neither Slack nor Discord/);
  expect(stdout).toMatch(/! Model +None is set up, so a small embedded model will be used/);
  expect(code).toBe(0);
  expect(readdirSync(join(cwd, ".troupe"))).toEqual([".gitignore", "reserve", "troupe.db"]);

  const off = await doctor({ env: { TROUPE_EMBEDDED_MODEL: "off" } });
  expect(off).toMatchObject({ code: 2, stdout: expect.stringContaining("embedded model is off") });
});

test("every refused token is told at once, with its remedy and without the token", async () => {
  const slack = await started(startSlack());
  const discord = await started(startDiscord());
  const refusal = { status: 401, body: { error: { message: "Bad key hunter2-model" } } };
  const model = await started(startModelServer(() => refusal));
  const env = {
    SLACK_BOT_TOKEN: "xoxb-hunter2",
    SLACK_APP_TOKEN: "xapp-hunter2",
    DISCORD_TOKEN: "hunter2-discord",
    OPENAI_API_KEY: "hunter2-model",
  };
  const account = { slack: "xoxb-hunter2-own", discord: "hunter2-own" };
  const team = stringify({ name: "t", roles: [{ name: "Ada", account, actions: "Act" }] });
  const { code, stdout, stderr } = await doctor(
    { servers: [slack, discord, model], env, files: { "t.yaml": team } },
    { teams: ["t.yaml"] },
  );
  expect(stdout).toMatch(/refused SLACK_BOT_TOKEN.*OAuth & Permissions/);
  expect(stdout).toMatch(/refused SLACK_APP_TOKEN.*connections:write/);
  expect(stdout).toMatch(/refused the token in Ada's account.slack/);
  expect(stdout).toMatch(/Discord refused the bot token.*Reset Token/);
  expect(stdout).toMatch(/Discord refused the token of Ada's own account/);
  expect(stdout).toMatch(/needs a valid key/);
  expect(stdout).toContain("6 faults to mend.");
  expect(stdout + stderr).not.toContain("hunter2");
  expect(code).toBe(2);
});

test("it names the missing scope, intent, permission and invitation", async () => {
  const slack = await started(startSlack());
  const discord = await started(startDiscord());
  slack.scopes.delete("files:read");
  discord.world.messageContent = false;
  discord.world.home.botPermissions -= 1n << 29n;
  const { code, stdout } = await doctor({ servers: [slack, discord] });
  expect(stdout).toMatch(/✗ Slack .*reading attachments.*Add files:read .*reinstall/);
  expect(stdout).toMatch(/✗ Discord +Message Content Intent is off/);
  expect(stdout).toMatch(/! Discord .*lack Manage Webhooks\./);
  expect(code).toBe(2);

  discord.world.bot.outsideServer = true;
  const outside = await doctor({ servers: [discord] });
  expect(outside.stdout).toMatch(/in no server. Invite it: https:.*permissions=309774634048/);
});

test("a server that is down is a failure, not a wrong setting", async () => {
  const model = await started(startModelServer(() => ({ status: 503, body: "down" })));
  const { code, stdout } = await doctor({ servers: [model] });
  expect(stdout).toMatch(/✗ Model .*overloaded or failing/);
  expect(code).toBe(1);
});

test("a broken team and database do not stop the other checks", async () => {
  const cwd = folderWith();
  const mcp = {
    tracker: {
      command: process.execPath,
      args: [TRACKER],
      env: { TRACKER_FILE: join(cwd, "log") },
    },
    absent: { command: "troupe-no-such-server" },
  };
  const files = { "t.yaml": "name: t\nrols: []", ".troupe/troupe.db": "not a database".repeat(99) };
  const { code, stdout } = await doctor({ cwd, files }, { teams: ["t.yaml"], mcp });
  expect(stdout).toMatch(/✗ Teams .*t\.yaml:\d/);
  expect(stdout).toMatch(/✗ Database .*TROUPE_DATA_DIR/);
  expect(stdout).toMatch(/✓ MCP +tracker offers \d+ tools/);
  expect(stdout).toMatch(/✗ MCP .*troupe-no-such-server/);
  expect(code).toBe(2);
});

describeSandboxed("repositories", () => {
  test("each is cloned, set up and tested, and its workspace is removed", async () => {
    const github = await started(startGitHub());
    const { url } = github.seed("acme/shop", { "README.md": "Shop" });
    const shop = { url, token: github.token, channels: ["C1"] };
    const repos = {
      good: { ...shop, setup: "echo built >product", test: "grep built product" },
      locked: { ...shop, token: "hunter2-github" },
      unbuilt: { ...shop, setup: "echo no compiler; exit 7" },
      red: { ...shop, channels: [], test: "echo cart is wrong; exit 1" },
    };
    const cwd = folderWith();
    const { code, stdout } = await doctor({ cwd }, { sandbox: "auto", repos });
    expect(stdout).toMatch(/✓ Sandbox/);
    expect(stdout).toMatch(/✓ Browser +Chromium opened|! Browser .*marked as not seen/);
    expect(stdout).toMatch(/✓ Repository +good is cloned and set up.\n.*The tests of good pass/);
    expect(stdout).toMatch(/✗ Repository .*repos\.locked\.token/);
    expect(stdout).toMatch(/✗ Repository .*"unbuilt" failed with exit code 7.*\n +no compiler/);
    expect(stdout).toMatch(/✗ Repository +The tests of red fail.*\n +cart is wrong/s);
    expect(stdout).toMatch(/! Repository .*repos\.red\.channels/);
    expect(stdout).not.toContain("hunter2");
    expect(code).toBe(2);
    const workspaces = join(cwd, ".troupe/workspaces");
    expect(existsSync(workspaces) ? readdirSync(workspaces) : []).toEqual([]);
  });
});
