import type { Persona, Post } from "../../ports/chat.ts";
import type { HeldThread, PostRecord } from "../../ports/store.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Attempts } from "./attempts.ts";
import type { BackgroundTasks } from "./background.ts";
import type { Destination } from "./destination.ts";
import { everyForm, formsOf } from "./fallbacks.ts";
import type { Pacer } from "./pacer.ts";
import { bestEffort, pause, SETTLING_MS, SWEEPS_MS } from "./retry.ts";

interface Search {
  key: string;
  record: PostRecord;
  /** When to look, on the clock. Times that have passed make one look. */
  times: number[];
  find(): Promise<{ id: string; post: Post }[]>;
}

/** The ids of the messages that are recorded as posts. */
export async function recordedIds(held: HeldThread): Promise<Set<string | undefined>> {
  const records = await held.postsIn(["sent", "doubted", "dropped"]);
  return new Set(records.map(({ messageId }) => messageId));
}

/** A shared file may be recorded under another id than the thread lists. One copy always stays. */
export function copyToKeep(copies: string[], { messageId }: PostRecord): string | undefined {
  return copies.find((id) => id === messageId) ?? copies[0];
}

function readsAlike(a: Post, b: Post): boolean {
  const wordsOf = ({ persona, text, files = [] }: Post): string =>
    [persona?.name, text.replace(/\s+/g, ""), ...files.map(({ name }) => name)].join("\n");
  return wordsOf(a) === wordsOf(b);
}

function trackUntilSettled(pending: Set<Promise<unknown>>, work: Promise<unknown>): void {
  const forget = (): void => void pending.delete(work);
  pending.add(work);
  work.then(forget, forget);
}

/** Removes what should not be in a thread: copies that landed late, and live replies that never became a post. */
export class StrayRemover {
  readonly #destination: Destination;
  readonly #pacer: Pacer;
  readonly #background: BackgroundTasks;
  /** Posts of which a copy may yet land. */
  readonly #doubted = new Set<Post>();
  readonly #toRemove = new Set<string>();
  #liveLeftovers = 0;
  readonly #postings = new Set<Promise<unknown>>();
  readonly #liveRemovals = new Set<Promise<unknown>>();

  constructor(destination: Destination, pacer: Pacer, background: BackgroundTasks) {
    this.#destination = destination;
    this.#pacer = pacer;
    this.#background = background;
  }

  get canSweep(): boolean {
    const { chat } = this.#destination;
    return Boolean(chat.findCopies && chat.remove);
  }

  get hasLiveLeftovers(): boolean {
    return this.#liveLeftovers > 0;
  }

  /** Whether a message that reads as this post may be one that a sweep is going to remove. */
  mayBeStray(id: string, post: Post): boolean {
    if (this.#toRemove.has(id)) return true;
    return (
      !this.#destination.chat.findsByKey &&
      [...this.#doubted].some((each) => readsAlike(each, post))
    );
  }

  /** A post under way may have landed with no id recorded yet, so sweeps let it finish. */
  waitsFor<T>(posting: Promise<T>): Promise<T> {
    trackUntilSettled(this.#postings, posting);
    return posting;
  }

  /** Resolves when the live replies that are being removed now are gone, or cannot be. */
  async awaitLiveRemovals(): Promise<void> {
    await Promise.allSettled(this.#liveRemovals);
  }

  /** For a part that was sent more than once. */
  sweepCopies(part: Post, record: PostRecord, attempts: Attempts): void {
    const { chat, held } = this.#destination;
    const forms = everyForm(formsOf(chat, part, attempts.failures));
    const find: Search["find"] = async () => {
      const found = [];
      for (const post of forms) {
        const ids = (await chat.findCopies?.(held.thread.address, post, attempts.after)) ?? [];
        found.push(...ids.map((id) => ({ id, post })));
      }
      const kept = copyToKeep(
        found.map(({ id }) => id),
        record,
      );
      return found.filter(({ id }) => id !== kept);
    };
    for (const form of forms) this.#doubted.add(form);
    void this.#background.start(async () => {
      const times = SWEEPS_MS.map((ms) => attempts.at + scaled(ms));
      if (!(await this.#search({ key: part.key, record, times, find }))) return;
      const state = attempts.isDropped ? "dropped" : "sent";
      await held.savePost(part.key, { state, messageId: record.messageId });
      for (const form of forms) this.#doubted.delete(form);
    });
  }

  /** For a live reply whose beginning has no known outcome. */
  sweepBegun(key: string, record: PostRecord, attempts: Attempts, persona: Persona): void {
    const { chat, held } = this.#destination;
    const find: Search["find"] = async () => {
      const ids = (await chat.live?.findBegun(held.thread.address, persona, attempts.after)) ?? [];
      return ids.map((id) => ({ id, post: { key, text: "", persona } }));
    };
    const times = [SETTLING_MS, ...SWEEPS_MS].map((ms) => attempts.at + scaled(ms));
    void this.#clearLive(key, () => this.#search({ key, record, times, find }));
  }

  /** Removes a live reply, once the write that is under way on it is over. */
  removeLive(key: string, id: string, persona: Persona, writing?: Promise<unknown>): void {
    this.#toRemove.add(id);
    const removal = this.#clearLive(key, async () => {
      await writing;
      return this.#remove(id, { key, text: "", persona });
    });
    trackUntilSettled(this.#liveRemovals, removal);
  }

  /** The record stays when the platform refuses, for the next runner to try again. */
  #clearLive(key: string, clear: () => Promise<boolean>): Promise<void> {
    this.#liveLeftovers++;
    return this.#background.start(async () => {
      if (await clear()) await this.#destination.held.forgetPost(key);
      this.#liveLeftovers--;
    });
  }

  async #search(search: Search): Promise<boolean> {
    const { times } = search;
    let isClean = true;
    for (const [index, time] of times.entries()) {
      if ((times[index + 1] ?? Number.POSITIVE_INFINITY) <= Date.now()) continue;
      await pause(time - Date.now(), this.#destination.signal);
      isClean = await this.#sweep(search);
    }
    return isClean;
  }

  async #sweep({ key, record, find }: Search): Promise<boolean> {
    const { held } = this.#destination;
    let found: Awaited<ReturnType<Search["find"]>> = [];
    const hasLooked = await bestEffort(this.#destination, "look for duplicates", async () => {
      found = await find();
    });
    if (found.length === 0) return hasLooked;
    await Promise.allSettled(this.#postings);
    // Only the thread's runner knows what is under way, and a write proves that we still are.
    await held.savePost(key, record);
    const recorded = await recordedIds(held);
    const strays = found.filter(({ id }) => !recorded.has(id));
    for (const { id } of strays) this.#toRemove.add(id);
    let isClean = true;
    for (const { id, post } of strays) isClean = (await this.#remove(id, post)) && isClean;
    return isClean;
  }

  #remove(id: string, post: Post): Promise<boolean> {
    const { chat, held } = this.#destination;
    return bestEffort(this.#destination, "remove a message", async () => {
      await this.#pacer.awaitRoom("remove", post);
      await this.#pacer.write("remove", post, async () =>
        chat.remove?.(held.thread.address, id, post.persona),
      );
    });
  }
}
