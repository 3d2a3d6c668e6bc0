import { LRUCache } from "lru-cache";
import type { Logger } from "../../ports/logger.ts";
import type { Logged } from "../../team/log/events.ts";
import { totalSpend } from "../../team/log/state.ts";
import type { Watcher } from "./activity.ts";

const LINES: Partial<Record<Logged["type"], string>> = {
  "run.started": "A run started.",
  "run.queued": "A run waits for a slot.",
  "run.admitted": "A run got a slot.",
  "outage.began": "A run waits for a service that is down or limiting calls.",
  "outage.ended": "A run no longer waits for a service.",
  "run.waiting": "A run waits for a person.",
  "run.paused": "A run paused.",
  "run.resumed": "A run resumed.",
  "run.finished": "A run finished.",
  "budget.set": "A run's cap was set.",
  "message.deleted": "A deleted message was erased.",
};

/** Logs each run's course, and gives a logger that adds the run to every line which names a thread. */
export function logRuns(plain: Logger): { watch: Watcher; logger: Logger } {
  const runs = new LRUCache<number, number>({ max: 10_000 });
  const withRun =
    (level: keyof Logger): Logger["info"] =>
    (details, message) =>
      plain[level]({ run: runs.get(Number(details.thread)), ...details }, message);

  const watch: Watcher = ({ event, thread, run }) => {
    runs.set(thread.id, run.id);
    const line = LINES[event.type];
    if (!line) return;
    // Never the reason for a pause or an end, which can repeat what a person or a model wrote.
    const details = {
      event: event.type,
      thread: thread.id,
      run: run.id,
      platform: thread.platform,
      channel: thread.address.channel,
      team: run.team.name,
      ...(event.type === "run.started" && { user: run.starter.id }),
      ...("by" in event && event.by && { user: event.by.id }),
      ...(event.type === "budget.set" && { capUsd: event.capUsd, beyondCaps: !!event.beyondCaps }),
      ...(event.type === "outage.began" && { service: event.service }),
      ...(event.type === "run.paused" && { cause: event.cause }),
      ...(event.type === "run.finished" && {
        ms: event.at - run.startedAt,
        modelCalls: run.modelCalls,
        usd: Number(totalSpend(run).usd.toFixed(8)),
      }),
    };
    plain.info(details, line);
  };
  return {
    watch,
    logger: {
      debug: withRun("debug"),
      info: withRun("info"),
      warn: withRun("warn"),
      error: withRun("error"),
    },
  };
}
