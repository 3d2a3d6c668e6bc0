import { createHash } from "node:crypto";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { IncomingMessage, IncomingText } from "../../ports/chat.ts";
import type { Notice } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import { oneLine } from "../../team/text/text.ts";
import { withNames } from "../parsing/mentions.ts";
import { leftOut, withQuoted } from "../parsing/quoted.ts";
import { messageFrom, type NewMessage, notice, type ThreadContext } from "../runs/context.ts";
import { storeFiles } from "./attachments.ts";

const MOST_NAMED = 10;

/** All that a message shows, as the log keeps it, and the notices of what is left out. */
export async function readContent(
  { host, held, signal }: ThreadContext,
  incoming: IncomingMessage,
  words: string,
): Promise<{ message: NewMessage; notices: Notice[] }> {
  const { files, notices } = await storeFiles(host, held.blobs, incoming, signal);
  const message = messageFrom(incoming, withQuoted(withNames(words, incoming), incoming), files);
  return {
    message: incoming.app ? { ...message, isFromApp: true } : message,
    notices: [...unreadNotices(incoming.id, incoming), ...notices],
  };
}

/** Each has a `once`, since an edit brings the whole message again. */
export function unreadNotices(id: string, content: IncomingText): Notice[] {
  return leftOut(content)
    .slice(0, MOST_NAMED)
    .map((what) => {
      const once = `unread-${id}-${createHash("sha256").update(what).digest("hex").slice(0, 8)}`;
      const text = `The team cannot read ${escapeMarkdown(oneLine(what, 300))}.`;
      return notice(text, { once, quotes: [id] });
    });
}

export function notYetGiven(state: ThreadState, notices: Notice[]): Notice[] {
  return notices.filter(({ once = "" }) => !currentRun(state)?.noticesGiven.has(once));
}
