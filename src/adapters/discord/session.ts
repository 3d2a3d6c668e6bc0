import { type APIApplication, type APIUser, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import type { CommandInfo } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Account } from "../../ports/platform.ts";
import { Accounts } from "./accounts.ts";
import { type Clients, createClients } from "./clients.ts";
import { explainLogin } from "./errors.ts";
import { Members } from "./members.ts";
import { Owners } from "./owners.ts";
import { Places } from "./places.ts";
import { Servers } from "./servers.ts";
import type { DiscordSettings } from "./settings.ts";

/** What every part of the adapter works with. None of it needs the gateway, which only saves it requests. */
export interface Session extends Clients {
  botId: string;
  applicationId: string;
  accounts: Accounts;
  servers: Servers;
  places: Places;
  members: Members;
  owners: Owners;
  /** `access.discord.servers`. */
  listedServers: string[];
  commands: CommandInfo[];
  logger: Logger;
  /** For a fault that lasts until someone mends it: each distinct message is logged once. */
  warnOnce(message: string): void;
}

export interface DiscordOptions {
  logger: Logger;
  /** The roles' own bots. */
  accounts: Account[];
  /** `access.discord.servers`, so that the log can name the servers that are left out. */
  listedServers?: string[];
}

/** Checks every token, so that a wrong one does not use up the day's log-ins. */
export async function openSession(
  { token, apiUrl }: DiscordSettings,
  options: DiscordOptions,
  commands: CommandInfo[] = [],
): Promise<Session> {
  const { logger } = options;
  const clients = createClients(token, apiUrl);
  const { rest } = clients;
  const [bot, application] = await Promise.all([
    rest.get(Routes.user()) as Promise<APIUser>,
    rest.get(Routes.currentApplication()) as Promise<APIApplication>,
  ]).catch((error: unknown) => {
    throw explainLogin(error);
  });
  const accounts = new Accounts(apiUrl);
  await Promise.all(options.accounts.map((account) => accounts.open(account)));

  const members = new Members(rest);
  const said = new LRUCache<string, true>({ max: 1000 });
  return {
    ...clients,
    botId: bot.id,
    applicationId: application.id,
    accounts,
    servers: new Servers(rest, bot.id),
    places: new Places(rest),
    members,
    owners: new Owners(rest, members, application),
    listedServers: options.listedServers ?? [],
    commands,
    logger,
    warnOnce(message: string): void {
      if (!said.has(message)) logger.warn({}, message);
      said.set(message, true);
    },
  };
}
