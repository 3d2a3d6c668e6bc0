import { DailyCapReached, type Environment } from "./environment.ts";
import { estimateRequest } from "./estimate.ts";
import type { CallStarted, Event, Reply, StepRef } from "./events.ts";
import { type Model, ModelError, type ModelRequest } from "./model.ts";
import type { Recording } from "./request-recorder.ts";
import { charge, formatCap, formatSpend, NO_SPEND, type Spend, spendOn } from "./spend.ts";
import {
  BudgetReached,
  DailyBudgetReached,
  describeError,
  type Stage,
  untilAborted,
} from "./stage.ts";
import { currentRun, type Run, totalSpend } from "./state.ts";
import { estimateTokens } from "./text.ts";

/** A smaller output limit would pay for a request and get nothing of use. */
const USEFUL_OUTPUT_TOKENS = 256;
const LOST_OUTPUT_TOKENS = 500;

export interface Call {
  model: Model;
  /** Runs for each attempt, after the inbox is drained, so that each holds all that people have said. */
  build(): Promise<{ request: ModelRequest; seen: number }>;
  step?: StepRef;
  /** The caller logs the reply in a form of its own. */
  unlogged?: boolean;
  onText?: ((text: string) => void) | undefined;
}

export interface CallResult {
  reply: Reply;
  seen: number;
}

/** Undefined when the request went stale before it could be sent. */
export async function attempt(
  stage: Stage,
  call: Call,
  request: ModelRequest,
  seen: number,
): Promise<CallResult | undefined> {
  let land = (): void => {};
  const flight = new Promise<void>((resolve) => {
    land = resolve;
  });
  try {
    const started = await reserve(stage, { ...call, flight }, request, seen);
    if (!started) return undefined;
    const sized = { ...request, maxOutputTokens: started.output };
    return { reply: await send(stage, call, sized, started), seen };
  } finally {
    stage.callsInFlight.delete(flight);
    land();
  }
}

interface Reservation {
  id: number;
  input: number;
  output: number;
  estimate: Spend;
}

/** `flight` settles when the attempt is over, for the calls that wait for its share of the budget. */
async function reserve(
  stage: Stage,
  call: Call & { flight: Promise<void> },
  request: ModelRequest,
  seen: number,
  daily?: DailyCapReached,
): Promise<Reservation | undefined> {
  const { model } = call;
  const input = estimateRequest(request);
  const spendWith = (outputTokens: number): Spend =>
    spendOn(model, { inputTokens: input, outputTokens });
  let output = 0;
  let underWay: Promise<unknown>[] = [];
  let recording: Recording | undefined;
  const start = (): CallStarted[] => {
    stage.signal.throwIfAborted();
    if (stage.env.state.peopleSeq > seen) return [];
    const leftInRun = leftUnderCap(stage.run);
    const left = Math.min(leftInRun, daily?.leftUsd ?? leftInRun);
    output = largestFitting(request.maxOutputTokens, (size) => charge(spendWith(size)) <= left);
    // Calls under way hold their worst case, and most of that comes back.
    if (output < request.maxOutputTokens) underWay = [...stage.callsInFlight];
    if (underWay.length > 0) return [];
    if (output < Math.min(USEFUL_OUTPUT_TOKENS, request.maxOutputTokens)) {
      if (left < leftInRun && daily) throw new DailyBudgetReached(dailyReason(daily));
      throw new BudgetReached(runReason(stage.run));
    }
    stage.callsInFlight.add(call.flight);
    recording = stage.recorder.record({ ...request, maxOutputTokens: output }, stage.env.state);
    return [
      {
        type: "call.started",
        role: request.caller,
        model: model.name,
        reserved: spendWith(output),
        estimate: { ...spendWith(Math.min(output, LOST_OUTPUT_TOKENS)), estimated: true },
        seen,
        request: recording.record,
      },
    ];
  };
  try {
    const [event] = await stage.env.append(start);
    if (underWay.length > 0) await Promise.race(underWay);
    if (event?.type !== "call.started") return undefined;
    recording?.logged(event.seq);
    return { id: event.seq, input, output, estimate: event.estimate };
  } catch (error) {
    stage.callsInFlight.delete(call.flight);
    if (error instanceof DailyCapReached) return reserve(stage, call, request, seen, error);
    throw error;
  }
}

async function send(
  stage: Stage,
  call: Call,
  request: ModelRequest,
  { id, input, estimate }: Reservation,
): Promise<Reply> {
  const { model, step, onText } = call;
  const { signal } = stage;
  const settle = (outcome: Omit<Extract<Event, { type: "call.ended" }>, "type" | "call">) =>
    stage.env.append(() =>
      stage.run.calls.has(id) ? [{ type: "call.ended", call: id, ...outcome }] : [],
    );
  signal.throwIfAborted();
  const { usage, ...reply } = await untilAborted(
    model.complete(request, { signal, onText }),
    signal,
  ).catch(async (error: unknown) => {
    signal.throwIfAborted();
    const billed = !(error instanceof ModelError) || error.billed;
    await settle({ spend: billed ? estimate : NO_SPEND, error: describeError(error) });
    throw error;
  });
  // As it will be published, so that the store keeps it once.
  if (!reply.cutOff) reply.text = reply.text.trimEnd();
  const written = estimateTokens(reply.text + JSON.stringify(reply.toolCalls));
  const guess = { inputTokens: input, outputTokens: Math.min(written, request.maxOutputTokens) };
  const spend = usage ? spendOn(model, usage) : { ...spendOn(model, guess), estimated: true };
  const [ended] = await settle({ spend, usage, step, reply: call.unlogged ? undefined : reply });
  signal.throwIfAborted();
  // The logged reply is the redacted one, and the one that a replay would return.
  return (ended?.type === "call.ended" && ended.reply) || reply;
}

/** Charges an estimate for each call whose result a crash or an abort took away. */
export async function settleLostCalls(env: Environment): Promise<void> {
  await env.append(() =>
    [...(currentRun(env.state)?.calls.values() ?? [])].map((call) => ({
      type: "call.ended",
      call: call.seq,
      spend: call.estimate,
      error: "The call was interrupted.",
    })),
  );
}

function leftUnderCap(run: Run): number {
  const reserved = [...run.calls.values()].reduce((sum, call) => sum + charge(call.reserved), 0);
  return run.capUsd - charge(totalSpend(run)) - reserved;
}

function largestFitting(most: number, fits: (size: number) => boolean): number {
  if (fits(most)) return most;
  let [low, high] = [0, most];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

function runReason(run: Run): string {
  const spent = formatSpend(totalSpend(run));
  return `The next model call would not fit the budget: ${spent} is spent of a ${formatCap(run.capUsd)} cap.`;
}

function dailyReason({ cap, capUsd }: DailyCapReached): string {
  const whose = cap === "user" ? "one person's runs" : "all runs";
  return (
    `The next model call would not fit the daily cap of ${formatCap(capUsd)} for ${whose}. ` +
    `It starts afresh at midnight UTC, and \`budget.${cap}\` in the settings raises it.`
  );
}
