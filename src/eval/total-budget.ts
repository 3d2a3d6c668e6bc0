import { estimateRequest } from "../team/estimate.ts";
import { type Model, ModelError } from "../team/model.ts";
import {
  addSpend,
  charge,
  formatCap,
  formatSpend,
  NO_SPEND,
  type Spend,
  spendOn,
} from "../team/spend.ts";
import { untilAborted } from "../team/stage.ts";
import { estimateTokens } from "../team/text.ts";
import { Outage } from "./attempt.ts";

interface Hold {
  worst: Spend;
  settled: Promise<void>;
}

/** One cap over all the model calls of an evaluation, whichever run or process makes them. */
export class TotalBudget {
  readonly capUsd: number;
  readonly #save: (spent: Spend) => void;
  readonly #holds = new Set<Hold>();
  #spent: Spend;

  /** `save` is told what a crash at this moment would have cost at most. */
  constructor(capUsd: number, spent: Spend, save: (spent: Spend) => void) {
    this.capUsd = capUsd;
    this.#spent = spent;
    this.#save = save;
  }

  get spent(): Spend {
    return this.#spent;
  }

  /** Calls the model once its worst case fits. */
  async call(
    model: Model,
    ...[request, options]: Parameters<Model["complete"]>
  ): ReturnType<Model["complete"]> {
    const inputTokens = estimateRequest(request);
    const guess = (outputTokens: number): Spend => ({
      ...spendOn(model, { inputTokens, outputTokens }),
      estimated: true,
    });
    // What a lost call cost is unknown, and only its worst case keeps the cap hard.
    let spend = guess(request.maxOutputTokens);
    const settle = await this.#reserve(spend, options.signal);
    try {
      const reply = await model.complete(request, options);
      const written = estimateTokens(reply.text + JSON.stringify(reply.toolCalls));
      spend = reply.usage
        ? spendOn(model, reply.usage)
        : guess(Math.min(written, request.maxOutputTokens));
      return reply;
    } catch (error) {
      if (error instanceof ModelError && !error.billed) spend = NO_SPEND;
      throw error;
    } finally {
      settle(spend);
    }
  }

  async #reserve(worst: Spend, signal: AbortSignal): Promise<(spend: Spend) => void> {
    while (charge(this.#atMost()) + charge(worst) > this.capUsd) {
      if (this.#holds.size === 0) throw new Outage(this.#shortfall(worst), "budget");
      // Most of what the calls under way hold comes back.
      await untilAborted(Promise.race([...this.#holds].map(({ settled }) => settled)), signal);
    }
    signal.throwIfAborted();
    this.#save(addSpend(this.#atMost(), worst));
    let release = (): void => {};
    const settled = new Promise<void>((resolve) => {
      release = resolve;
    });
    const hold = { worst, settled };
    this.#holds.add(hold);
    return (spend) => {
      this.#holds.delete(hold);
      this.#spent = addSpend(this.#spent, spend);
      release();
      this.#save(this.#atMost());
    };
  }

  #atMost(): Spend {
    return [...this.#holds].reduce((sum, { worst }) => addSpend(sum, worst), this.#spent);
  }

  #shortfall(worst: Spend): string {
    const next = formatSpend({ ...worst, estimated: false });
    return (
      `The next model call could cost ${next}, and ${formatSpend(this.#spent)} of the total ` +
      `budget of ${formatCap(this.capUsd)} is spent. Raise --budget to go on.`
    );
  }
}
