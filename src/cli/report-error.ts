import { ConfigError } from "../config/config-error.ts";
import { ChatError } from "../ports/chat.ts";
import { StoreError } from "../ports/store.ts";
import { describeError, isDiskFull } from "../team/util/errors.ts";
import { EXIT } from "./shared/exit.ts";

/** Prints the error and gives the exit code. Only a fault of ours comes with a stack trace. */
export function reportError(error: unknown): number {
  if (
    !(error instanceof ConfigError || error instanceof StoreError || error instanceof ChatError)
  ) {
    if (isDiskFull(error)) {
      console.error(`The disk is full (${describeError(error)}). Free some space, and try again.`);
    } else console.error(error instanceof Error ? error.stack : error);
    return EXIT.failed;
  }
  console.error(error.message);
  return error instanceof ChatError && error.fault !== "setup" ? EXIT.failed : EXIT.usage;
}
