import { ConfigError } from "../config/config-error.ts";
import type { Settings } from "../config/settings.ts";
import { type Listening, listen } from "../console/listen.ts";
import type { Logger } from "../ports/logger.ts";
import { describeError } from "../team/util/errors.ts";

/** Listens on the console's host and port. `what` begins the sentence that explains a failure. */
export function listenAsSet(
  what: string,
  answer: Parameters<typeof listen>[0],
  settings: Pick<Settings, "console">,
): Promise<Listening> {
  return listen(answer, settings.console).catch((error: unknown) => {
    throw new ConfigError(
      `${what} cannot listen: ${describeError(error)}. TROUPE_CONSOLE_HOST and ` +
        "TROUPE_CONSOLE_PORT say where to, and port 0 picks a free one.",
      { cause: error },
    );
  });
}

/** A worker often shares its machine and its settings with `troupe serve`, which has the port. */
export function listenAsWorker(
  answer: Parameters<typeof listen>[0],
  settings: Pick<Settings, "console">,
  logger: Logger,
): Promise<Listening> {
  const { host, port } = settings.console;
  return listenAsSet("The probes", answer, settings).catch((error: Error) => {
    if ((error.cause as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    logger.warn({ port }, "TROUPE_CONSOLE_PORT is taken, so the probes answer on a free port.");
    return listen(answer, { host, port: 0 });
  });
}
