/** A task that was refused starts once an edit has corrected it. */
import type { IncomingEdit, IncomingMessage } from "../../ports/chat.ts";
import type { Notice } from "../../team/log/events.ts";
import { currentRun, findMessage } from "../../team/log/state.ts";
import { findNearMiss } from "../commands/near-misses.ts";
import { parseCommand } from "../commands/parse.ts";
import { withoutBot } from "../parsing/mentions.ts";
import type { ThreadContext } from "../runs/context.ts";
import { isAfterWork } from "../wrap-up.ts";

/** What a notice keeps of the message that it turns down. An edit does not say who wrote it, or where. */
export function refusing(
  incoming: IncomingMessage,
): Pick<Notice, "inChannel" | "quotes" | "refused"> {
  const { quoted: _quoted, unread: _unread, repliesTo: _answered, ...bare } = incoming;
  const text = JSON.stringify({ ...bare, text: "", mentions: [] });
  return { inChannel: incoming.topLevel, quotes: [incoming.id], refused: { text } };
}

/** The refused message as it reads now, unless it is a command or a run has begun since. */
export async function correctedBy(
  { host, held, state }: ThreadContext,
  { messageId, text, mentions, quoted, unread, at, isAutomatic }: IncomingEdit,
): Promise<IncomingMessage | undefined> {
  const run = currentRun(state);
  if (isAutomatic || findMessage(state, messageId) || (run && !isAfterWork(run))) return undefined;
  if (parseCommand(withoutBot(text)) || findNearMiss(withoutBot(text))) return undefined;
  const refusal = (await host.store.events(held.thread.id)).findLast(
    (event) => event.type === "notice" && event.refused && event.quotes?.includes(messageId),
  );
  if (refusal?.type !== "notice" || !refusal.refused?.text || refusal.seq < (run?.id ?? 0)) return;
  const refused: IncomingMessage = JSON.parse(refusal.refused.text);
  if (at !== undefined && at <= (refused.editedAt ?? 0)) return undefined;
  return { ...refused, text, mentions, quoted, unread, editedAt: at };
}
