import { ChannelType, type REST, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import type { ThreadAddress } from "../../ports/chat.ts";
import { AnswerCache } from "../shared/answer-cache.ts";
import { attempt } from "./errors.ts";
import type { ChannelData } from "./servers.ts";

/** Anywhere that a message can be written. */
export interface Place {
  id: string;
  /**
   * A `channel` opens a thread for each task, and a `forum` holds nothing but threads.
   * `direct` and `flat` places can hold none.
   */
  kind: "channel" | "forum" | "thread" | "direct" | "flat";
  /** A thread's parent, and otherwise the place itself. */
  channel: string;
  guildId?: string;
  name?: string;
  isForumPost?: boolean;
  isPrivate?: boolean;
  locked?: boolean;
}

const MOST_PLACES = 20_000;
/** Without the gateway, this is how long a lost permission in a channel can go unnoticed. */
const BELIEVE_ACCESS_MS = 5000;

const KINDS: Partial<Record<ChannelType, Place["kind"]>> = {
  [ChannelType.GuildText]: "channel",
  [ChannelType.GuildAnnouncement]: "channel",
  [ChannelType.GuildForum]: "forum",
  [ChannelType.GuildMedia]: "forum",
  [ChannelType.PublicThread]: "thread",
  [ChannelType.PrivateThread]: "thread",
  [ChannelType.AnnouncementThread]: "thread",
  [ChannelType.DM]: "direct",
  [ChannelType.GroupDM]: "direct",
};

/** What kind of place an id is, which never changes. Discord is asked about any that is not known. */
export class Places {
  readonly #known = new LRUCache<string, Place>({ max: MOST_PLACES });
  readonly #asked = new AnswerCache<ChannelData>({ max: 1000, ttl: BELIEVE_ACCESS_MS });
  readonly #rest: REST;

  constructor(rest: REST) {
    this.#rest = rest;
  }

  peek(id: string): Place | undefined {
    return this.#known.get(id);
  }

  async find(id: string): Promise<Place> {
    const known = this.peek(id);
    if (known) return known;
    const data = await this.describe(id);
    if (KINDS[data.type] === "thread" && data.parent_id) await this.find(data.parent_id);
    return this.note(data);
  }

  /** Rejects where the bot cannot see. */
  describe(id: string, { fresh = false } = {}): Promise<ChannelData> {
    if (fresh) this.#asked.forget(id);
    const ask = (): Promise<ChannelData> =>
      this.#rest.get(Routes.channel(id)) as Promise<ChannelData>;
    return this.#asked.get(id, () => attempt({ action: "look up a channel" }, ask));
  }

  /** A thread is kept only if its parent is known, which tells whether it is a forum post. */
  note(data: ChannelData, guildId = data.guild_id): Place {
    const { id, type, name, parent_id: parentId } = data;
    const kind = KINDS[type] ?? "flat";
    const place: Place = { id, kind, channel: id, guildId, name: name ?? undefined };
    if (kind === "thread" && parentId) {
      const parent = this.peek(parentId);
      place.channel = parentId;
      place.isForumPost = parent?.kind === "forum";
      place.isPrivate = type === ChannelType.PrivateThread;
      place.locked = data.thread_metadata?.locked;
      if (!parent) return place;
    }
    this.#known.set(id, place);
    return place;
  }

  forget(id: string): void {
    this.#known.delete(id);
    this.#asked.forget(id);
  }
}

/** A thread that is opened on a message takes that message's id. */
export function addressOf(place: Place, messageId: string): ThreadAddress {
  return { channel: place.channel, thread: place.kind === "channel" ? messageId : place.id };
}
