import PQueue from "p-queue";
import type { Environment } from "../../team/log/environment.ts";
import type { Event } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import { activeTurns } from "../../team/log/subtasks.ts";
import { listOf } from "../../team/text/text.ts";
import { failWrapUp } from "../wrap-up.ts";

const SUSPECT_FROM = 2;
const MOST_RETRIES = 4;
/** A suspect whose model is slow must not hold up the others for ever. */
const LONGEST_ALONE_MS = 60_000;

/** The runs that may have crashed the process. They work one at a time. */
const suspects = new PQueue({ concurrency: 1, timeout: LONGEST_ALONE_MS });

/**
 * Keeps a turn that crashes the process from doing so for ever. A crash interrupts every run, so
 * runs that made no progress are retried one at a time, and only the one that crashes uses up its tries.
 */
export class CrashLoopGuard {
  readonly #env: Environment;
  #end = (): void => {};

  constructor(env: Environment) {
    this.#env = env;
  }

  /** For work that another runner left undone. False when it has been set aside instead. */
  async begin(run: Run, signal: AbortSignal): Promise<boolean> {
    if (run.retries >= MOST_RETRIES) {
      await this.#env.append(() => (signal.aborted ? [] : [setAside(run)]));
      return false;
    }
    if (run.retries >= SUSPECT_FROM && !(await this.#waitForTurn(signal))) return false;
    await this.#env.append(() => (signal.aborted ? [] : [{ type: "work.retried" }]));
    return !signal.aborted;
  }

  /** Lets the next suspect go, once this run has made progress or its work is over. */
  end(): void {
    this.#end();
  }

  /** False at the abort. The turn lasts until `end`. */
  #waitForTurn(signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const turn = (): Promise<void> =>
        new Promise((end) => {
          this.#end = end;
          resolve(true);
        });
      suspects.add(turn, { signal }).catch(() => resolve(false));
    });
  }
}

function setAside(run: Run): Event {
  const crashed = `Troupe went down ${run.retries + 1} times in a row`;
  if (run.status === "running") {
    const roles = activeTurns(run).map(({ role }) => role);
    const turn = roles.length > 0 ? `the turn of ${listOf(roles)}` : "this step";
    const reason = `${crashed} during ${turn}, so I have set it aside. Its log may say why.`;
    return { type: "run.paused", cause: "error", reason };
  }
  return failWrapUp(run, `${crashed} while at it.`);
}
