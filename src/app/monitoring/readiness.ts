import type { ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Upkeep } from "../../store/upkeep.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";

/** Probes need no token, so their number must not decide how often the database is written. */
const ANSWER_KEPT_MS = 2000;
export const DATABASE_TIMEOUT_MS = 3000;

/** Whether this process can take work. */
export class Readiness {
  /** Between the end of the start and the signal to stop. */
  isServing = false;
  /** Those whose events this process takes. */
  chats: ChatPort[] = [];
  readonly #upkeep: Upkeep;
  readonly #logger: Logger;
  #write: { passes: Promise<boolean>; until: number } | undefined;

  constructor(upkeep: Upkeep, logger: Logger) {
    this.#upkeep = upkeep;
    this.#logger = logger;
  }

  async checks(): Promise<Record<string, boolean>> {
    const database = await this.#isWritable();
    const connections = this.chats.flatMap((chat) =>
      chat.isConnected ? [[chat.platform, chat.isConnected()]] : [],
    );
    return { serving: this.isServing, database, ...Object.fromEntries(connections) };
  }

  #isWritable(): Promise<boolean> {
    if (this.#write && Date.now() < this.#write.until) return this.#write.passes;
    const attempt = this.#upkeep.checkWritable();
    const timeout = AbortSignal.timeout(DATABASE_TIMEOUT_MS);
    const passes = untilAborted(attempt, timeout).then(
      () => true,
      (error: unknown) => {
        const reason = timeout.aborted
          ? `no answer within ${DATABASE_TIMEOUT_MS / 1000} seconds`
          : describeError(error);
        this.#logger.warn({ reason }, "The database cannot be written, so /readyz answers 503.");
        return false;
      },
    );
    const write = { passes, until: Number.POSITIVE_INFINITY };
    this.#write = write;
    // One write at a time, so that a database which hangs does not collect them.
    void Promise.allSettled([attempt]).then(() => {
      write.until = Date.now() + ANSWER_KEPT_MS;
    });
    return passes;
  }
}
