import type { IncomingReaction } from "../../ports/chat.ts";
import type { Identity } from "./identity.ts";
import { isTs, messageId, timeOf } from "./ids.ts";
import type { SlackEvent } from "./payloads.ts";

const THUMB = /^(?:(\+1|thumbsup)|-1|thumbsdown)(::skin-tone-\d|_all)?$/;
const USER_ID = /^[UW]/;

/** Undefined, with no look-up, for any other emoji, our own reactions, and other people's messages. */
export function readThumb(
  { type, user, reaction = "", item, item_user: poster = "", event_ts: eventTs = "" }: SlackEvent,
  { userId, roles }: Identity,
): (IncomingReaction & { user: string; channel: string }) | undefined {
  const isOurs = (id: string): boolean => id === userId || roles.has(id);
  const [isThumb, up, tone = ""] = THUMB.exec(reaction) ?? [];
  const { channel, ts } = item ?? {};
  if (!isThumb || !user || !channel || !ts || item?.type !== "message") return undefined;
  if (isOurs(user) || (USER_ID.test(poster) && !isOurs(poster))) return undefined;
  const id = messageId(channel, ts);
  // `+1` and `thumbsup` are one emoji, so either takes the other back.
  const name = `${up ? "+1" : "-1"}${tone}`;
  const at = isTs(eventTs) ? Number(eventTs) * 1000 : Date.now();
  return {
    kind: "reaction",
    id: `${id}:${user}:${name}:${type}:${at}`,
    messageId: id,
    postedAt: timeOf(ts),
    emoji: { name, value: up ? "up" : "down" },
    removed: type === "reaction_removed",
    at,
    user,
    channel,
  };
}
