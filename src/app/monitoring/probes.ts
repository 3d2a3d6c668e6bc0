import { Hono } from "hono";
import type { Upkeep } from "../../store/upkeep.ts";
import { untilAborted } from "../../team/util/timing.ts";
import type { Metrics } from "./metrics.ts";
import { DATABASE_TIMEOUT_MS, type Readiness } from "./readiness.ts";

interface ProbeOptions {
  readiness: Readiness;
  metrics: Metrics;
  upkeep: Upkeep;
  platforms(): string[];
  slots: number;
}

/** These take no token and any Host, as probes and scrapers come by a container's name. They give only counts. */
export function createProbes({ readiness, metrics, upkeep, platforms, slots }: ProbeOptions): Hono {
  const app = new Hono();
  // A restart would not mend a database or a platform, so only /readyz looks at them.
  app.get("/healthz", (context) => context.text("ok\n"));
  app.get("/readyz", async (context) => {
    const checks = await readiness.checks();
    const ready = Object.values(checks).every(Boolean);
    return context.json({ ready, checks }, ready ? 200 : 503);
  });
  app.get("/metrics", async () => {
    const idle = platforms().map((platform) => [platform, 0] as const);
    const queues = untilAborted(
      upkeep.queueLengths(),
      AbortSignal.timeout(DATABASE_TIMEOUT_MS),
    ).then(
      (busy) => new Map([...idle, ...busy]),
      // The rest matters most while the database is down, which `troupe_ready` then says.
      () => new Map(),
    );
    return metrics.render(await readiness.checks(), await queues, slots);
  });
  return app;
}
