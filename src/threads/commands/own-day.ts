import { addTally, dayOf, NO_COST, reservedIn } from "../../team/log/costs.ts";
import type { Person } from "../../team/message.ts";
import { formatCap, formatSpend } from "../../team/spend.ts";
import type { Host } from "../host.ts";

/** What a person's runs on this platform have spent today, against their daily cap. */
export async function describeOwnDay(
  { store, chat, settings }: Host,
  { id }: Person,
): Promise<string> {
  const [day, { platform }] = [dayOf(Date.now()), chat];
  const spent = (await store.ledger.costs(day, { platform, person: id })).reduce(addTally, NO_COST);
  const charged = await store.ledger.charged(day, { platform, kind: "user", id });
  const reserved = reservedIn(charged.get(day) ?? 0, spent);
  const text = formatSpend({ ...spent, estimated: spent.estimatedCalls > 0 });
  const cap = chat.local ? "" : ` of your ${formatCap(settings.budget.user)} cap`;
  const held = reserved > 0 ? `, and calls under way hold ${formatSpend({ usd: reserved })}` : "";
  return `Today (UTC) your runs have spent ${text}${cap}${held}.`;
}
