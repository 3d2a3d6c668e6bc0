import { destination, type LoggerOptions, pino, stdSerializers } from "pino";
import type { Logger } from "../ports/logger.ts";
import { createRedactor } from "../redaction/redact.ts";
import { DISK_FULL_QUIET_MS, isDiskFull } from "../team/util/errors.ts";
import { scaled } from "../team/util/timing.ts";

/** Libraries attach requests, headers and rows to their errors, so only these fields are kept. */
function describe(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { type, message, code, stack } = stdSerializers.err(error);
  return { type, message, code, stack };
}

const DISK_FULL =
  "The disk is full. Work waits, and carries on once there is room. `troupe runs delete` frees a run's files.";

/** A full disk fails every write that is tried, so one line stands for them all. */
function withOneDiskFullLine(): NonNullable<LoggerOptions["hooks"]>["logMethod"] {
  let quietUntil = 0;
  return function (args, write) {
    const [details, message] = args;
    const { err, reason, event } = details as Record<string, unknown>;
    // A run's event has been stored, so there is room.
    if (event === "run.started" || event === "run.finished") quietUntil = 0;
    if (![err, reason, message].some(isDiskFull)) return write.apply(this, args);
    if (Date.now() > quietUntil) write.call(this, {}, DISK_FULL);
    quietUntil = Date.now() + scaled(DISK_FULL_QUIET_MS);
  };
}

/** JSON lines on standard error, which leaves standard output to the command. */
export function createLogger(secrets: string[], level: "info" | "warn" = "info"): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describe },
      hooks: { logMethod: withOneDiskFullLine(), streamWrite: createRedactor(secrets) },
    },
    // The log may be a file on a disk that is full.
    destination({ dest: 2, sync: true }).on("error", () => {}),
  );
}
