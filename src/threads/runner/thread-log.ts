import type { LedgerEntry } from "../../ports/ledger.ts";
import type { Append, HeldThread, Thread } from "../../ports/store.ts";
import { redactAll } from "../../redaction/redact.ts";
import { dayOf, settledBy } from "../../team/log/costs.ts";
import type { Log } from "../../team/log/environment.ts";
import type { Logged } from "../../team/log/events.ts";
import { changedEntries } from "../../team/log/run-entries.ts";
import { currentRun, findMessage, type ThreadState } from "../../team/log/state.ts";
import { charge } from "../../team/spend.ts";
import type { Host } from "../host.ts";
import { accountsOf, dailyCaps } from "../runs/budget.ts";

type Writer = Pick<Host, "redact" | "settings"> & { chat: Pick<Host["chat"], "local"> };

/** Appends to a held thread, with what its events mean for the ledger, the index of runs and erasure. */
export function appendTo(host: Writer, held: HeldThread): Log["append"] {
  return async (newEvents, state, conditions) => {
    const at = Date.now();
    const events = redactAll(newEvents, host.redact).map((event, index) =>
      Object.assign(event, { seq: state.seq + index + 1, at }),
    );
    await held.append({
      ...conditions,
      events,
      ledger: events.flatMap((event) => ledgerEntry(host, held.thread, state, event) ?? []),
      runs: changedEntries(state, events),
      erase: events.flatMap((event) => erasure(state, event) ?? []),
    });
    return events;
  };
}

function ledgerEntry(
  host: Writer,
  { address }: Thread,
  state: ThreadState,
  event: Logged,
): LedgerEntry | undefined {
  const run = currentRun(state);
  if (!run) return undefined;
  const accounts = accountsOf(run);
  if (event.type === "call.started") {
    const caps = host.chat.local || run.beyondCaps ? undefined : dailyCaps(host);
    return { day: dayOf(event.at), accounts, usd: charge(event.reserved), caps };
  }
  const { call, cost } = settledBy(run, address.channel, event) ?? {};
  return call && { day: dayOf(call.at), accounts, usd: -charge(call.reserved), cost };
}

function erasure(state: ThreadState, event: Logged): Append["erase"][number] | undefined {
  if (event.type !== "message.deleted") return undefined;
  // One that was refused is not in the log, but may have left files and been quoted.
  const first = state.copies.get(event.id)?.seq ?? event.seq;
  const { seq = first, replaces = seq, files = [] } = findMessage(state, event.id) ?? {};
  return { id: event.id, seq: replaces, files: files.map(({ key }) => key) };
}
