import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Conversation } from "../e2e/conversation.ts";
import { HANG, startScriptedModel } from "../e2e/script.ts";
import { teamFiles } from "../e2e/teams.ts";
import { startDiscord } from "../servers/discord/index.ts";
import { type SlackServer, startSlack } from "../servers/slack/index.ts";
import { type Ended, runCli, startServe } from "../support/serve.ts";

function expectRefusal({ code, stdout, stderr }: Ended, remedy: RegExp) {
  expect(stderr).toMatch(remedy);
  expect(code).toBe(2);
  expect(stdout).not.toContain("Troupe is ready");
  expect(stdout + stderr).not.toMatch(/\bat .*:\d+:\d+|hunter2/);
}

describe("exits 2 with the remedy, and with no stack trace or token", () => {
  let slack: SlackServer;
  let discord: Awaited<ReturnType<typeof startDiscord>>;
  beforeAll(async () => {
    [slack, discord] = await Promise.all([startSlack(), startDiscord()]);
  });
  afterAll(() => Promise.all([slack.close(), discord.close()]));

  test.each([
    ["SLACK_BOT_TOKEN", "xoxb-hunter2", /SLACK_BOT_TOKEN.*xoxb-/s],
    ["SLACK_APP_TOKEN", "xapp-hunter2", /SLACK_APP_TOKEN.*connections:write/s],
    ["SLACK_APP_TOKEN", undefined, /SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET/s],
  ])("on %s=%s", async (name, value, remedy) => {
    expectRefusal(await runCli(["serve"], { servers: [slack], env: { [name]: value } }), remedy);
  });

  test("on bad tokens for both platforms", async () => {
    const env = { DISCORD_TOKEN: "hunter2.hunter2", SLACK_BOT_TOKEN: "xoxb-hunter2" };
    const ended = await runCli(["serve"], { servers: [slack, discord], env });
    expectRefusal(ended, /Reset Token.*DISCORD_TOKEN/s);
    expect(ended.stdout + ended.stderr).toContain("Slack refused SLACK_BOT_TOKEN");
  });

  test("on a missing intent", async () => {
    discord.world.messageContent = false;
    expectRefusal(await runCli(["serve"], { servers: [discord] }), /Message Content Intent/);
  });

  test.each([
    ["a misspelt key", { "troupe.yaml": "\nbugdet: 3" }, /troupe.yaml:2.*bugdet.*budget/s],
    ["an unknown team", { "troupe.yaml": "defaultTeam: dve" }, /troupe.yaml:1.*dve.*dev/s],
    [
      "a cause that nobody produces",
      {
        "troupe.yaml": "teams: [./t.yaml]",
        "t.yaml": "name: t\nroles:\n  - name: A\n    watch: [Drfat]\n    actions: [Draft]",
      },
      /t.yaml:4.*Drfat.*UserRequirement/s,
    ],
  ])("on %s", async (_, files, remedy) => {
    expectRefusal(await runCli(["serve"], { files }), remedy);
  });

  test("beside another serve on the same data", async () => {
    const first = await startServe();
    onTestFinished(() => first.close());
    expectRefusal(await runCli(["serve"], { cwd: first.cwd }), /TROUPE_DATA_DIR/);
  });

  test("on a --config that is not there", async () => {
    expectRefusal(await runCli(["serve", "--config", "gone.yaml"]), /gone.yaml/);
  });
});

test("with nothing set up it starts, and says what to add", async () => {
  const serve = await startServe();
  onTestFinished(() => serve.close());
  const { code, stdout } = await serve.stop();
  expect(stdout).toMatch(/troupe init.*Slack or Discord/);
  expect(code).toBe(0);
});

test("reads .env, stops cleanly during a model call, and carries on at the next start", async () => {
  const [slack, model] = await Promise.all([startSlack(), startScriptedModel()]);
  for (const server of [slack, model]) onTestFinished(() => server.close());
  slack.scopes.delete("files:read");
  const variables = Object.entries({ ...slack.env, ...model.env });
  const dotenv = variables.map(([name, value]) => `${name}=${value}\n`).join("");
  const serve = await startServe({ files: { ...teamFiles(), ".env": dotenv } });
  onTestFinished(() => serve.close());
  await serve.process.printed("Add files:read");

  const t = new Conversation(slack, model.cast({ Bob: [HANG] }));
  await t.start();
  await t.request("Bob");
  expect((await serve.stop()).code).toBe(0);
  await serve.restart();
  await t.closing();
  expect(t.speeches()).toEqual(["Alice: Alice, take 1", "Bob: Bob, take 2"]);
  expect([...slack.violations, ...model.violations]).toEqual([]);
  for (const token of [slack.env.SLACK_BOT_TOKEN, model.env.OPENAI_API_KEY]) {
    expect(serve.output).not.toContain(token);
  }
});
