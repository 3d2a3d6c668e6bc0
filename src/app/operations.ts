import type { Hono } from "hono";
import { builtInTeams } from "../bots/index.ts";
import type { Settings } from "../config/settings.ts";
import type { Logger } from "../ports/logger.ts";
import type { OpenedStore } from "../store/opened.ts";
import { currentRun } from "../team/log/state.ts";
import { WorkspaceFolders } from "../workspace/thread/folders.ts";
import { listenAsWorker } from "./listen.ts";
import { Calls, type Watcher } from "./monitoring/activity.ts";
import { countedChat } from "./monitoring/counted-chat.ts";
import { Metrics } from "./monitoring/metrics.ts";
import { openTracing } from "./monitoring/open-tracing.ts";
import { createProbes } from "./monitoring/probes.ts";
import { Readiness } from "./monitoring/readiness.ts";
import { logRuns } from "./monitoring/run-log.ts";
import { settingsAdvice } from "./settings-advice.ts";
import { startSweeps } from "./sweeps.ts";
import { markInterrupted } from "./terminal-runs.ts";
import { startTroupe, type Troupe, type Wiring } from "./wire.ts";

interface OperationsWiring {
  settings: Settings;
  store: OpenedStore;
  logger: Logger;
  /** A worker takes no events, and has no console to answer the probes. */
  isWorker?: boolean;
}

export interface Operations {
  probes: Hono;
  /** Where a worker answers the probes. */
  origin: string | undefined;
  /** Starts the service with logs, metrics and spans around it, and then the sweeps. */
  startTroupe(wiring: Wiring): Promise<Troupe>;
  close(): Promise<void>;
}

/** Sets up the probes, metrics, traces and sweeps of `serve` and `worker`. */
export async function openOperations(given: OperationsWiring): Promise<Operations> {
  const { settings, logger, isWorker } = given;
  const { upkeep } = given.store;
  const metrics = new Metrics();
  const readiness = new Readiness(upkeep, logger);
  const runLog = logRuns(logger);
  const tracing = await openTracing(settings, logger);
  const watchers = [runLog.watch, metrics.watch, ...(tracing ? [tracing.watch] : [])];
  const platforms: string[] = [];
  const probes = createProbes({
    readiness,
    metrics,
    upkeep,
    platforms: () => platforms,
    slots: settings.limits.runs,
  });
  const server = isWorker ? await listenAsWorker(probes.fetch, settings, logger) : undefined;

  async function start(wiring: Wiring): Promise<Troupe> {
    platforms.push(...wiring.chats.map(({ platform }) => platform));
    if (!isWorker) {
      readiness.chats = wiring.chats;
      for (const advice of settingsAdvice(settings, [...wiring.teams.values()], builtInTeams))
        logger.warn({}, advice);
    }
    const troupe = await startTroupe({
      ...wiring,
      logger: runLog.logger,
      chats: wiring.chats.map((chat) => countedChat(chat, metrics)),
      onEvent: watchedBy(watchers, wiring),
    });
    readiness.isServing = true;
    const stopSweeps = startSweeps({
      upkeep,
      store: wiring.store,
      platforms: wiring.chats.filter(({ local }) => !local).map(({ platform }) => platform),
      wake: (thread) => troupe.service.wake(thread),
      logger,
      folders: () => WorkspaceFolders.under(wiring.wholeDataDir ?? settings.dataDir),
      markInterrupted: () => markInterrupted(given.store, settings),
      retentionMs: settings.retentionMs,
      onErased: (threads) => metrics.countExpired(threads),
    });
    return {
      ...troupe,
      async stop(...options) {
        readiness.isServing = false;
        await Promise.all([troupe.stop(...options), stopSweeps()]);
      },
    };
  }

  return {
    probes,
    origin: server?.origin,
    startTroupe: start,
    async close() {
      await Promise.all([server?.close(), tracing?.close()]);
    },
  };
}

function watchedBy(
  watchers: Watcher[],
  { onEvent, logger }: Wiring,
): NonNullable<Wiring["onEvent"]> {
  const calls = new Calls();
  return (event, state, thread) => {
    onEvent?.(event, state, thread);
    const run = currentRun(state);
    if (!run) return;
    try {
      const call = calls.follow(event, thread);
      for (const watch of watchers) watch({ event, thread, run, call });
    } catch (error) {
      // Watching a run must never be what stops it.
      logger.warn(
        { err: error, thread: thread.id, run: run.id },
        "An event could not be measured.",
      );
    }
  };
}
