import {
  type APIApplication,
  type APIUser,
  ApplicationFlags,
  PermissionsBitField,
  type RESTGetAPICurrentUserGuildsResult,
  Routes,
} from "discord.js";
import { listOf } from "../../team/text/text.ts";
import { createClients } from "./clients.ts";
import { attempt } from "./errors.ts";
import { Members } from "./members.ts";
import { describeRefused, Owners } from "./owners.ts";
import { inviteLink } from "./permissions.ts";
import { Servers } from "./servers.ts";

/** The first is for verified applications, and the second for the rest. */
const MESSAGE_CONTENT =
  ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

export interface DiscordBot {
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
