import { createHash } from "node:crypto";
import type { IncomingEdit, IncomingMessage } from "./chat.ts";

/** An id for an edit where the platform gives none. A preview comes and goes with no new edit time. */
export function versionOf({ id, editedAt, text, quoted }: IncomingMessage): string {
  const hash = createHash("sha256").update(JSON.stringify([text, quoted]));
  return `${id}:${editedAt}:${hash.digest("base64url").slice(0, 8)}`;
}

/** The edit that left the message as it is. */
export function editOf(message: IncomingMessage, id: string, isAutomatic = false): IncomingEdit {
  const { id: messageId, editedAt: at, text, mentions, quoted, unread } = message;
  const how = isAutomatic ? { isAutomatic } : { message };
  return { kind: "edit", id, messageId, at, text, mentions, quoted, unread, ...how };
}
