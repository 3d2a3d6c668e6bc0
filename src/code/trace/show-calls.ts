import { bodyOf, signatureOf } from "./call-text.ts";
import { isTest } from "./failure.ts";
import type { Sources } from "./sources.ts";
import type { Call } from "./trace.ts";

const WINDOW_LENGTH = 9000;
const MAIN_CALL_LENGTH = 3000;
const OTHER_CALL_LENGTH = 1400;
const HEADING_LENGTH = 40;
const MOST_CALLS = 16;
const CALLERS_SHOWN = 5;
const CALLS_OF_A_FUNCTION = 2;

interface Interest {
  /** Where the run failed, or its last work. */
  anchor: Call | undefined;
  focused: Call[];
}

/** The most relevant calls, as many as fit `WINDOW_LENGTH`, in the order in which they began. */
export async function showCalls(interest: Interest, sources: Sources): Promise<string> {
  const bodies = new Map<Call, string>();
  const counts = new Map<string, number>();
  const ranked = rank(interest);
  let room = WINDOW_LENGTH;
  for (const call of ranked) {
    if (bodies.size === MOST_CALLS || room < OTHER_CALL_LENGTH / 2) break;
    const count = counts.get(functionOf(call)) ?? 0;
    const source = await sources.lines(call.file);
    if (!source || call.steps.length === 0 || count >= callsAllowed(call, ranked[0])) continue;
    const length = bodies.size === 0 || !call.parent ? MAIN_CALL_LENGTH : OTHER_CALL_LENGTH;
    const body = bodyOf(call, source, Math.min(length, room));
    room -= body.length + signatureOf(call).length + call.file.length + HEADING_LENGTH;
    bodies.set(call, body);
    counts.set(functionOf(call), count + 1);
  }

  const shown = [...bodies.keys()].sort((a, b) => a.order - b.order);
  const blocks = shown.map((call) => `${headingOf(call, shown, sources)}\n${bodies.get(call)}`);
  const hidden = new Set(ranked.filter((call) => !counts.has(functionOf(call))).map(nameOf));
  if (shown.length > 0 && hidden.size > 0) {
    const names = [...hidden].slice(0, 12).join(", ");
    blocks.push(`Also ran: ${names}${hidden.size > 12 ? ", …" : ""}. Give one as \`focus\`.`);
  }
  return blocks.join("\n\n");
}

function callsAllowed(call: Call, main: Call | undefined): number {
  if (main && functionOf(call) === functionOf(main)) return CALLS_OF_A_FUNCTION + 1;
  return call.name.startsWith("<") ? 1 : CALLS_OF_A_FUNCTION;
}

function headingOf(call: Call, shown: Call[], sources: Sources): string {
  const heading = `[${shown.indexOf(call) + 1}] ${signatureOf(call)} in ${sources.shownPath(call.file)}`;
  if (!call.parent) return heading;
  const { call: caller, line } = call.parent;
  const place = shown.includes(caller)
    ? `[${shown.indexOf(caller) + 1}] line ${line}`
    : `${sources.shownPath(caller.file).slice(-100)}:${line}`;
  return `${heading}, called from ${place}`;
}

function rank({ anchor, focused }: Interest): Call[] {
  const path = pathTo(anchor);
  if (focused.length === 0) {
    // The callers of a test belong to the test runner, so they are left out.
    const test = path.findLast(isTest);
    const callers = test ? path.slice(0, path.indexOf(test) + 1) : path;
    const starts = [...new Set([...callers.slice(0, CALLERS_SHOWN), ...callers.slice(-1)])];
    return [...new Set([...starts, ...nearest(starts), ...callers])];
  }
  // The failing call if it is in focus, then each function's last call, then the first of all.
  const lastOfEach = [...new Map(focused.map((call) => [functionOf(call), call])).values()];
  const inFocus = new Set(focused);
  const main = [
    ...path.filter((call) => inFocus.has(call)).slice(0, 1),
    ...lastOfEach.sort((a, b) => b.order - a.order),
    ...focused.slice(0, 1),
  ];
  return [...new Set([...main, ...path.slice(0, 1), ...nearest(main)])];
}

/** A call and its callers, from the inside out. */
function pathTo(anchor: Call | undefined): Call[] {
  const path: Call[] = [];
  for (let call = anchor; call; call = call.parent?.call) path.push(call);
  return path;
}

/** The calls below these. One is further away the deeper it is, and the more lines followed it. */
function nearest(starts: Call[]): Call[] {
  const distances = new Map(starts.map((call, index) => [call, index * 2]));
  for (const [call, distance] of distances) {
    const callers = call.steps.filter((step) => step.calls.length > 0).reverse();
    for (const [stepsAfter, step] of callers.entries()) {
      for (const [callsAfter, callee] of step.calls.toReversed().entries()) {
        if (distances.has(callee) || callee.name === "<module>") continue;
        const age = Math.log2(1 + stepsAfter) + Math.log2(1 + callsAfter) / 2;
        const isSlight = callee.steps.length < 3 && !callee.raised;
        distances.set(callee, distance + 1 + age + (isSlight ? 1 : 0));
      }
    }
  }
  return [...distances].sort((a, b) => a[1] - b[1]).map(([call]) => call);
}

function functionOf({ file, name, steps }: Call): string {
  return `${file}:${name}:${name.startsWith("<") ? steps[0]?.line : ""}`;
}

function nameOf({ file, name }: Call): string {
  return (name.includes("<") ? file : name).slice(-80);
}
