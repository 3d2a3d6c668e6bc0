import type { Call } from "./trace.ts";

const NOT_A_FAULT = /^(SystemExit|GeneratorExit|Skipped|SkipTest|XFailed)\b/;
const MESSAGE_START_LENGTH = 40;
const MOST_CANDIDATES = 2000;

/** The call in which the run's failure arose, if an exception caused it. */
export function failureOf(
  calls: Call[],
  output: string,
  exitCode: number | null,
): Call | undefined {
  const outermost = calls.filter((call) => isFault(call) && !isPassedOn(call));
  const words = output.replace(/\s+/g, " ");
  let best: { call: Call; weight: number } | undefined;
  for (const call of outermost.slice(-MOST_CANDIDATES)) {
    // Most exceptions are caught and mean nothing. One that matters is printed, or ends a test.
    const isPrinted = words.includes(messageOf(call.raised ?? ""));
    const endsTheRun = exitCode !== 0 && (!call.parent || isTest(call));
    const weight = (isPrinted ? 2 : 0) + (endsTheRun ? 1 : 0);
    if (weight > 0 && weight >= (best?.weight ?? 0)) best = { call, weight };
  }
  return best && originOf(best.call);
}

/** Where to look when nothing was raised: the last test, or else the last code to do any work. */
export function lastWork(calls: Call[]): Call | undefined {
  const roots = calls.filter((call) => !call.parent && call.steps.length > 0);
  return (
    calls.findLast(isTest) ??
    roots.findLast((call) => call.steps.some((step) => step.calls.length > 0)) ??
    roots.at(-1)
  );
}

function isFault({ raised }: Call): boolean {
  return raised !== undefined && !NOT_A_FAULT.test(raised);
}

function isPassedOn(call: Call): boolean {
  return call.parent?.call.raised === call.raised;
}

export function isTest({ name }: Call): boolean {
  return /(^|\.)test(_|[A-Z])[^.]*$/.test(name);
}

function messageOf(raised: string): string {
  const message = raised.replace(/^\w+: /, "").split(/\\n|…/)[0] || raised;
  return message.slice(0, MESSAGE_START_LENGTH).replace(/\s+/g, " ");
}

function originOf(outermost: Call): Call {
  let call = outermost;
  for (;;) {
    const { raised, steps } = call;
    const callee = steps.flatMap((step) => step.calls).findLast((one) => one.raised === raised);
    if (!callee) return call;
    call = callee;
  }
}
