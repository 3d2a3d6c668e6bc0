import { LRUCache } from "lru-cache";

export const MINUTE_MS = 60_000;

interface Options<Answer> {
  max: number;
  /** In milliseconds. Left out, answers do not expire. */
  ttl?: number;
  /** Gives some answers another `ttl`. */
  ttlOf?(answer: Answer): number;
}

/**
 * Caches a platform's answers. Callers who ask at once share one request, and a failure is not kept.
 * It holds promises, because `LRUCache.fetch` cannot keep `undefined` and rejects when it evicts.
 */
export class AnswerCache<Answer> {
  readonly #answers: LRUCache<string, Promise<Answer>>;
  readonly #ttlOf: Options<Answer>["ttlOf"];

  constructor({ max, ttl, ttlOf }: Options<Answer>) {
    this.#answers = new LRUCache({ max, ttl, ttlResolution: 0 });
    this.#ttlOf = ttlOf;
  }

  get(key: string, ask: () => Promise<Answer>): Promise<Answer> {
    const known = this.#answers.get(key);
    if (known) return known;
    const answer = ask();
    this.#answers.set(key, answer);
    const isCurrent = (): boolean => this.#answers.peek(key) === answer;
    answer.then(
      (value) => {
        if (this.#ttlOf && isCurrent()) this.#answers.set(key, answer, { ttl: this.#ttlOf(value) });
      },
      () => isCurrent() && this.#answers.delete(key),
    );
    return answer;
  }

  peek(key: string): Promise<Answer> | undefined {
    return this.#answers.peek(key);
  }

  set(key: string, value: Answer): void {
    this.#answers.set(key, Promise.resolve(value));
  }

  forget(key: string): void {
    this.#answers.delete(key);
  }
}
