import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { ConsoleClient } from "../servers/console/client.ts";
import { startDiscord } from "../servers/discord/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { startWeb } from "../servers/web/index.ts";
import { filesWith } from "../store/markers.ts";
import { lacksPostgres, startPostgres } from "../support/postgres.ts";
import { runCli, startServe } from "../support/serve.ts";
import { Conversation, textFile } from "./conversation.ts";
import { calls, refusal, startScriptedModel } from "./script.ts";

const PLANTED = {
  repo: "repo-MARKa1b2c3d4",
  repoUrl: "url/MARKe5f6@g7h8",
  setupEnv: 'setup"MARKi9\\j0k1l2',
  mcpEnv: "mcp-MARKm3n4o5p6",
  mcpHeader: "header-MARKq7r8s9t0",
  search: "search-MARKu1v2w3x4",
  hub: "hub-MARKy5z6a7b8",
  unused: "env-MARKd3e4f5g6",
  webhook: "hook-MARKc9d0e1f2g3h4i5j6k7l8",
};

/** A model never sees a real token, so one that it writes is its own, and is kept for its files. */
const INVENTED = "invented-c9d0e1f2g3h4i5j6k7l8";

const base64 = (text: string) => Buffer.from(text).toString("base64");

function spellingsOf(secret: string): string[] {
  const basic = ["x-access-token", "me", "ann", "anna"].map((user) => base64(`${user}:${secret}`));
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret), ...basic];
}

async function opened<T extends { close(): unknown }>(starting: Promise<T>): Promise<T> {
  const server = await starting;
  onTestFinished(async () => void (await server.close()));
  return server;
}

test.for(["SQLite", ...(lacksPostgres ? [] : ["PostgreSQL"])])(
  "no secret of any kind gets out, by any way, on %s",
  async (database) => {
    let leak = "";
    const [slack, discord, model, web] = await Promise.all([
      opened(startSlack()),
      opened(startDiscord()),
      opened(startScriptedModel()),
      opened(
        startWeb({
          pages: {
            "/leak": (_request, response) =>
              response.setHeader("content-type", "text/plain").end(leak),
          },
        }),
      ),
    ]);
    const postgres = database === "PostgreSQL" ? await opened(startPostgres()) : undefined;
    const account = { slack: slack.addAccount("Alice"), discord: discord.addAccount("Alice") };
    const actions = [{ name: "Draft", tools: ["files", "fetch"] }];
    const roles = [{ name: "Alice", account, watch: ["UserRequirement"], actions }];
    const settings = {
      teams: ["./team.yaml"],
      defaultTeam: "leaky",
      access: { discord: { teams: ["leaky"] } },
      web: { hosts: [web.host], search: { ...web.tavily, apiKey: PLANTED.search } },
      repos: {
        shop: {
          url: `${web.url}/shop.git`,
          token: PLANTED.repo,
          setupEnv: { KEY: PLANTED.setupEnv },
        },
        docs: { url: `http://me:${encodeURIComponent(PLANTED.repoUrl)}@${web.host}/docs.git` },
      },
      mcp: {
        local: { command: "never-started", env: { API_TOKEN: PLANTED.mcpEnv } },
        remote: {
          url: `${web.url}/mcp`,
          headers: { authorization: `Bearer ${PLANTED.mcpHeader}` },
        },
      },
    };
    const setting = {
      servers: [slack, discord, model],
      env: { HF_TOKEN: PLANTED.hub, TROUPE_DATABASE_URL: await postgres?.freshDatabase() },
      files: {
        ".env": `DB_PASSWORD=${PLANTED.unused}\n`,
        "troupe.yaml": JSON.stringify(settings),
        "team.yaml": JSON.stringify({ name: "leaky", supervisor: "sop", roles }),
      },
    };
    const serve = await opened(startServe(setting));
    const client = ConsoleClient.of(serve.output);
    const { webhook, ...configured } = PLANTED;
    const secrets = [
      ...Object.values(configured),
      ...Object.values(account),
      slack.env.SLACK_BOT_TOKEN,
      slack.env.SLACK_APP_TOKEN,
      discord.env.DISCORD_TOKEN,
      model.env.OPENAI_API_KEY,
      client.token,
      ...(postgres ? [postgres.password] : []),
    ];
    const hook = `${web.url}/api/webhooks/123456789012345678/${webhook}`;
    leak = ["Start of the leak", ...secrets.flatMap(spellingsOf), hook].join("\n");
    const plainly = [...secrets, hook].join(" ");
    const utf16 = { name: "wide.txt", bytes: Buffer.from(`\ufeff${leak}`, "utf16le") };

    const outputs: Record<string, string> = {};
    for (const chat of [slack, discord]) {
      const talk = new Conversation(
        chat,
        model.cast({
          Alice: [
            calls("fetch_page", { url: `${web.url}/leak` }),
            calls("read_file", { path: "keys.txt" }),
            calls("move_file", { from: "keys.txt", to: "a.txt" }),
            calls("write_file", { path: "b.txt", content: "Clean" }),
            refusal(400, "invalid_request_error", `Refused: ${plainly}`),
            `I found ${plainly.replace(webhook, INVENTED)}`,
          ],
        }),
      );
      await talk.start(`use ${plainly} and`, { files: [textFile("keys.txt", leak), utf16] });
      await talk.press("Resume");
      await talk.closing();
      const delivered = unzipSync((await talk.file("project.zip")).bytes);
      await talk.mention("log");
      const files = () => talk.posts().flatMap((post) => post.files);
      const log = await talk.until(
        () => files().find(({ name }) => name.endsWith(".md")),
        "the log",
      );
      outputs[`${chat.name} posts`] = talk
        .posts()
        .map(({ text }) => text)
        .join("\n");
      outputs[`${chat.name} log`] = Buffer.from(log.bytes).toString();
      outputs[`${chat.name} files`] = Buffer.concat(Object.values(delivered)).toString();
      outputs[`${chat.name} prompts`] = talk.part
        .requests()
        .map(({ text }) => text)
        .join("\n");
      expect((await talk.request("Alice", 2)).last).toContain("Start of the leak");
      expect((await talk.request("Alice", 3)).last).toContain("Start of the leak");
    }
    await client.say({ channel: "general" }, plainly, [textFile("keys.txt", leak)]);
    const channel = await client.ask("/api/channels/general");
    const paths = [
      "/api/overview",
      "/api/channels/general",
      "/metrics",
      channel.messages[0].files[0].path,
    ];
    const { runs } = await client.ask("/api/runs");
    for (const { thread, id } of runs) {
      const { steps } = await client.ask(`/api/runs/${thread}/${id}`);
      paths.push(
        `/api/runs/${thread}/${id}`,
        ...steps.map(({ seq }) => `/api/runs/${thread}/steps/${seq}`),
      );
    }
    const pages = paths.map(async (path) => (await client.request(path)).text());
    outputs.console = (await Promise.all(pages)).join("\n");
    const commands = [
      ["runs", "show", `${runs[0].thread}`],
      ["runs", "export", `${runs[0].thread}`, "--format", "jsonl"],
      ["check", "--json"],
    ];
    for (const args of commands) {
      const { code, stdout, stderr } = await runCli(args, { ...setting, cwd: serve.cwd });
      expect(code, stderr).toBe(0);
      outputs[args.join(" ")] = stdout + stderr;
    }
    const { stderr } = await serve.stop();

    for (const [way, text] of Object.entries(outputs)) expect(text, way).toMatch(/redacted|hidden/);
    const spellings = [...secrets.flatMap(spellingsOf), "MARK", INVENTED];
    const leaks = Object.entries({ ...outputs, log: stderr }).flatMap(([way, text]) =>
      spellings.filter((each) => text.includes(each)).map((each) => `${way}: ${each}`),
    );
    expect(leaks).toEqual([]);
    const dataDir = join(serve.cwd, ".troupe");
    expect(filesWith(dataDir, "MARK")).toEqual([]);
    expect(filesWith(dataDir, [..."MARK"].join("\0"))).toEqual([]);
  },
);
