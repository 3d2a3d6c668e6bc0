import type { Logged } from "../team/log/events.ts";
import { standingFeedback } from "../team/log/outcome.ts";
import type { ThreadState } from "../team/log/state.ts";
import { ratedAs } from "../threads/inbox/feedback.ts";
import type { ThumbsView } from "./views.ts";

export function thumbsBySeq(events: Logged[], state: ThreadState): Map<number, ThumbsView> {
  const bySeq = new Map<number, ThumbsView>();
  const byTarget = new Map<string, ThumbsView>();
  for (const event of events) {
    const target = ratedAs(event, state);
    if (!target) continue;
    const thumbs = { up: [], down: [] };
    bySeq.set(event.seq, thumbs);
    byTarget.set(target.on, thumbs);
  }
  for (const { on, value, by } of standingFeedback(events)) byTarget.get(on)?.[value].push(by);
  return bySeq;
}
