import type { Person } from "../message.ts";
import type { Usage } from "../model.ts";
import { charge, type Spend } from "../spend.ts";
import type { Logged, LoggedOf } from "./events.ts";
import type { Run } from "./state.ts";

/** What some model calls came to. Every member can be summed. */
export interface Tally {
  usd: number;
  /** Tokens of models with no known price. */
  unpriced: number;
  calls: number;
  /** The calls whose usage never arrived, and the part of `usd` that is their worst case. */
  estimatedCalls: number;
  estimatedUsd: number;
  inputTokens: number;
  cachedTokens: number;
  /** Less than nothing where writing to a cache cost more than reading from it gave back. */
  savedUsd: number;
}

/** A tally, with whom and what it was for. */
export interface Cost extends Tally {
  person: Person;
  channel: string;
  team: string;
  model: string;
}

export const NO_COST: Tally = {
  usd: 0,
  unpriced: 0,
  calls: 0,
  estimatedCalls: 0,
  estimatedUsd: 0,
  inputTokens: 0,
  cachedTokens: 0,
  savedUsd: 0,
};

/** The channel, team and model of what was spent before the ledger recorded them. */
export const EARLIER = "";

export function addTally(a: Tally, b: Tally): Tally {
  return {
    usd: a.usd + b.usd,
    unpriced: a.unpriced + b.unpriced,
    calls: a.calls + b.calls,
    estimatedCalls: a.estimatedCalls + b.estimatedCalls,
    estimatedUsd: a.estimatedUsd + b.estimatedUsd,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    savedUsd: a.savedUsd + b.savedUsd,
  };
}

export function tallyOf(call: { spend: Spend; usage?: Usage; savedUsd?: number }): Tally {
  const { spend, usage, savedUsd = 0 } = call;
  return {
    usd: spend.usd,
    unpriced: spend.unpriced ?? 0,
    calls: 1,
    estimatedCalls: spend.estimated ? 1 : 0,
    estimatedUsd: spend.estimated ? spend.usd : 0,
    inputTokens: usage?.inputTokens ?? 0,
    cachedTokens: usage?.cachedTokens ?? 0,
    savedUsd,
  };
}

/** The call that an event ends, and what it cost. `run` is as it was before the event. */
export function settledBy(
  run: Run,
  channel: string,
  event: Logged,
): { call: LoggedOf<"call.started">; cost: Cost } | undefined {
  const call = event.type === "call.ended" && run.calls.get(event.call);
  if (!call) return undefined;
  const whose = { person: run.starter, channel, team: run.team.name, model: call.model };
  return { call, cost: { ...tallyOf(event), ...whose } };
}

/** What open calls hold of `chargedUsd`, to a millionth of a dollar, since sums are rounded below that. */
export function reservedIn(chargedUsd: number, ended: Tally): number {
  return Math.max(0, Number((chargedUsd - charge(ended)).toFixed(6)));
}

/** A day of the ledger, which is in UTC. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
