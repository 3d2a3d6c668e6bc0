import { readFileSync } from "node:fs";
import { log } from "@clack/prompts";
import { parse } from "yaml";
import type { Env } from "../../config/field.ts";
import { type Finding, note, ok, wrongSetup } from "../doctor/finding.ts";
import { checkSlackApp, checkSlackBot, serverFindings } from "../doctor/platforms.ts";
import type { Changes } from "./env-file.ts";
import { askAndCheck, askSecret, showLink } from "./prompts.ts";

const MANIFEST = new URL("../../../config/slack-manifest.yaml", import.meta.url);

/** Each answer is saved at once: Discord shows a token only one time. */
export interface Setup {
  env: Env;
  save(changes: Changes): void;
}

function manifestLink(): string {
  const manifest = JSON.stringify(parse(readFileSync(MANIFEST, "utf8")));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(manifest)}`;
}

async function askToken(
  { env, save }: Setup,
  question: { variable: string; message: string; prefix?: string },
  check: (token: string) => Promise<Finding[]>,
): Promise<void> {
  const token = await askAndCheck<string>({
    ask: () => askSecret({ ...question, current: env[question.variable]?.trim() }),
    check,
    secretOf: (value) => value,
  });
  save({ [question.variable]: token });
}

export async function setUpSlack(setup: Setup): Promise<void> {
  const apiUrl = setup.env.SLACK_API_URL || undefined;
  showLink(
    "Create the Slack app. This link fills in its scopes, events and command:",
    manifestLink(),
  );
  log.step(
    "Under Basic Information, generate an app-level token with the scope connections:write.",
  );
  await askToken(
    setup,
    { variable: "SLACK_APP_TOKEN", message: "App-level token", prefix: "xapp-" },
    (token) => checkSlackApp(token, apiUrl),
  );
  log.step("Under OAuth & Permissions, install the app to your workspace.");
  await askToken(
    setup,
    { variable: "SLACK_BOT_TOKEN", message: "Bot User OAuth Token", prefix: "xoxb-" },
    (token) => checkSlackBot({ token }, apiUrl),
  );
  log.info("In each channel that should have the team, type /invite @Troupe.");
}

export async function setUpDiscord(setup: Setup, listedServers: string[]): Promise<void> {
  const apiUrl = setup.env.DISCORD_API_URL || undefined;
  showLink("Create an application:", "https://discord.com/developers/applications");
  log.step("On its Bot page, switch on Message Content Intent, then choose Reset Token.");
  let invite: string | undefined;
  await askToken(setup, { variable: "DISCORD_TOKEN", message: "Bot token" }, async (token) => {
    invite = undefined;
    const { inspectBot } = await import("../../adapters/discord/diagnose.ts");
    const bot = await inspectBot(token, apiUrl, listedServers);
    invite = bot.invite;
    // Another token would not mend a refused server, so that is only noted.
    const servers = bot.servers.length > 0 ? serverFindings(bot) : bot.refused.map(note);
    return [ok(`The bot is ${bot.name}.`), ...bot.gaps.map(wrongSetup), ...servers];
  });
  log.info(
    "Troupe works only in servers that the application's owner owns or administers, unless " +
      "access.discord.servers lists others. troupe doctor gives each server's id.",
  );
  if (invite)
    showLink("Invite it to your server, with exactly the permissions that it uses:", invite);
  else log.warn("Once the token works, troupe doctor gives the bot's invite link.");
}
