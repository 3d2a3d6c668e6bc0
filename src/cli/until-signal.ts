import { setFlagsFromString } from "node:v8";
import { createLogger } from "../app/logger.ts";
import type { Logger } from "../ports/logger.ts";
import type { Loaded } from "./load.ts";

const SHUTDOWN_MS = 20_000;

export interface ProcessContext extends Loaded {
  logger: Logger;
  /** Each thing adds its own as it opens. They run in reverse. */
  closers: (() => unknown)[];
}

/** Resolves after SIGINT or SIGTERM. `start` gives the function that says all is ready. */
export async function untilSignal(
  loaded: Loaded,
  start: (context: ProcessContext) => Promise<() => void>,
): Promise<void> {
  // On a large machine V8 lets the heap grow to four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=20");
  const logger = createLogger(loaded.settings.secrets);
  // A stray promise in a team's own code must not take every thread down.
  process.on("unhandledRejection", (error) =>
    logger.error({ err: error }, "A promise was rejected unseen."),
  );
  const closers: ProcessContext["closers"] = [];
  try {
    const announce = await start({ ...loaded, logger, closers });
    const signalled = nextSignal();
    announce();
    await signalled;
    const next = loaded.settings.databaseUrl ? "in another process" : "at the next start";
    logger.info({}, `Stopping. Open runs carry on ${next}.`);
  } finally {
    const giveUp = new Promise((resolve) => setTimeout(resolve, SHUTDOWN_MS));
    await Promise.race([closeAll(closers), giveUp, nextSignal()]);
  }
}

async function closeAll(closers: ProcessContext["closers"]): Promise<void> {
  for (const close of closers.toReversed()) await close();
}

function nextSignal(): Promise<void> {
  // Signal listeners alone do not keep the process alive.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return new Promise<void>((resolve) => {
    process.once("SIGINT", resolve).once("SIGTERM", resolve);
  }).finally(() => clearInterval(keepAlive));
}
