import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { Accounts, LedgerEntry } from "../../ports/ledger.ts";
import type { Event } from "../../team/log/events.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import { formatCap } from "../../team/spend.ts";
import type { Asker } from "../access/lookups.ts";
import { isAdmin } from "../access/policy.ts";
import type { Host } from "../host.ts";
import { parseDollars } from "../parsing/options.ts";
import { Refusal } from "../refusal.ts";
import { type Decide, notice } from "./context.ts";

const STILL_PAUSED =
  "It is a daily cap that holds this run, so it stays paused. An admin can carry it on with `budget +1`.";

/** The part of each daily cap that all routines together may spend. */
export const ROUTINES_SHARE = 0.5;

export interface Cap {
  capUsd: number;
  beyondCaps?: boolean | undefined;
}

/** Whose money a run spends. */
export function accountsOf({ starter, routine }: Run): Accounts {
  if (!routine) return { user: starter.id };
  const own = routine.hasCreator && { user: starter.id, userRoutines: starter.id };
  return { ...own, dayRoutines: "", routine: routine.id };
}

export function dailyCaps({ settings }: Pick<Host, "settings">): LedgerEntry["caps"] {
  const { user, day } = settings.budget;
  return { user, day, userRoutines: user * ROUTINES_SHARE, dayRoutines: day * ROUTINES_SHARE };
}

/** The highest cap that lies within the daily caps. */
function ceilingOf({ chat, settings }: Host): number {
  const { run, user, day } = settings.budget;
  return chat.local ? Number.POSITIVE_INFINITY : Math.max(run, Math.min(user, day));
}

function overCeiling(host: Host, capUsd: number): Refusal {
  return new Refusal(
    `A cap of ${formatCap(capUsd)} is beyond the daily caps, which only an admin may exceed. ` +
      `Choose at most ${formatCap(ceilingOf(host))}, or ask an admin.`,
  );
}

/** The cap of a new run that is given none. One that a person set below the default holds for the thread. */
export function usualCap(
  { settings }: Host,
  { runs }: ThreadState,
): { capUsd: number; isCapChosen: boolean | undefined } {
  const usual = settings.budget.run;
  // The cap of a round that GitHub started is only what the rounds before it left.
  const { capUsd = usual, isCapChosen } = runs.findLast(({ round }) => !round) ?? {};
  return { capUsd: isCapChosen ? Math.min(capUsd, usual) : usual, isCapChosen };
}

/** The cap that `budget=` gives a new run. */
export async function firstCap(
  host: Host,
  typed: string | undefined,
  asker: Asker,
): Promise<Cap | undefined> {
  if (typed === undefined) return undefined;
  const capUsd = parseDollars(typed);
  if (capUsd <= ceilingOf(host)) return { capUsd };
  if (await asker.check(isAdmin)) return { capUsd, beyondCaps: true };
  throw overCeiling(host, capUsd);
}

/** `budget`, `budget 5` or `budget +2`. */
export async function prepareBudget(
  host: Host,
  run: Run,
  amount: string,
  { author: by, check }: Asker,
): Promise<Decide> {
  if (!amount) {
    const advice = "`budget 5` sets it, and `budget +2` raises it.";
    return () => [notice(`The cap is ${formatCap(run.capUsd)}. ${advice}`)];
  }
  const isSum = amount.startsWith("+");
  const usd = parseDollars(amount.slice(Number(isSum))) + (isSum ? run.capUsd : 0);
  const capUsd = Number(usd.toFixed(8));
  const isRaise = capUsd > run.capUsd;
  const isOverCeiling = isRaise && capUsd > ceilingOf(host);
  // It is the starter's daily cap that the run spends.
  const isOthersMoney = isRaise && by.id !== run.starter.id;
  const wouldLift = isOverCeiling || run.pause?.cause === "daily" || (isRaise && run.beyondCaps);
  const byAdmin = (wouldLift || isOthersMoney) && (await check(isAdmin));
  if (isOthersMoney && !byAdmin) {
    const starter = escapeMarkdown(run.starter.name);
    throw new Refusal(`Only ${starter}, who started this run, or an admin can raise its cap.`);
  }
  if (isOverCeiling && !byAdmin) throw overCeiling(host, capUsd);
  // What an admin allowed covers no more than the cap that they set.
  const beyondCaps = (byAdmin && wouldLift) || (!isRaise && run.beyondCaps) || undefined;

  return () => {
    const set: Event = { type: "budget.set", capUsd, by, beyondCaps };
    const cause = run.pause?.cause;
    if (cause === "daily" && !beyondCaps) return [set, notice(STILL_PAUSED)];
    return cause === "budget" || cause === "daily" ? [set, { type: "run.resumed", by }] : [set];
  };
}
