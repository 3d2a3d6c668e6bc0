import { messagesAfter, type Run, type ThreadState } from "../log/state.ts";
import type { Message } from "../message.ts";
import { onceFor } from "../util/once-for.ts";

const IDLE_TURNS_BEFORE_REPLAN = 3;
const IDLE_TURNS_AFTER_REPLAN = 2;
const LONGEST_ACKNOWLEDGEMENT = 120;
const REWORDINGS_COMPARED = 5;

const COURTESY = new Set(
  `a absolutely ack acknowledged again agree agreed all alright and are be course done everyone \
excellent fine for glad go good got great happy hear help i it job know let lgtm ll looks m me much my \
nice no noted of ok okay perfect pleasure problem re s so sounds sure team thank thanks that the to \
too understood very welcome well will do work yes you your`.split(" "),
);

/** Case and spacing do not count in prose, but in code a single sign can be the whole fix. */
const gistOf = onceFor((message: Message): string =>
  isProse(message) ? wordsOf(message) : message.text,
);

function saysTheSame(first: Message, second: Message): boolean {
  const extrasOf = ({ data, verdict, files }: Message): string =>
    JSON.stringify([data, verdict, files]);
  return gistOf(first) === gistOf(second) && extrasOf(first) === extrasOf(second);
}

const wordsOf = onceFor((message: Message): string => {
  const text = message.text.toLowerCase();
  // Unicode's classes are several times slower, and most replies do not need them.
  const words = text.match(/[^\s -~]/.test(text) ? /[\p{L}\p{N}]+/gu : /[a-z0-9]+/g) ?? [];
  return words.join(" ");
});

function isProse({ text, data, files }: Message): boolean {
  return data === undefined && !files && !/[`=(){}<>+*]/.test(text);
}

function addsNothing(message: Message, earlier: Message[], names: string[]): boolean {
  const own = earlier.filter(({ from }) => from === message.from);
  if (own.length === 0) return false;
  if (own.some((other) => saysTheSame(other, message))) return true;
  if (!isProse(message) || message.verdict !== own.at(-1)?.verdict) return false;
  const words = wordsOf(message).split(" ").filter(Boolean);
  const isShort = message.text.length <= LONGEST_ACKNOWLEDGEMENT;
  if (isShort && words.every((word) => COURTESY.has(word) || names.includes(word))) return true;
  return own.slice(-REWORDINGS_COMPARED).some((other) => {
    const known = new Set(wordsOf(other).split(" "));
    return words.every((word) => COURTESY.has(word) || known.has(word));
  });
}

export interface Stall {
  /** The roles that are going in circles. */
  roles: string[];
  /** A new plan has been tried since a person last spoke. */
  replanned: boolean;
}

/**
 * A cycle of any length shows as turns in a row that each add nothing to what their role had said,
 * and that come round to one role again. Reviewers who each approve a new draft once are no cycle.
 */
export function findStall(state: ThreadState, run: Run): Stall | undefined {
  const replanned = run.lastReplan > state.peopleSeq;
  const idle = idleTurns(state, run);
  const roles = [...new Set(idle.map(({ role }) => role))];
  const recent = idle.filter(({ seq }) => seq > run.lastReplan);
  const needed = replanned ? IDLE_TURNS_AFTER_REPLAN : IDLE_TURNS_BEFORE_REPLAN;
  return recent.length >= needed && roles.length < idle.length ? { roles, replanned } : undefined;
}

/** The turns since the last one that made progress. */
function idleTurns(state: ThreadState, run: Run): Run["ended"] {
  const said = messagesAfter(state, run.id).filter(({ person }) => !person);
  const names = run.team.roles.flatMap(({ name }) => name.toLowerCase().split(" "));
  const seats = run.team.roles.filter(({ human }) => human).map(({ name }) => name);
  const moved = run.ended.findLastIndex(
    ({ id, role, seq, changedFiles, debateRound }) =>
      seq <= state.peopleSeq ||
      changedFiles ||
      // A debate has its own bound, and a pass in it is no fault.
      debateRound !== undefined ||
      seats.includes(role) ||
      said.some(
        (message, index) =>
          message.turn === id && !addsNothing(message, said.slice(0, index), names),
      ),
  );
  return run.ended.slice(moved + 1);
}
