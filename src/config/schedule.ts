import { Cron } from "croner";

/** Five fields of cron, read on the clocks of a time zone. */
export interface Schedule {
  cron: string;
  zone: string;
}

function patternOf({ cron, zone }: Schedule): Cron {
  return new Cron(cron, { timezone: zone, mode: "5-part" });
}

/** The zone's usual spelling. Undefined for a name that is no zone. */
export function findZone(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** A sentence, unless the pattern can be used. */
export function cronFault(cron: string): string | undefined {
  if (cron.trim().split(/\s+/).length !== 5)
    return "Give five fields: the minute, the hour, the day of the month, the month and the day of the week.";
  try {
    return patternOf({ cron, zone: "UTC" }).nextRun() ? undefined : "That time never comes.";
  } catch (error) {
    return `${(error as Error).message.replace(/^CronPattern: |\.$/g, "")}.`;
  }
}

export function timesAfter(schedule: Schedule, time: number, count: number): number[] {
  return patternOf(schedule).nextRuns(count, new Date(time)).map(Number);
}

/** The last time that is not after `time`. */
export function lastTime(schedule: Schedule, time: number): number | undefined {
  // croner leaves out the second that it is given.
  return patternOf(schedule)
    .previousRuns(1, new Date(time + 1000))
    .map(Number)[0];
}

/** Such as "Mon 4 Jan, 09:00". */
export function formatTime(time: number, zone: string): string {
  const day = { weekday: "short", day: "numeric", month: "short" } as const;
  const clock = { hour: "2-digit", minute: "2-digit" } as const;
  return new Date(time).toLocaleString("en-GB", { ...day, ...clock, timeZone: zone });
}
