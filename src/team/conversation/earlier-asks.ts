import { conversationKey, type LoggedAsk } from "../log/kept-asks.ts";
import type { ToolSpec } from "../model.ts";
import type { Journal } from "../runtime/journal.ts";

function asksOf({ runtime, turn }: Journal): LoggedAsk[] {
  return runtime.env.state.conversations.get(conversationKey(runtime.run, turn.role)) ?? [];
}

/** On a replay, the log may hold the ask of this branch already. */
export function ownAsk(journal: Journal): LoggedAsk | undefined {
  return asksOf(journal).findLast(
    ({ turn, key }) => turn === journal.turn.id && key === journal.key,
  );
}

/** The role's asks that were finished at a position. */
export function earlierAsks(journal: Journal, at: number): LoggedAsk[] {
  return asksOf(journal).filter(({ seq }) => seq <= at);
}

/** The tools of the role's latest ask that had any. */
export function lastOffered(journal: Journal): ToolSpec[] | undefined {
  const json = asksOf(journal).findLast(({ tools }) => tools)?.tools;
  return json === undefined ? undefined : JSON.parse(json);
}
