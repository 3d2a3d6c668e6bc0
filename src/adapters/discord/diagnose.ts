import {
  type APIApplication,
  type APIUser,
  ApplicationFlags,
  PermissionsBitField,
  type RESTGetAPICurrentUserGuildsResult,
  Routes,
} from "discord.js";
import { type Finding, note, ok, wrongSetup } from "../../ports/finding.ts";
import type { Account } from "../../ports/platform.ts";
import { listOf } from "../../team/text/text.ts";
import { Accounts } from "./accounts.ts";
import { createClients } from "./clients.ts";
import { attempt } from "./errors.ts";
import { Members } from "./members.ts";
import { describeRefused, Owners } from "./owners.ts";
import { inviteLink } from "./permissions.ts";
import { Servers } from "./servers.ts";

/** The first is for verified applications, and the second for the rest. */
const MESSAGE_CONTENT =
  ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

interface DiscordBot {
  name: string;
  invite: string;
  /** Faults in the Developer Portal, each with its remedy. */
  gaps: string[];
  /** Those that Troupe works in. `lacks` is about the bot's roles: a channel can grant or deny more. */
  servers: { id: string; name: string; lacks: string | undefined }[];
  /** For each of its other servers, why Troupe does not work there. */
  refused: string[];
}

/** Uses REST alone, and so spends none of the bot's daily gateway sessions. Rejects with a ChatError. */
export async function inspectBot(
  token: string,
  apiUrl: string | undefined,
  listed: string[],
): Promise<DiscordBot> {
  const { rest } = createClients(token, apiUrl);
  const get = <Answer>(route: `/${string}`): Promise<Answer> =>
    attempt({ action: "look up the bot" }, () => rest.get(route) as Promise<Answer>);
  const application = await get<APIApplication>(Routes.currentApplication());
  const joined = await get<RESTGetAPICurrentUserGuildsResult>(Routes.userGuilds());
  const details = new Servers(rest, (await get<APIUser>(Routes.user())).id);
  const owners = new Owners(rest, new Members(rest), application);
  const isServed = await Promise.all(
    joined.map(async ({ id }) =>
      listed.length > 0 ? listed.includes(id) : owners.administer(await details.get(id)),
    ),
  );
  const servers = joined.filter((_server, index) => isServed[index]);
  const invite = inviteLink(application.id);
  const needed = BigInt(new URL(invite).searchParams.get("permissions") ?? 0);
  return {
    name: application.name,
    invite,
    gaps: gapsOf(application),
    servers: servers.map(({ id, name, permissions }) => {
      const missing = new PermissionsBitField(BigInt(permissions)).missing(needed).map(spellOut);
      return { id, name, lacks: missing.length > 0 ? listOf(missing) : undefined };
    }),
    refused: joined
      .filter((server) => !servers.includes(server))
      .map((server) => describeRefused(server, listed)),
  };
}

/** Strangers' servers beside the operator's own are no fault. */
export function serverFindings({ servers, refused }: DiscordBot): Finding[] {
  if (servers.length === 0) return refused.map(wrongSetup);
  const served = servers.map(({ id, name }) => `${name} (${id})`);
  return [ok(`Troupe works in ${listOf(served)}.`), ...refused.map(note)];
}

export async function checkBot(
  token: string,
  apiUrl: string | undefined,
  listed: string[],
): Promise<Finding[]> {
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

export async function checkAccount(
  account: Account,
  apiUrl: string | undefined,
): Promise<Finding[]> {
  await new Accounts(apiUrl).open(account);
  return [ok(`The token of ${account.name}'s own bot works.`)];
}

function gapsOf({ id, flags, interactions_endpoint_url }: APIApplication): string[] {
  const portal = `https://discord.com/developers/applications/${id}`;
  const gaps: string[] = [];
  if (!(flags & MESSAGE_CONTENT)) {
    gaps.push(`Message Content Intent is off. Switch it on at ${portal}/bot`);
  }
  if (interactions_endpoint_url) {
    gaps.push(
      `Commands and buttons go to an Interactions Endpoint URL, and never reach Troupe. Clear it at ${portal}/information`,
    );
  }
  return gaps;
}

/** `SendMessagesInThreads` is "Send Messages in Threads" in Discord's settings. */
function spellOut(permission: string): string {
  return permission.replace(/(?<=[a-z])(?=[A-Z])/g, " ").replace(" In ", " in ");
}
