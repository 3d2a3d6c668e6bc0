/** The team's one list of what was asked for but is not done or not checked. */

import type { Run, ThreadState } from "../log/state.ts";
import { isObservedBy, type Message } from "../message.ts";
import { oneLine } from "../text/text.ts";

const ITEM_LENGTH = 300;

/**
 * The list as these messages leave it. A message's list replaces what its role had seen, so roles
 * that work at the same time keep each other's items. It lasts while the team and repository do.
 */
export function undoneAfter({ runs }: ThreadState, run: Run, messages: Message[]): string[] {
  const first = runs.findLastIndex(
    ({ id, team, repo }) => id < run.id && (team.name !== run.team.name || repo !== run.repo),
  );
  const own = runs.slice(first + 1);
  const turns = own.flatMap(({ ended, open }) => [...ended, ...open.values()]);
  let lists: Message[] = [];
  for (const message of messages) {
    const turn = message.undone && turns.find(({ id }) => id === message.turn);
    if (!turn) continue;
    const unseen = lists.filter(
      (each) => each.turn !== turn.id && (each.seq > turn.start || !isObservedBy(each, turn.role)),
    );
    lists = [...unseen, message];
  }
  const items = lists.flatMap(({ undone = [] }) => undone);
  return [...new Set(items.map(({ text }) => oneLine(text, ITEM_LENGTH)))].filter(Boolean);
}

export function undoneLines(heading: string, items: string[]): string {
  return items.length > 0 ? [heading, ...items.map((item) => `- ${item}`)].join("\n") : "";
}
