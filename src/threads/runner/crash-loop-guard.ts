import type { Environment } from "../../team/log/environment.ts";
import type { Event } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import { activeTurns } from "../../team/log/subtasks.ts";
import { listOf } from "../../team/text/text.ts";
import { Turnstile } from "../turnstile.ts";
import { failWrapUp } from "../wrap-up.ts";

const SUSPECT_FROM = 2;
const MOST_RETRIES = 4;
/** A suspect whose model is slow must not hold up the others for ever. */
const LONGEST_ALONE_MS = 60_000;

/** One for the process, which is what they are suspected of bringing down. */
const suspects = new Turnstile(1);

/**
 * Keeps a turn that crashes the process from doing so for ever. Every run is interrupted by the crash,
 * so those that keep getting nowhere go one at a time, and only the guilty one uses up its tries.
 */
export class Probation {
  readonly #env: Environment;
  #end = (): void => {};

  constructor(env: Environment) {
    this.#env = env;
  }

  /** For work that another holder left undone. False when it has been set aside instead. */
  async begin(run: Run, signal: AbortSignal): Promise<boolean> {
    if (run.retries >= MOST_RETRIES) {
      await this.#env.append(() => (signal.aborted ? [] : [setAside(run)]));
      return false;
    }
    if (run.retries >= SUSPECT_FROM) {
      const leave = await suspects.enter(signal).catch(() => undefined);
      if (!leave) return false;
      const timer = setTimeout(leave, LONGEST_ALONE_MS);
      this.#end = () => {
        clearTimeout(timer);
        leave();
      };
    }
    await this.#env.append(() => (signal.aborted ? [] : [{ type: "work.retried" }]));
    return !signal.aborted;
  }

  /** Once the run has got somewhere, or its work is over. */
  end(): void {
    this.#end();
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
