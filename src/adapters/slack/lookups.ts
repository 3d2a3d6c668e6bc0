import type { UsersInfoResponse, WebClient } from "@slack/web-api";
import type { Logger } from "../../ports/logger.ts";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { refusalOf, toChatError } from "./errors.ts";
import type { SlackFile } from "./payloads.ts";

const HOUR_MS = 60 * MINUTE_MS;

export interface Member {
  name: string;
  bot: boolean;
  team: string | undefined;
  /** Their Enterprise Grid organisation. */
  enterprise: string | undefined;
  /** Slack's own word for someone of another organisation whom we share no channel with. */
  stranger: boolean;
}

export function memberOf(id: string, user: UsersInfoResponse["user"]): Member {
  return {
    name: user?.profile?.display_name || user?.profile?.real_name || user?.name || id,
    bot: user?.is_bot === true,
    team: user?.team_id,
    enterprise: user?.enterprise_user?.enterprise_id,
    stranger: user?.is_stranger === true,
  };
}

/** Look-ups that fill in a message. One that fails gives undefined, unless it says otherwise. */
export class Lookups {
  readonly #client: WebClient;
  readonly #logger: Logger;
  // A failure is kept for a minute, so that it does not slow every event.
  readonly #members = new AnswerCache<Member | undefined>({
    max: 20_000,
    ttl: HOUR_MS,
    ttlOf: (found) => (found ? HOUR_MS : MINUTE_MS),
  });
  readonly #channels = new AnswerCache<{ name?: string; shared?: boolean }>({
    max: 5000,
    ttl: MINUTE_MS,
  });

  constructor(client: WebClient, logger: Logger) {
    this.#client = client;
    this.#logger = logger;
  }

  member(id: string): Promise<Member | undefined> {
    return this.#members.get(id, () => this.#optional(`user ${id}`, () => this.#findMember(id)));
  }

  /**
   * True only when Slack says so, or two bots could answer each other for ever. Rejects in an outage,
   * so that a person's message comes again and is not taken for deleted.
   */
  async isPerson(id: string): Promise<boolean> {
    try {
      return !((await this.member(id)) ?? (await this.#findMember(id))).bot;
    } catch (thrown) {
      const error = toChatError(thrown, { action: `look up user ${id}` });
      if (error.fault === "busy") throw error;
      return false;
    }
  }

  /** Leaves out a private channel's name. `shared` means shared with another organisation. */
  channel(id: string): Promise<{ name?: string; shared?: boolean }> {
    return this.#channels.get(id, async () => {
      const answer = await this.#optional(`channel ${id}`, () =>
        this.#client.conversations.info({ channel: id }),
      );
      if (!answer?.channel) return {};
      const { name, is_private, is_ext_shared } = answer.channel;
      return { name: is_private ? undefined : name, shared: is_ext_shared === true };
    });
  }

  /** Not cached: a file is asked about once, and would only fill the cache. */
  file(id: string): Promise<SlackFile | undefined> {
    return this.#optional(
      `file ${id}`,
      async () => (await this.#client.files.info({ file: id })).file,
    );
  }

  /** True only when Slack says so. */
  async isThreadGone(channel: string, ts: string): Promise<boolean> {
    try {
      await this.#client.conversations.replies({ channel, ts, limit: 1 });
      return false;
    } catch (error) {
      return refusalOf(error) === "thread_not_found";
    }
  }

  async #findMember(id: string): Promise<Member> {
    return memberOf(id, (await this.#client.users.info({ user: id })).user);
  }

  async #optional<T>(subject: string, find: () => Promise<T>): Promise<T | undefined> {
    try {
      return await find();
    } catch (error) {
      const { message } = toChatError(error, { action: `look up ${subject}` });
      this.#logger.debug({ platform: "slack" }, message);
      return undefined;
    }
  }
}
