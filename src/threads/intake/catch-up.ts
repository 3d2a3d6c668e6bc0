import { isTransient } from "../../delivery/send/retry.ts";
import { ChatError, type IncomingMessage } from "../../ports/chat.ts";
import { editOf, versionOf } from "../../ports/edits.ts";
import type { HeldThread } from "../../ports/store.ts";
import { currentRun, findMessage, type ThreadState } from "../../team/log/state.ts";
import type { Host } from "../host.ts";
import { CATCH_UP_AGE_MS, readArchive } from "./archive-reads.ts";
import { earlyEventsOf } from "./early-events.ts";
import { receive, type TextEvent } from "./receive.ts";

interface Comparison {
  host: Host;
  held: HeldThread;
  state: ThreadState;
  /** Those that wait in the inbox. */
  unread: IncomingMessage[];
  /** It has only just come, and the platform may not list it yet. */
  newest?: string | undefined;
  /** When events began to be missed. */
  since: number;
  signal: AbortSignal;
  isUrgent(): boolean;
}

/** When a message that we have was written, and last edited. */
type Known = Map<string, { at: number; editedAt: number | undefined }>;

/**
 * Compares the thread with the platform's, and puts what differs in the inbox as if it had just come.
 * False when the platform is failing, and it is worth trying later.
 */
export async function catchUp(comparison: Comparison): Promise<boolean> {
  const { host, held, state, unread } = comparison;
  // It is held only to be tidied up. Like any finished thread, it is left to the channel's scan.
  if (currentRun(state)?.status === "finished" && unread.length === 0) return true;
  const known = knownMessages(state, unread);
  known.delete(comparison.newest ?? "");
  const calledIn = calledInAt(state, unread);
  if (!host.chat.archive || calledIn === undefined) return true;
  const { address, id } = held.thread;
  const from = [...known.values()].reduce((first, { at }) => Math.min(first, at), calledIn);
  let shown: IncomingMessage[];
  try {
    shown = await readArchive(host, comparison, (archive) => archive.thread(address, from));
  } catch (error) {
    if (!(error instanceof ChatError)) throw error;
    // A thread that is gone may be one that has yet to be opened. If not, its next post will show it.
    const level = error.fault === "gone" ? "info" : "warn";
    host.logger[level](
      { thread: id },
      `The thread cannot be read for what was missed: ${error.message}`,
    );
    return !isTransient(error);
  }
  // Discord can lose an event without a gap, so the last day is always looked at.
  const newSince = Math.max(calledIn, Math.min(comparison.since, Date.now() - CATCH_UP_AGE_MS));
  for (const event of differences(known, shown, newSince)) {
    await receive(host, event);
    // It may have been edited or deleted since the thread was read.
    const waiting = event.kind === "message" ? earlyEventsOf(host.chat).takeWaitingFor(event) : [];
    for (const early of waiting) if (early.kind !== "message") await receive(host, early);
  }
  return true;
}

function knownMessages(state: ThreadState, unread: IncomingMessage[]): Known {
  const known: Known = new Map();
  for (const { id, writtenAt, editedAt } of state.messages) {
    if (writtenAt !== undefined) known.set(id, { at: writtenAt, editedAt });
  }
  for (const { id, at, editedAt } of unread) {
    if (at !== undefined) known.set(id, { at, editedAt });
  }
  return known;
}

function calledInAt(state: ThreadState, unread: IncomingMessage[]): number | undefined {
  const [first] = state.runs;
  return first ? (findMessage(state, first.task)?.writtenAt ?? first.startedAt) : unread[0]?.at;
}

function differences(known: Known, shown: IncomingMessage[], newSince: number): TextEvent[] {
  const events: TextEvent[] = [];
  for (const message of shown) {
    const ours = known.get(message.id);
    const { at = 0, editedAt } = message;
    if (!ours && at >= newSince) events.push(message);
    // An app changes its post with no edit time.
    if (ours && message.app && editedAt === undefined)
      events.push(editOf(message, versionOf(message)));
    // Slack tells the time of an edit in whole seconds, so an equal time may be a later edit.
    if (ours && editedAt !== undefined && editedAt >= (ours.editedAt ?? 0)) {
      events.push(editOf(message, versionOf(message)));
    }
  }
  const stillThere = new Set(shown.map(({ id }) => id));
  for (const messageId of known.keys()) {
    if (!stillThere.has(messageId)) events.push({ kind: "delete", messageId });
  }
  return events;
}
