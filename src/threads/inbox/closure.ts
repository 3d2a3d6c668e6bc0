import type { IncomingClosure } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";

/** A run in a closed place pauses, and one in a deleted place ends, with people's messages erased. */
export function applyClosure(
  state: ThreadState,
  { deleted, reason }: Pick<IncomingClosure, "deleted" | "reason">,
): Event[] {
  const run = currentRun(state);
  if (!deleted) {
    return run?.status === "running" ? [{ type: "run.paused", cause: "closed", reason }] : [];
  }
  const events = state.messages
    .filter(({ person }) => person)
    .map(({ id }): Event => ({ type: "message.deleted", id }));
  if (state.pullRequest?.isFollowed) events.push({ type: "pull.changed", isFollowed: false });
  const isOpen = run && run.status !== "finished";
  return isOpen ? [...events, { type: "run.finished", reason: reason.replace(/\.$/, "") }] : events;
}
