import { CONSOLE } from "../adapters/console/console-chat.ts";
import type { DailyCost, Ledger } from "../ports/ledger.ts";
import { addTally, dayOf, EARLIER, NO_COST, reservedIn, type Tally } from "../team/log/costs.ts";
import { charge, formatCap, formatSpend } from "../team/spend.ts";
import { plural } from "../team/text/text.ts";
import type { ConsolePorts } from "./ports.ts";
import type { Amount, SpendPeriod, SpendShare, SpendView } from "./views.ts";

const DAY_MS = 86_400_000;
const DAYS = 30;
const EARLIER_SPEND = "Earlier spend";

type Caps = Pick<ConsolePorts["settings"], "budget" | "access">;
type Label = Pick<SpendShare, "name" | "platform" | "id">;

const dollars = (usd: number): string => formatSpend({ usd });
/** The ledger counts in billionths, so anything finer is an error of adding floats. */
const exact = (usd: number): number => Number(usd.toFixed(9));

/** Today and the last 30 days, for the console's page and for `troupe runs spend`. */
export async function spendView(ledger: Ledger, caps: Caps, now = Date.now()): Promise<SpendView> {
  const days = Array.from({ length: DAYS }, (_, n) => dayOf(now - (DAYS - 1 - n) * DAY_MS));
  const [today, since = today] = [dayOf(now), days[0]];
  const costs = await ledger.costs(since);
  const charged = await ledger.charged(since);
  const chargedInAll = [...charged.values()].reduce((sum, usd) => sum + usd, 0);
  const ofToday = costs.filter(({ day }) => day === today);
  const todays = periodOf(today, ofToday, charged.get(today) ?? 0);
  for (const share of todays.by.person) {
    const { platform = "" } = share;
    if (platform === CONSOLE || Object.hasOwn(caps.access, platform))
      share.ofCap = charge(share) / caps.budget.user;
  }
  const byDay = groupsOf(costs, ({ day }) => day);
  const { user, day } = caps.budget;
  return {
    caps: { user, day },
    aboutCaps:
      `The daily caps are ${formatCap(day)} for all runs and ${formatCap(user)} for each person, and ` +
      "start afresh at midnight UTC. Terminal and library runs count, but no daily cap holds them.",
    today: { ...todays, cap: formatCap(day), ofCap: todays.chargedUsd / day },
    last30Days: periodOf(since, costs, chargedInAll),
    days: days.map((day) => ({ day, ...amountOf(byDay.get(day)?.tally ?? NO_COST) })),
  };
}

/** Each group has its newest cost, which has a person's latest name. */
function groupsOf(
  costs: DailyCost[],
  keyOf: (cost: DailyCost) => string,
): Map<string, { newest: DailyCost; tally: Tally }> {
  const groups = new Map<string, { newest: DailyCost; tally: Tally }>();
  for (const cost of costs) {
    const key = keyOf(cost);
    groups.set(key, { newest: cost, tally: addTally(groups.get(key)?.tally ?? NO_COST, cost) });
  }
  return groups;
}

function amountOf(tally: Tally): Amount {
  const { usd, estimatedUsd, savedUsd } = tally;
  const sums = { usd: exact(usd), estimatedUsd: exact(estimatedUsd), savedUsd: exact(savedUsd) };
  return { ...tally, ...sums, text: formatSpend(tally), chargedUsd: exact(charge(tally)) };
}

function periodOf(since: string, costs: DailyCost[], chargedUsd: number): SpendPeriod {
  const total = amountOf(costs.reduce(addTally, NO_COST));
  const by = (labelOf: (cost: DailyCost) => Label): SpendShare[] => {
    const groups = groupsOf(costs, (cost) => {
      const { platform, name, id = name } = labelOf(cost);
      return `${platform} ${id}`;
    });
    return [...groups.values()]
      .map(({ newest, tally }) => ({ ...labelOf(newest), ...amountOf(tally) }))
      .sort((a, b) => b.chargedUsd - a.chargedUsd || b.inputTokens - a.inputTokens);
  };
  const named = (name: string, platform?: string): Label =>
    name === EARLIER ? { name: EARLIER_SPEND } : { name, platform };
  const earlier = costs.filter(({ model }) => model === EARLIER).reduce(addTally, NO_COST);
  const figures = {
    ...total,
    chargedUsd: exact(chargedUsd),
    reservedUsd: reservedIn(chargedUsd, total),
    earlierUsd: exact(earlier.usd),
    savedShare: total.savedUsd && total.savedUsd / (total.usd + total.savedUsd),
  };
  return {
    since,
    ...figures,
    caching: describeCaching(figures),
    notes: notesOn(figures),
    by: {
      platform: by(({ platform }) => named(platform)),
      person: by(({ platform, person }) => ({ platform, ...person })),
      channel: by(({ platform, channel }) => named(channel, platform)),
      team: by(({ team }) => named(team)),
      model: by(({ model }) => named(model)),
    },
  };
}

function describeCaching(period: Tally & { savedShare: number }): string {
  const { savedUsd, savedShare, cachedTokens, inputTokens } = period;
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const read = `${percent(cachedTokens && cachedTokens / inputTokens)} of the input came from a cache.`;
  if (savedUsd === 0) return read;
  if (savedUsd < 0) return `Caching cost ${dollars(-savedUsd)} more than it saved. ${read}`;
  return `Caching saved ${dollars(savedUsd)}, or ${percent(savedShare)} of the full price. ${read}`;
}

function notesOn(period: Tally & Pick<SpendPeriod, "reservedUsd" | "earlierUsd">): string[] {
  const { reservedUsd, estimatedCalls, estimatedUsd, unpriced, earlierUsd } = period;
  const worst = estimatedUsd > 0 ? `: ${dollars(estimatedUsd)} of the total` : "";
  return [
    reservedUsd > 0 &&
      `Another ${dollars(reservedUsd)} is reserved under the caps, for calls that are under way or whose process died.`,
    estimatedCalls > 0 &&
      `For ${plural(estimatedCalls, "call")} that ended with no report of usage, the worst case is counted${worst}.`,
    unpriced > 0 &&
      `Some models have no known price. The caps count their tokens as ${dollars(charge({ usd: 0, unpriced }))}.`,
    earlierUsd > 0 &&
      `${EARLIER_SPEND}, ${dollars(earlierUsd)} as the caps counted it, is from runs that were deleted before the upgrade.`,
  ].filter((note) => note !== false);
}
