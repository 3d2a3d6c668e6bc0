/** Routines as people are shown them, in the chat and in the console. */

import { formatTime, timesAfter } from "../../../config/schedule.ts";
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import { statusLine } from "../../../delivery/render/status.ts";
import { dayOf } from "../../../team/log/costs.ts";
import { fold } from "../../../team/log/fold.ts";
import type { Run } from "../../../team/log/state.ts";
import { formatSpend } from "../../../team/spend.ts";
import { oneLine, plural } from "../../../team/text/text.ts";
import type { Host } from "../../host.ts";
import {
  type Progress,
  progressOf,
  type Routine,
  type RoutineHost,
  routinesIn,
  runsOn,
} from "./routine.ts";

const MONTH_MS = 29 * 86_400_000;
const LONGEST_TASK = 200;

export const EXAMPLES =
  "`routine: every weekday at 9:00, summarise yesterday's incidents in this channel`, or " +
  "`routine: when Sentry posts here, find the cause`";

export interface RoutineReport {
  routine: Routine;
  when: string;
  nextAt: number | undefined;
  pause: string | undefined;
  runsToday: number;
  queued: number;
  skippedAt: number | undefined;
  last: { at: number; outcome: string; thread?: number; link?: string; run?: Run } | undefined;
  /** What its caps have counted: today, and in the last 30 days. */
  usd: { today: number; month: number };
}

export function nameOf({ name }: Routine): string {
  return `The routine **${escapeMarkdown(name)}**`;
}

export function fullText(routine: Routine): string {
  const rest = routine.schedule
    ? "It starts again after midnight UTC."
    : "Until midnight UTC, further alerts get no reply. Mention me under one to have it worked on.";
  return `${nameOf(routine)} has had its ${plural(routine.perDay, "run")} for today. ${rest}`;
}

/** Plain text. */
export function whenOf({ schedule, said, from = [] }: Routine): string {
  if (!schedule) return `when ${said ?? from.join(" or ")} posts`;
  return `${said ?? `cron ${schedule.cron}`} (${schedule.zone})`;
}

export async function reportOn(host: RoutineHost, routine: Routine): Promise<RoutineReport> {
  const now = Date.now();
  const { platform, id, schedule } = routine;
  const progress = await progressOf(host, routine);
  const { pause, firings, since, skippedAt } = progress;
  const days = await host.store.ledger.charged(dayOf(now - MONTH_MS), {
    platform,
    kind: "routine",
    id,
  });
  const last = await lastOutcome(host, routine, progress);
  return {
    routine,
    when: whenOf(routine),
    nextAt: schedule && !pause ? timesAfter(schedule, Math.max(now, since), 1)[0] : undefined,
    pause: pause?.reason,
    runsToday: runsOn(progress, now),
    queued: firings.filter(({ stage }) => stage === "queued").length,
    skippedAt: skippedAt === since ? skippedAt : undefined,
    last,
    usd: { today: days.get(dayOf(now)) ?? 0, month: [...days.values()].reduce((a, b) => a + b, 0) },
  };
}

/** From the run's log, since people may have carried it on since. */
async function lastOutcome(
  { store, chat }: RoutineHost,
  { platform, channel, id }: Routine,
  { firings }: Progress,
): Promise<RoutineReport["last"]> {
  const firing = firings.findLast(({ stage }) => stage !== "queued");
  if (!firing) return undefined;
  const { at, fault, stage } = firing;
  const address = { channel, thread: firing.thread ?? "" };
  const thread = firing.thread ? await store.threadAt(platform, address) : undefined;
  const runs = thread ? fold(await store.events(thread.id)).runs : [];
  const run = runs.findLast(({ routine }) => routine?.id === id);
  const without = fault ?? (stage === "over" ? "It has no run on record." : "Starting");
  const link = thread && (await chat.linkTo?.(address).catch(() => undefined));
  return { at, outcome: run ? statusLine(run) : without, thread: thread?.id, link, run };
}

/** Gives the answer to `routines`. */
export async function describeRoutines(
  host: Host,
  channel: string,
): Promise<{ text: string; quotes?: string[] }> {
  const routines = await routinesIn(host, channel);
  if (routines.length === 0)
    return { text: `This channel has no routines. Add one, as in ${EXAMPLES}.` };
  const reports = await Promise.all(routines.map((routine) => reportOn(host, routine)));
  return {
    text: `Routines in this channel:\n\n${reports.map(entryFor).join("\n\n")}\n\n\`forget routine NAME\` removes one.`,
    quotes: routines.flatMap(({ source }) => source?.id ?? []),
  };
}

function entryFor(report: RoutineReport): string {
  const { routine, when, nextAt, pause, runsToday, queued, skippedAt, last, usd } = report;
  const { name, task, creator, schedule, perDay } = routine;
  const zone = schedule?.zone ?? "UTC";
  const by = creator ? `by ${escapeMarkdown(creator.person.name)}` : "from the settings";
  const time = last && `${formatTime(last.at, zone)}${schedule ? "" : " UTC"}`;
  const today = `${runsToday} of ${plural(perDay, "run")} today${queued > 0 ? `, ${queued} queued` : ""}`;
  const facts = [
    pause && `⏸️ Paused. ${pause} \`resume routine ${name}\` turns it back on.`,
    nextAt && `Next: ${formatTime(nextAt, zone)}`,
    last
      ? `Last: ${last.link ? `[${time}](${last.link})` : time}, ${last.outcome}`
      : "It has not run yet.",
    skippedAt && `Skipped ${formatTime(skippedAt, zone)}, as the last run was still at work.`,
    `${schedule ? "" : `${today} · `}${formatSpend({ usd: usd.today })} today · ${formatSpend({ usd: usd.month })} in 30 days`,
  ];
  const head = `**${escapeMarkdown(name)}**, ${by}, ${escapeMarkdown(when)}: ${escapeMarkdown(oneLine(task, LONGEST_TASK))}`;
  return [head, ...facts.filter(Boolean).map((fact) => `- ${fact}`)].join("\n");
}
