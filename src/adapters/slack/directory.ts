import type { UsersInfoResponse, WebClient } from "@slack/web-api";
import type { Directory } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { allPages } from "./audience.ts";
import { attempt, refusalOf } from "./errors.ts";
import type { Identity } from "./identity.ts";
import { isDirect } from "./ids.ts";
import { memberOf } from "./lookups.ts";
import { isOutsider } from "./outsiders.ts";

const READERS = { action: "check who can read this Slack channel" };

/** Answers the questions of the access rules. A look-up that fails is an error, and never a yes or a no. */
export class SlackDirectory implements Directory {
  readonly #client: WebClient;
  readonly #identity: () => Promise<Identity>;
  readonly #logger: Logger;
  readonly #admins = new AnswerCache<boolean>({ max: 20_000, ttl: MINUTE_MS });
  readonly #groups = new AnswerCache<Set<string>>({ max: 20_000, ttl: MINUTE_MS });

  constructor(client: WebClient, identity: () => Promise<Identity>, logger: Logger) {
    this.#client = client;
    this.#identity = identity;
    this.#logger = logger;
  }

  isAdmin(user: string): Promise<boolean> {
    return this.#admins.get(user, () => this.#readAdmin(user));
  }

  async isInAny(user: string, groups: string[]): Promise<boolean> {
    const answers = await Promise.allSettled(
      groups.map((group) => this.#groups.get(group, () => this.#readGroup(group))),
    );
    if (answers.some((answer) => answer.status === "fulfilled" && answer.value.has(user))) {
      return true;
    }
    const failure = answers.find((answer) => answer.status === "rejected");
    if (failure) throw failure.reason;
    return false;
  }

  async zoneOf(id: string): Promise<string | undefined> {
    return (await this.#describe(id))?.tz;
  }

  async mayRead(id: string, channel: string): Promise<boolean> {
    const user = await this.#describe(id);
    if (!user || user.deleted) return false;
    if (isDirect(channel)) return true;
    try {
      const info = await attempt(READERS, () => this.#client.conversations.info({ channel }));
      if (!info.channel?.is_private && !user.is_restricted) return true;
      const members = allPages((page) => this.#client.conversations.members({ channel, ...page }));
      return (await members).includes(id);
    } catch (error) {
      // An app that may not list a channel's members cannot tell that one has left.
      if (refusalOf(error) === "missing_scope") return true;
      throw error;
    }
  }

  async #readAdmin(id: string): Promise<boolean> {
    const user = await this.#describe(id, "tell who is a Slack admin");
    // An outsider may well be an admin of their own workspace.
    if (!user || isOutsider(await this.#identity(), undefined, memberOf(id, user))) return false;
    return [user, user.enterprise_user].some((rights) => rights?.is_admin || rights?.is_owner);
  }

  async #describe(
    user: string,
    action = "look up a person in Slack",
  ): Promise<UsersInfoResponse["user"]> {
    try {
      return (await attempt({ action }, () => this.#client.users.info({ user }))).user;
    } catch (error) {
      if (["user_not_found", "user_not_visible"].includes(refusalOf(error) ?? "")) return undefined;
      throw error;
    }
  }

  async #readGroup(usergroup: string): Promise<Set<string>> {
    try {
      const { users } = await attempt({ action: `read the Slack user group ${usergroup}` }, () =>
        this.#client.usergroups.users.list({ usergroup }),
      );
      return new Set(users);
    } catch (error) {
      if (!["no_such_subteam", "subteam_not_found"].includes(refusalOf(error) ?? "")) throw error;
      this.#logger.warn(
        { platform: "slack" },
        `Slack has no user group ${usergroup}, so it admits nobody. In access.slack, name a group by its id, such as S0123ABCD.`,
      );
      return new Set();
    }
  }
}
