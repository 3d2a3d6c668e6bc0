/** Each alert and each scheduled time makes one run, under one post. */
import { type Breach, type Firing, type Records, timeUp } from "../records.ts";
import { countOf } from "../words.ts";

export const MINUTE_MS = 60_000;
/** What it may take to tidy up after a run, or to take a timer over and post. */
const SLACK_MS = 30_000;

/** A time is skipped while the last run is at work, and is overtaken if Troupe is down until the next. */
function mayBeSkipped(records: Records, { routine, platform, at }: Firing): boolean {
  const last = records.firings.findLast(
    (each) =>
      each.routine === routine && each.platform === platform && each.at < at && each.openings > 0,
  );
  const wasAtWork = last && timeUp(records, platform, last.endedAt ?? at, at) < SLACK_MS;
  return wasAtWork || timeUp(records, platform, at, at + MINUTE_MS) < SLACK_MS;
}

function faultsOf(records: Records, firing: Firing): string[] {
  const { openings, posts } = firing;
  if (openings === 0)
    return firing.isOptional || mayBeSkipped(records, firing) ? [] : ["no opening post"];
  const found = {
    "opening posts": openings,
    cards: countOf("card", posts),
    answers: posts.filter(({ via }) => via !== "app").length,
    "closing messages": countOf("closing", posts),
  };
  return Object.entries(found).flatMap(([what, times]) => (times === 1 ? [] : `${times} ${what}`));
}

export function checkFirings(records: Records): Breach[] {
  return records.firings.flatMap((firing): Breach[] => {
    const faults = faultsOf(records, firing).join(", ");
    const name = `${firing.routine} on ${firing.platform} at ${new Date(firing.at).toISOString()}`;
    return faults ? [{ promise: "routines", detail: `${name} has ${faults}` }] : [];
  });
}
