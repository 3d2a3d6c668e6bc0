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

interface Reservation {
  worst: Spend;
  settled: Promise<void>;
}

/** One cap over all the paid calls of an evaluation, whichever run or process makes them. */
export class TotalBudget {
  readonly capUsd: number;
  readonly #save: (spent: Spend) => void;
  readonly #reservations = new Set<Reservation>();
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

  /** A request that would fit but for the calls under way waits for them, until `signal` aborts. */
  meter(signal: AbortSignal): Meter {
    return async (model, most, send) => {
      const settle = await this.#reserve({ ...worstCase(model, most), estimated: true }, signal);
      return withSettlement(model, most, send, settle);
    };
  }

  async #reserve(worst: Spend, signal: AbortSignal): Promise<(spend: Spend) => void> {
    while (charge(this.#atMost()) + charge(worst) > this.capUsd) {
      if (this.#reservations.size === 0) throw new Outage(this.#shortfall(worst), "budget");
      // The calls under way will release most of what they reserved.
      await untilAborted(
        Promise.race([...this.#reservations].map(({ settled }) => settled)),
        signal,
      );
    }
    signal.throwIfAborted();
    this.#save(addSpend(this.#atMost(), worst));
    let release = (): void => {};
    const settled = new Promise<void>((resolve) => {
      release = resolve;
    });
    const reservation = { worst, settled };
    this.#reservations.add(reservation);
    return (spend) => {
      this.#reservations.delete(reservation);
      this.#spent = addSpend(this.#spent, spend);
      release();
      this.#save(this.#atMost());
    };
  }

  #atMost(): Spend {
    return [...this.#reservations].reduce((sum, { worst }) => addSpend(sum, worst), this.#spent);
  }

  #shortfall(worst: Spend): string {
    const next = formatSpend({ ...worst, estimated: false });
    return (
      `The next model call could cost ${next}, and ${formatSpend(this.#spent)} of the total ` +
      `budget of ${formatCap(this.capUsd)} is spent. Raise --budget to go on.`
    );
  }
}
