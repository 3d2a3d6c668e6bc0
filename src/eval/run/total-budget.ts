import {
  addSpend,
  charge,
  formatCap,
  formatSpend,
  type Meter,
  type Spend,
  withSettlement,
  worstCase,
} from "../../team/spend.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { Outage } from "../attempt.ts";

interface Hold {
  worst: Spend;
  settled: Promise<void>;
}

/** One cap over all the paid calls of an evaluation, whichever run or process makes them. */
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

  /** A request waits for those under way, until `signal` aborts, when only they keep it from fitting. */
  meter(signal: AbortSignal): Meter {
    return async (model, most, send) => {
      const settle = await this.#reserve({ ...worstCase(model, most), estimated: true }, signal);
      return withSettlement(model, most, send, settle);
    };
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
