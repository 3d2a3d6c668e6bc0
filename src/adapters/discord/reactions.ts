import { GatewayDispatchEvents as Event, type GatewayDispatchPayload } from "discord.js";
import { LRUCache } from "lru-cache";
import type { IncomingReaction } from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { originOf, toPerson } from "./incoming.ts";
import { timeOf } from "./pages.ts";
import type { Place } from "./places.ts";
import type { Session } from "./session.ts";

const REACTION_EVENTS = [
  Event.MessageReactionAdd,
  Event.MessageReactionRemove,
  Event.MessageReactionRemoveEmoji,
  Event.MessageReactionRemoveAll,
] as const;
const THUMB = /^[👍👎]\p{Emoji_Modifier}?$/u;
const MOST_PEOPLE = 10_000;

type Packet = Extract<GatewayDispatchPayload, { t: (typeof REACTION_EVENTS)[number] }>;

export function isReaction(packet: GatewayDispatchPayload): packet is Packet {
  return REACTION_EVENTS.some((event) => event === packet.t);
}

/** Reads thumbs from the gateway's events, and asks Discord nothing. */
export class Thumbs {
  readonly #session: Session;
  /** A removal has only an id, so this tells whose it is. */
  readonly #reactors = new LRUCache<string, Person | "bot">({ max: MOST_PEOPLE });
  #lastAt = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Undefined for any other emoji and for a bot's. Otherwise gives a function that builds the event for its place. */
  read({ t, d }: Packet): ((place: Place) => IncomingReaction) | undefined {
    const name = "emoji" in d ? (d.emoji.name ?? "").replaceAll("\ufe0f", "") : undefined;
    if (name !== undefined && !THUMB.test(name)) return undefined;
    const member = t === Event.MessageReactionAdd ? d.member : undefined;
    if (member) {
      const { user } = member;
      this.#reactors.set(user.id, user.bot ? "bot" : toPerson({ ...user, member }));
      if (d.guild_id) this.#session.members.note(d.guild_id, user.id, member);
    }
    const author = "user_id" in d ? this.#reactor(d.user_id) : undefined;
    if (author === "bot") return undefined;
    // The event has neither an id nor a time, but the gateway keeps to the order.
    this.#lastAt = Math.max(Date.now(), this.#lastAt + 0.001);
    const at = this.#lastAt;
    return (place) => ({
      kind: "reaction",
      id: `${d.message_id}:${author?.id}:${name}:${t}:${at}`,
      messageId: d.message_id,
      postedAt: timeOf(d.message_id),
      author,
      origin: originOf(place, member),
      direct: place.kind === "direct",
      emoji: name ? { name, value: name.startsWith("👍") ? "up" : "down" } : undefined,
      removed: t !== Event.MessageReactionAdd,
      at,
    });
  }

  #reactor(id: string): Person | "bot" {
    const { botId, accounts } = this.#session;
    if (id === botId || accounts.withId(id)) return "bot";
    return this.#reactors.get(id) ?? { id, name: id };
  }
}
