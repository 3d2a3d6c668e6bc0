import type { DiscordBot } from "../../adapters/discord/diagnose.ts";
import type { DiscordSettings, Settings, SlackSettings } from "../../config/settings.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { listOf } from "../../team/text/text.ts";
import { type Check, type Finding, note, ok, wrongSetup } from "./finding.ts";

interface Account {
  name: string;
  token: string;
}

export function platformChecks(
  { slack, discord, access }: Settings,
  teams: TeamDefinition[],
): Check[] {
  if (!slack && !discord) {
    const text = "Neither Slack nor Discord is set up, so only the console works. Run troupe init.";
    return [{ subject: "Chat", run: async () => [note(text)] }];
  }
  return [
    ...(slack ? slackChecks(slack, accountsOn("slack", teams)) : []),
    ...(discord
      ? discordChecks(discord, access.discord.servers, accountsOn("discord", teams))
      : []),
  ];
}

function accountsOn(platform: "slack" | "discord", teams: TeamDefinition[]): Account[] {
  const byToken = new Map<string, Account>();
  for (const { name, account } of teams.flatMap(({ roles }) => roles)) {
    const token = account?.[platform];
    if (token) byToken.set(token, { name, token });
  }
  return [...byToken.values()];
}

function slackChecks(
  { botToken, appToken, apiUrl, port }: SlackSettings,
  accounts: Account[],
): Check[] {
  const httpMode = note(
    `HTTP mode, on port ${port}. Only a request from Slack can prove SLACK_SIGNING_SECRET: see docs/slack.md.`,
  );
  const runs = [
    () => checkSlackBot({ token: botToken }, apiUrl),
    async () => (appToken ? checkSlackApp(appToken, apiUrl) : [httpMode]),
    ...accounts.map((account) => () => checkSlackBot(account, apiUrl)),
  ];
  return runs.map((run) => ({ subject: "Slack", run }));
}

export async function checkSlackBot(
  account: { name?: string; token: string },
  apiUrl: string | undefined,
): Promise<Finding[]> {
  const { inspectBot } = await import("../../adapters/slack/diagnose.ts");
  const { description, gaps, advice } = await inspectBot(account, apiUrl);
  const who = `${account.name ? `${account.name}'s own bot` : "The bot"} is ${description}`;
  if (!gaps) {
    return [ok(`${who}.`), note("Slack did not list its scopes. Compare them with docs/slack.md.")];
  }
  if (advice) return [ok(`${who}.`), note(advice)];
  return gaps.length > 0
    ? [ok(`${who}.`), ...gaps.map(wrongSetup)]
    : [ok(`${who}, with every scope.`)];
}

export async function checkSlackApp(token: string, apiUrl: string | undefined): Promise<Finding[]> {
  const { checkAppToken } = await import("../../adapters/slack/diagnose.ts");
  await checkAppToken(token, apiUrl);
  return [ok("The app-level token can open Socket Mode.")];
}

function discordChecks(
  { token, apiUrl }: DiscordSettings,
  listed: string[],
  accounts: Account[],
): Check[] {
  const runs = [
    () => checkDiscordBot(token, apiUrl, listed),
    ...accounts.map((account) => async () => {
      const { Accounts } = await import("../../adapters/discord/accounts.ts");
      await new Accounts(apiUrl).open(account);
      return [ok(`The token of ${account.name}'s own bot works.`)];
    }),
  ];
  return runs.map((run) => ({ subject: "Discord", run }));
}

/** Strangers' servers beside the operator's own are no fault. */
export function serverFindings({ servers, refused }: DiscordBot): Finding[] {
  if (servers.length === 0) return refused.map(wrongSetup);
  const served = servers.map(({ id, name }) => `${name} (${id})`);
  return [ok(`Troupe works in ${listOf(served)}.`), ...refused.map(note)];
}

async function checkDiscordBot(
  token: string,
  apiUrl: string | undefined,
  listed: string[],
): Promise<Finding[]> {
  const { inspectBot } = await import("../../adapters/discord/diagnose.ts");
  const bot = await inspectBot(token, apiUrl, listed);
  const { name, invite, gaps, servers, refused } = bot;
  const findings = [
    ok(`The bot is ${name}${gaps.length > 0 ? "" : ", with Message Content Intent"}.`),
    ...gaps.map(wrongSetup),
    ...serverFindings(bot),
  ];
  if (servers.length + refused.length === 0)
    findings.push(wrongSetup(`It is in no server. Invite it: ${invite}`));
  const complete = servers.filter(({ lacks }) => !lacks).map((server) => server.name);
  if (complete.length > 0) findings.push(ok(`It has every permission in ${listOf(complete)}.`));
  for (const server of servers.filter(({ lacks }) => lacks)) {
    const remedy = `Grant that in its channels, or invite it again: ${invite}`;
    findings.push(note(`In ${server.name} its roles lack ${server.lacks}. ${remedy}`));
  }
  return findings;
}
