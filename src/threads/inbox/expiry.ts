import type { Expiry } from "../../ports/store.ts";
import { currentRun } from "../../team/log/state.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";

const KEPT = "`retention` has been raised since my warning, so this run is kept for now.";

/** Takes an idle run one step towards its erasure: first a warning, and at the next call its end. */
export async function prepareExpiry(context: ThreadContext, expiry: Expiry): Promise<Decide> {
  const { seq, keptMs, graceMs } = expiry;
  const { host, held, state } = context;
  const last = (await host.store.events(held.thread.id)).at(-1);
  const warning = last?.type === "run.expiring" ? last : undefined;
  const isPosted = held.delivered.seq >= seq;
  // A reply that was missed while Troupe was down can wait behind this.
  const hasReply = (await held.inbox()).some(({ item }) =>
    ["message", "order", "run"].includes(item.kind),
  );
  return () => {
    const status = currentRun(state)?.status;
    if (hasReply || state.seq !== seq || (status !== "waiting" && status !== "paused")) return [];
    if (!warning) return [{ type: "run.expiring", keptMs, graceMs }];
    if (warning.keptMs < keptMs) return [notice(KEPT)];
    // The thread was closed to us. If it has opened since, the warning goes out now, and gets its time.
    if (!isPosted && !warning.isRetry)
      return [{ type: "run.expiring", keptMs, graceMs, isRetry: true }];
    return [{ type: "run.finished", reason: "The run expired" }, { type: "run.expired" }];
  };
}
