import { PermissionFlagsBits } from "discord.js";
import type { Directory } from "../../ports/chat.ts";
import { MINUTE_MS } from "../shared/answer-cache.ts";
import { whichPass } from "./owners.ts";
import { isAdministrator, permissionsOf } from "./permissions.ts";
import type { Session } from "./session.ts";

/** Discord tells of one server at a time, and anyone at all can send the bot a direct message. */
const MOST_SERVERS_ASKED = 20;
const MOST_MISSES_A_MINUTE = 200;

export class ServerDirectory implements Directory {
  readonly #session: Session;
  #misses = { count: 0, until: 0 };

  constructor(session: Session) {
    this.#session = session;
  }

  async isAdmin(user: string, server: string | undefined): Promise<boolean> {
    const member = server && (await this.#session.members.find(server, user));
    if (!server || !member) return false;
    return isAdministrator(await this.#session.servers.get(server), user, member.roles);
  }

  async isInAny(user: string, groups: string[], server: string | undefined): Promise<boolean> {
    if (!server || groups.length === 0) return false;
    const member = await this.#session.members.find(server, user);
    return member?.roles.some((role) => groups.includes(role)) ?? false;
  }

  async mayRead(user: string, channel: string): Promise<boolean> {
    const { places, members, servers } = this.#session;
    const { guildId } = await places.find(channel);
    if (!guildId) return true;
    const member = await members.find(guildId, user);
    if (!member) return false;
    const { permission_overwrites: overwrites = [] } = await places.describe(channel);
    const granted = permissionsOf(await servers.get(guildId), user, member.roles, overwrites);
    return (granted & PermissionFlagsBits.ViewChannel) !== 0n;
  }

  async isOwnersServer(server: string): Promise<boolean> {
    return this.#session.owners.administer(await this.#session.servers.get(server));
  }

  /** Past its bounds it leaves servers out, which keeps people out and never lets one in. */
  async serversOf(user: string, among: string[]): Promise<string[]> {
    const { servers, members, warnOnce } = this.#session;
    const candidates = await whichPass(await servers.ids(), async (id) =>
      among.length > 0 ? among.includes(id) : this.isOwnersServer(id),
    );
    if (candidates.length > MOST_SERVERS_ASKED) {
      warnOnce(
        `The sender of a direct message is looked for in only ${MOST_SERVERS_ASKED} Discord ` +
          "servers. List those that count under access.",
      );
    }
    const found = await Promise.all(
      candidates.map(async (server, index) => {
        if (members.isKnown(server, user)) return Boolean(await members.find(server, user));
        return index < MOST_SERVERS_ASKED && this.#askWithinBudget(server, user);
      }),
    );
    return candidates.filter((_server, index) => found[index]);
  }

  async #askWithinBudget(server: string, user: string): Promise<boolean> {
    const now = performance.now();
    if (now >= this.#misses.until) this.#misses = { count: 0, until: now + MINUTE_MS };
    const misses = this.#misses;
    if (misses.count >= MOST_MISSES_A_MINUTE) {
      this.#session.warnOnce(
        "Many strangers are sending the Discord bot direct messages. " +
          "While that lasts, a member's direct message may be refused too.",
      );
      return false;
    }
    misses.count++;
    const member = await this.#session.members.find(server, user);
    if (member) misses.count--;
    return member !== undefined;
  }
}
