import { type APIGuildMember, type REST, Routes } from "discord.js";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { attempt, Code, hasCode } from "./errors.ts";

export interface Member {
  roles: string[];
  nick?: string | null;
}

const NOT_THERE = [Code.unknownMember, Code.unknownUser, Code.unknownServer, Code.missingAccess];

/** Who is in a server, and who is not. Asking about one person needs no privileged intent. */
export class Members {
  readonly #known = new AnswerCache<Member | undefined>({ max: 20_000, ttl: MINUTE_MS });
  readonly #rest: REST;

  constructor(rest: REST) {
    this.#rest = rest;
  }

  async find(server: string, user: string): Promise<Member | undefined> {
    if (![server, user].every((id) => /^\d{1,20}$/.test(id))) return undefined;
    return this.#known.get(`${server}:${user}`, () =>
      attempt({ action: "look up a member" }, () => this.#ask(server, user)),
    );
  }

  isKnown(server: string, user: string): boolean {
    return this.#known.peek(`${server}:${user}`) !== undefined;
  }

  /** Caches the member that an event carries, which saves a request. */
  note(server: string, user: string, { roles, nick }: Member): void {
    this.#known.set(`${server}:${user}`, { roles, nick });
  }

  async #ask(server: string, user: string): Promise<Member | undefined> {
    try {
      const member = (await this.#rest.get(Routes.guildMember(server, user))) as APIGuildMember;
      return { roles: member.roles, nick: member.nick };
    } catch (error) {
      if (hasCode(error, ...NOT_THERE)) return undefined;
      throw error;
    }
  }
}
