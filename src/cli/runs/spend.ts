import { printable } from "../../adapters/terminal/screen.ts";
import { spendView } from "../../console/spend.ts";
import type { SpendPeriod, SpendShare, SpendView } from "../../console/views.ts";
import { abridged, plural } from "../../team/text/text.ts";
import { jsonLine } from "./jsonl.ts";
import { type Options, withStore } from "./stored.ts";

const BARS = "▁▂▃▄▅▆▇█";
const LISTED = 10;

export function spend(options: Options & { json?: boolean }): Promise<void> {
  return withStore(options, async (store, settings) => {
    const view = await spendView(store.ledger, settings);
    process.stdout.write(options.json ? jsonLine(view) : `${describeSpend(view)}\n`);
  });
}

function describeSpend({ today, last30Days, days, aboutCaps }: SpendView): string {
  const most = Math.max(...days.map(({ chargedUsd }) => chargedUsd));
  const chart = days.map(({ chargedUsd }) => BARS[Math.ceil((chargedUsd / most) * 8) - 1] ?? "·");
  return [
    `Today: ${today.text} of ${today.cap}`,
    ...describePeriod(today),
    "",
    `Last 30 days: ${last30Days.text}`,
    `  ${last30Days.since} ${chart.join("")} ${today.since}`,
    ...describePeriod(last30Days),
    "",
    aboutCaps,
  ].join("\n");
}

function describePeriod({ calls, caching, notes, by }: SpendPeriod): string[] {
  const summary = calls > 0 ? [`${plural(calls, "model call")}. ${caching}`] : [];
  const tables = Object.entries(by).flatMap(([what, shares]) => {
    const width = Math.max(...shares.slice(0, LISTED).map((share) => nameOf(share).length));
    const rows = shares.map((share) => `${nameOf(share).padEnd(width)}  ${figuresOf(share)}`);
    return abridged(rows, LISTED).map((row, n) => (n === 0 ? `By ${what}` : "").padEnd(13) + row);
  });
  return [...summary, ...notes, ...tables].map((line) => `  ${line}`);
}

function nameOf({ name, platform }: SpendShare): string {
  return printable(platform ? `${name} (${platform})` : name);
}

function figuresOf({ text, ofCap }: SpendShare): string {
  return ofCap === undefined ? text : `${text}, ${Math.round(ofCap * 100)}% of their cap`;
}
