import { BOT_MENTION, type IncomingEdit, type IncomingMessage } from "../../ports/chat.ts";
import { findNearMiss } from "../commands/near-misses.ts";
import { parseCommand } from "../commands/parse.ts";
import { isAside, withoutBot } from "../parsing/mentions.ts";

export const LATE_MENTION_MS = 3_600_000;

/** The edited message, if it now mentions the bot and is still new enough for that to call it in. */
export function lateMentionIn({
  message,
}: Pick<IncomingEdit, "message">): IncomingMessage | undefined {
  const { text = "", at, editedAt } = message ?? {};
  if (at === undefined || editedAt === undefined || editedAt - at > LATE_MENTION_MS) return;
  if (!text.includes(BOT_MENTION) || isAside(text)) return undefined;
  // An edit never runs a command.
  return parseCommand(withoutBot(text)) || findNearMiss(withoutBot(text)) ? undefined : message;
}
