import {
  type APIGuild,
  type APIGuildMember,
  type APIOverwrite,
  type APIRole,
  type ChannelType,
  type REST,
  type RESTGetAPICurrentUserGuildsResult,
  Routes,
} from "discord.js";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { attempt } from "./errors.ts";

/** What we read of any of Discord's kinds of channel. */
export interface ChannelData {
  id: string;
  type: ChannelType;
  name?: string | null;
  guild_id?: string;
  parent_id?: string | null;
  /** It is age-restricted. */
  nsfw?: boolean;
  last_message_id?: string | null;
  permission_overwrites?: APIOverwrite[];
  thread_metadata?: { locked?: boolean; archive_timestamp: string };
}

interface Role {
  name: string;
  permissions: bigint;
  /** Set on the role that Discord makes for a bot. */
  botId: string | undefined;
}

export interface Server {
  id: string;
  ownerId: string;
  roles: Map<string, Role>;
  botRoles: string[];
  /** Without threads. */
  channels: Map<string, { name: string; overwrites: APIOverwrite[] }>;
}

const SERVERS_PER_PAGE = 200;
const LOOKING_UP = { action: "look up a server" };

export function toServer(guild: APIGuild, channels: ChannelData[], botRoles: string[]): Server {
  const { id, owner_id: ownerId } = guild;
  const server: Server = { id, ownerId, botRoles, roles: new Map(), channels: new Map() };
  for (const role of guild.roles) setRole(server, role);
  for (const channel of channels) setChannel(server, channel);
  return server;
}

export function setRole(server: Server, { id, name, permissions, tags }: APIRole): void {
  server.roles.set(id, { name, permissions: BigInt(permissions), botId: tags?.bot_id });
}

export function setChannel(server: Server, channel: ChannelData): void {
  const { id, name, permission_overwrites: overwrites = [] } = channel;
  server.channels.set(id, { name: name ?? id, overwrites });
}

/** The bot's servers: as the gateway keeps them while it is connected, and otherwise by asking. */
export class Servers {
  /** Written by the gateway's events. */
  readonly mirrored = new Map<string, Server>();
  isMirrorCurrent = (): boolean => false;
  readonly #asked = new AnswerCache<Server>({ max: 200, ttl: MINUTE_MS });
  readonly #listed = new AnswerCache<string[]>({ max: 1, ttl: MINUTE_MS });
  readonly #rest: REST;
  readonly #botId: string;

  constructor(rest: REST, botId: string) {
    this.#rest = rest;
    this.#botId = botId;
  }

  current(id: string): Server | undefined {
    return this.isMirrorCurrent() ? this.mirrored.get(id) : undefined;
  }

  async get(id: string): Promise<Server> {
    return this.current(id) ?? this.#asked.get(id, () => this.#ask(id));
  }

  /** Asks Discord now, for a question that the cache or a late gateway event could answer wrongly. */
  refresh(id: string): Promise<Server> {
    this.#asked.forget(id);
    return this.#asked.get(id, () => this.#ask(id));
  }

  ids(): Promise<string[]> {
    return this.#listed.get("", () => attempt(LOOKING_UP, () => this.#list()));
  }

  /** Call this when the bot has joined or left a server. */
  forgetList(): void {
    this.#listed.forget("");
  }

  #ask(id: string): Promise<Server> {
    return attempt(LOOKING_UP, async () => {
      const [guild, channels, bot] = await Promise.all([
        this.#rest.get(Routes.guild(id)) as Promise<APIGuild>,
        this.#rest.get(Routes.guildChannels(id)) as Promise<ChannelData[]>,
        this.#rest.get(Routes.guildMember(id, this.#botId)) as Promise<APIGuildMember>,
      ]);
      return toServer(guild, channels, bot.roles);
    });
  }

  async #list(after = "0"): Promise<string[]> {
    const query = new URLSearchParams({ after, limit: String(SERVERS_PER_PAGE) });
    const page = await this.#rest.get(Routes.userGuilds(), { query });
    const ids = (page as RESTGetAPICurrentUserGuildsResult).map(({ id }) => id);
    return ids.length < SERVERS_PER_PAGE ? ids : [...ids, ...(await this.#list(ids.at(-1)))];
  }
}
