import { DailyCapReached, type Environment } from "../log/environment.ts";
import type { CallStarted, Event, Reply, StepRef } from "../log/events.ts";
import { currentRun, type Run, spendAtMost, spendIfLost } from "../log/state.ts";
import type { Model, ModelRequest, Usage } from "../model.ts";
import type { Recording } from "../requests/request-recorder.ts";
import { BudgetReached, DailyBudgetReached, type Runtime } from "../runtime/runtime.ts";
import {
  ABOUT_ESTIMATES,
  charge,
  formatCap,
  formatSpend,
  type Meter,
  NO_SPEND,
  type Priced,
  type Spend,
  savedByCache,
  spendOnFailure,
  spendOnReply,
  worstCase,
} from "../spend.ts";
import { describeError } from "../util/errors.ts";
import { untilAborted } from "../util/timing.ts";

/** A smaller output limit would pay for a request and get nothing of use. */
const USEFUL_OUTPUT_TOKENS = 256;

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

/** What a call asks of the budget. */
interface Need {
  role: string;
  model: Priced;
  most: Usage;
  seen: number;
  request?: ModelRequest;
}

interface Reservation {
  /** The position of its `call.started`. */
  id: number;
  model: Priced;
  /** Its output may be less than was asked for. */
  most: Usage;
}

type Outcome = Omit<Extract<Event, { type: "call.ended" }>, "type" | "call">;

/** Undefined when the request went stale before it could be sent. */
export function attempt(
  runtime: Runtime,
  { model, step, unlogged, onText }: Call,
  request: ModelRequest,
  seen: number,
): Promise<CallResult | undefined> {
  const { signal } = runtime;
  const input = runtime.counts.bound(model.name, request);
  const most = { inputTokens: input.tokens, outputTokens: request.maxOutputTokens };
  const need = { role: request.caller, model, most, seen, request };
  return withReservation(runtime, need, async (reservation) => {
    const sized = { ...request, maxOutputTokens: reservation.most.outputTokens };
    const options = {
      signal,
      onText,
      inRepository: runtime.run.repo !== undefined,
      isQuestion: runtime.run.inquiry !== undefined,
    };
    const answer = await send(runtime, reservation, () => model.complete(sized, options));
    const spend = spendOnReply(model, reservation.most, answer);
    const { usage, ...reply } = answer;
    input.counted(usage);
    // As it will be published, so that the store keeps it once.
    if (!reply.cutOff) reply.text = reply.text.trimEnd();
    const savedUsd = savedByCache(model, usage);
    const outcome = { spend, usage, savedUsd, step, reply: unlogged ? undefined : reply };
    const [ended] = await settle(runtime, reservation, outcome);
    signal.throwIfAborted();
    // The logged reply is the redacted one, and the one that a replay would return.
    return { reply: (ended?.type === "call.ended" && ended.reply) || reply, seen };
  });
}

/** Charges what a tool pays for, such as embeddings, to the role that called it. */
export function meterFor(runtime: Runtime, role: string): Meter {
  return async (model, most, request) => {
    for (;;) {
      const need = { role, model, most, seen: runtime.env.state.seq };
      const result = await withReservation(runtime, need, async (reservation) => {
        const reply = await send(runtime, reservation, request);
        const spend = spendOnReply(model, most, reply);
        await settle(runtime, reservation, { spend, usage: reply.usage });
        return reply;
      });
      if (result) return result;
    }
  };
}

/** Undefined when the caller should ask again, because a person has written or it had to wait. */
async function withReservation<T>(
  runtime: Runtime,
  need: Need,
  use: (reservation: Reservation) => Promise<T>,
): Promise<T | undefined> {
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  try {
    const reservation = await reserve(runtime, need, ended);
    return reservation && (await use(reservation));
  } finally {
    runtime.callsInFlight.delete(ended);
    end();
  }
}

/** `ended` settles when the call is over, for the calls that wait for its share of the budget. */
async function reserve(
  runtime: Runtime,
  need: Need,
  ended: Promise<void>,
  daily?: DailyCapReached,
): Promise<Reservation | undefined> {
  const { role, model, most, seen, request } = need;
  const { env, run } = runtime;
  const costWith = (outputTokens: number): Spend => worstCase(model, { ...most, outputTokens });
  let outputTokens = 0;
  let underWay: Promise<unknown>[] = [];
  let recording: Recording | undefined;
  const start = (): CallStarted[] => {
    runtime.signal.throwIfAborted();
    if (env.state.peopleSeq > seen) return [];
    const leftInRun = run.capUsd - charge(spendAtMost(run));
    const left = Math.min(leftInRun, daily?.leftUsd ?? leftInRun);
    const fits = (size: number): boolean => charge(costWith(size)) <= left;
    // Calls under way hold their worst case, and most of that comes back.
    if (!fits(most.outputTokens)) underWay = [...runtime.callsInFlight];
    if (underWay.length > 0) return [];
    const least = Math.min(USEFUL_OUTPUT_TOKENS, most.outputTokens);
    if (!fits(least)) {
      if (left < leftInRun && daily) throw new DailyBudgetReached(dailyReason(daily));
      throw new BudgetReached(runReason(run, costWith(least)), charge(costWith(least)) - leftInRun);
    }
    outputTokens = largestFitting(most.outputTokens, fits);
    runtime.callsInFlight.add(ended);
    recording =
      request &&
      runtime.recorder.record(
        { ...request, maxOutputTokens: outputTokens },
        env.state,
        runtime.standing,
      );
    const reserved = costWith(outputTokens);
    return [
      { type: "call.started", role, model: model.name, reserved, seen, request: recording?.record },
    ];
  };
  try {
    const [event] = await env.append(start);
    if (underWay.length > 0) await Promise.race(underWay);
    if (!event) return undefined;
    recording?.logged(event.seq);
    return { id: event.seq, model, most: { ...most, outputTokens } };
  } catch (error) {
    runtime.callsInFlight.delete(ended);
    if (error instanceof DailyCapReached) return reserve(runtime, need, ended, error);
    throw error;
  }
}

/** Settles a call that fails. One that an abort cuts off is left for `settleLostCalls`. */
async function send<T>(
  runtime: Runtime,
  reservation: Reservation,
  request: () => Promise<T>,
): Promise<T> {
  const { signal } = runtime;
  if (signal.aborted) {
    await settle(runtime, reservation, { spend: NO_SPEND, error: "The call was never sent." });
    throw signal.reason;
  }
  try {
    return await untilAborted(request(), signal);
  } catch (error) {
    signal.throwIfAborted();
    const spend = spendOnFailure(reservation.model, reservation.most, error);
    await settle(runtime, reservation, { spend, error: describeError(error) });
    throw error;
  }
}

function settle({ env, run }: Runtime, { id }: Reservation, outcome: Outcome): Promise<Event[]> {
  return env.append(() =>
    run.calls.has(id) ? [{ type: "call.ended", call: id, ...outcome }] : [],
  );
}

/** Charges its worst case for each call whose result a crash or an abort took away. */
export async function settleLostCalls(env: Environment): Promise<void> {
  await env.append(() => lostCalls(currentRun(env.state)));
}

export function lostCalls(run: Run | undefined): Event[] {
  return [...(run?.calls.values() ?? [])].map((call) => ({
    type: "call.ended",
    call: call.seq,
    spend: spendIfLost(call),
    error: "The call was interrupted.",
  }));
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

function runReason(run: Run, next: Spend): string {
  const spent = spendAtMost(run);
  return (
    `The next model call would not fit the budget: ${formatSpend(spent)} is spent of a ` +
    `${formatCap(run.capUsd)} cap. It needs room for ${formatSpend(next)} or more.` +
    (spent.estimated ? ` ${ABOUT_ESTIMATES}` : "")
  );
}

export function dailyReason({ cap, capUsd }: DailyCapReached): string {
  const setting = cap.startsWith("user") ? "user" : "day";
  const what = cap === setting ? "runs" : "routines";
  const whose = `${setting === "user" ? "one person's" : "all"} ${what}`;
  return (
    `The next model call would not fit the daily cap of ${formatCap(capUsd)} for ${whose}. ` +
    `It starts afresh at midnight UTC, and \`budget.${setting}\` in the settings raises it.`
  );
}
