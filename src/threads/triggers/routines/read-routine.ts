/** Splits the words after `routine:` into when it runs and its task. */

import { cronFault, type Schedule, timesAfter } from "../../../config/schedule.ts";
import { quoted, Refusal } from "../../refusal.ts";
import { EXAMPLES } from "./describe.ts";
import { readSchedule } from "./read-schedule.ts";

const SHORTEST_GAP_MINUTES = 15;
/** More than two days of the most frequent schedule that is allowed. */
const TIMES_CHECKED = 200;

const WHEN_APP =
  /^(?:when(?:ever)?|if|(?:every|each|any) time) (.{1,80}?) (?:posts|writes|alerts|fires|reports|sends)(?: (?:something|an? (?:new )?(?:alert|message|error|issue)))?(?: (?:in )?here| (?:in|to) (?:this|the) channel)?(?![\w'’])/i;
const BEFORE_TRAILING =
  /[\s,]+(?=(?:when(?:ever)?|every|each|on|at|daily|hourly|weekly|monthly|nightly)\b)/gi;
/** A task that begins so is the rest of a condition, which must not be dropped. */
const UNREAD =
  /^(?:except|but|unless|until|from|between|before|after|starting|only|at|on|in|of|and|or|about|with|that|if|every|other|\d\S*|\w+ time)\b/i;

export type Trigger =
  { app: string } | { cron: string; zone: string | undefined; said: string | undefined };

export function readRoutine(text: string): { trigger: Trigger; task: string } {
  const found = leading(text) ?? trailing(text);
  if (!found) throw new Refusal(`I cannot tell when that should run. Write it as in ${EXAMPLES}.`);
  const { trigger, rest } = found;
  const task = rest.replace(/^[\s,:;.–—-]+(?:then\b)?/i, "").trim();
  if (!task) throw new Refusal(`Say what the team should do then, as in ${EXAMPLES}.`);
  const isClauseEnded = /^\s*[,:;.–—\n-]/.test(rest);
  if (isClauseEnded ? /^(?:except|but|unless|until|starting)\b/i.test(task) : UNREAD.test(task)) {
    throw new Refusal(
      `I do not understand ${quoted(task.split(/[,:;\n]/)[0] ?? "")} as a part of when it runs. ` +
        `Say when, then a comma, then the task, as in ${EXAMPLES}. Five fields of cron work too.`,
    );
  }
  return { trigger, task };
}

function leading(text: string): { trigger: Trigger; rest: string } | undefined {
  const [all, app] = WHEN_APP.exec(text) ?? [];
  if (all && app)
    return {
      trigger: { app: app.replace(/^[*_`"“]+|[*_`"”]+$/g, "") },
      rest: text.slice(all.length),
    };
  const schedule = readSchedule(text);
  return schedule && { trigger: schedule, rest: schedule.rest };
}

function trailing(text: string): { trigger: Trigger; rest: string } | undefined {
  for (const { index, 0: gap } of text.matchAll(BEFORE_TRAILING)) {
    const found = leading(text.slice(index + gap.length));
    if (found && /^[\s.!]*$/.test(found.rest))
      return { ...found, rest: `, ${text.slice(0, index)}` };
  }
  return undefined;
}

export function checkSchedule(schedule: Schedule): void {
  const fault = cronFault(schedule.cron);
  if (fault) throw new Refusal(`I cannot keep that schedule. ${fault}`);
  const times = timesAfter({ ...schedule, zone: "UTC" }, Date.now(), TIMES_CHECKED);
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < SHORTEST_GAP_MINUTES * 60_000)) {
    throw new Refusal(
      `A routine that is set in the chat runs at most every ${SHORTEST_GAP_MINUTES} minutes. Choose a longer period.`,
    );
  }
}
