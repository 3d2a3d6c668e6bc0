import type { UsersInfoResponse, WebClient } from "@slack/web-api";
import { ChatError } from "../../ports/chat.ts";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { attempt } from "./errors.ts";
import type { Identity } from "./identity.ts";
import { isDirect } from "./ids.ts";

const PAGE_SIZE = 1000;
const MOST_PAGES = 15;
/** Slack describes about a hundred people a minute one by one. For more, its whole list is cheaper. */
const MOST_ASKED_SINGLY = 40;
const CHECKING = { action: "check who can read this Slack channel" };
const SHARED =
  "this channel is shared with other workspaces, so it is shown nothing from other channels.";

type User = NonNullable<UsersInfoResponse["user"]>;

/** A `member` can read every public channel, and a `guest` only those that they are in. */
type Standing = "member" | "guest" | "nobody";

/** Works out whether all who read one channel can read another. */
export class Audiences {
  readonly #client: WebClient;
  readonly #identity: () => Promise<Identity>;
  readonly #standings = new AnswerCache<Standing>({ max: 5000, ttl: MINUTE_MS });
  readonly #everyone = new AnswerCache<Map<string, Standing>>({ max: 1, ttl: 5 * MINUTE_MS });

  constructor(client: WebClient, identity: () => Promise<Identity>) {
    this.#client = client;
    this.#identity = identity;
  }

  async mayShow(there: string, here: string, asker: string | undefined): Promise<boolean> {
    if (there === here) return true;
    if (asker === undefined) return false;
    const audience = await this.#audienceOf(here, asker);
    if (isDirect(there)) return false;
    try {
      const isOpen = await this.#isOpenToMembers(there);
      // Any member of the workspace can open a public channel, whether they have joined it or not.
      if (!isOpen && audience.isPublic) return false;
      const inside = new Set(await this.#membersOf(there));
      const others = await this.#standingsOf(audience.people.filter((id) => !inside.has(id)));
      return others.every((each) => each === "nobody" || (isOpen && each === "member"));
    } catch (error) {
      if (error instanceof ChatError && error.fault !== "busy") return false;
      throw error;
    }
  }

  async #audienceOf(
    channel: string,
    asker: string,
  ): Promise<{ isPublic: boolean; people: string[] }> {
    if (isDirect(channel)) return { isPublic: false, people: [asker] };
    const info = await attempt(CHECKING, () => this.#client.conversations.info({ channel }));
    const { is_shared, is_ext_shared, is_org_shared, is_pending_ext_shared } = info.channel ?? {};
    if (is_shared || is_ext_shared || is_org_shared || is_pending_ext_shared) {
      throw new ChatError("rejected", SHARED);
    }
    const isPublic = !info.channel?.is_private && !info.channel?.is_mpim;
    return { isPublic, people: [...new Set([asker, ...(await this.#membersOf(channel))])] };
  }

  async #isOpenToMembers(id: string): Promise<boolean> {
    const { channel } = await attempt(CHECKING, () =>
      this.#client.conversations.info({ channel: id }),
    );
    if (!channel || channel.is_private || channel.is_group || channel.is_mpim || channel.is_im)
      return false;
    // On Enterprise Grid, a public channel may belong to another workspace.
    const { team } = await this.#identity();
    return [channel.context_team_id ?? team, ...(channel.shared_team_ids ?? [])].includes(team);
  }

  #membersOf(channel: string): Promise<string[]> {
    return allPages((page) => this.#client.conversations.members({ channel, ...page }));
  }

  async #standingsOf(ids: string[]): Promise<Standing[]> {
    const us = await this.#identity();
    if (ids.length > MOST_ASKED_SINGLY) {
      const everyone = await this.#everyone.get("", async () => {
        const users = await allPages((page) => this.#client.users.list(page));
        return new Map(users.map((user) => [user.id ?? "", standingOf(us, user as User)]));
      });
      return ids.map((id) => everyone.get(id) ?? "guest");
    }
    const ask = async (id: string): Promise<Standing> =>
      standingOf(us, (await attempt(CHECKING, () => this.#client.users.info({ user: id }))).user);
    return Promise.all(ids.map((id) => this.#standings.get(id, () => ask(id))));
  }
}

function standingOf({ team }: Identity, user: User | undefined): Standing {
  if (user?.is_bot || user?.deleted) return "nobody";
  if (!user || user.is_restricted || user.is_ultra_restricted || user.is_stranger) return "guest";
  const teams = [user.team_id, ...(user.enterprise_user?.teams ?? [])];
  return team !== undefined && teams.includes(team) ? "member" : "guest";
}

export async function allPages<Item>(
  read: (page: {
    cursor?: string;
    limit: number;
  }) => Promise<{ members?: Item[]; response_metadata?: { next_cursor?: string } }>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await attempt(CHECKING, () => read({ cursor, limit: PAGE_SIZE }));
    if (!page.members) break;
    items.push(...page.members);
    cursor = page.response_metadata?.next_cursor;
    if (!cursor) return items;
  }
  throw new ChatError("rejected", "Slack did not list everyone who can read this channel.");
}
