import type { Step } from "./trace.ts";

/** A step, or the number of a loop's passes that are left out. */
export type Row = Step | { passes: number };

/** Each loop's first and last pass. A loop is a line that the call keeps coming back to. */
export function foldLoops(steps: Step[]): Row[] {
  const visits = new Map<number, number[]>();
  for (const [index, { line }] of steps.entries()) {
    const indexes = visits.get(line) ?? [];
    indexes.push(index);
    visits.set(line, indexes);
  }

  const rows: Row[] = [];
  let next = 0;
  for (const [index, step] of steps.entries()) {
    if (index < next) continue;
    const starts = passStarts(steps, visits.get(step.line) ?? [], index);
    const [, second] = starts;
    const last = starts.at(-1);
    if (second === undefined || last === undefined || starts.length < 3) {
      rows.push(step);
      continue;
    }
    rows.push(...foldLoops(steps.slice(index, second)), { passes: starts.length - 2 });
    next = last;
  }
  return rows;
}

function passStarts(steps: Step[], visits: number[], from: number): number[] {
  const starts = visits.filter((index) => index >= from);
  const last = starts.at(-1) ?? from;
  const body = new Set(steps.slice(from, last).map((step) => step.line));
  // The last visit may be only the check that ended the loop.
  const isPass = steps[last]?.raised !== undefined || body.has(steps[last + 1]?.line ?? 0);
  return isPass || body.size === 1 ? starts : starts.slice(0, -1);
}
