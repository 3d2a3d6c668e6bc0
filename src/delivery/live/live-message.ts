import { ChatError, type LiveReplies, type Persona, type Post } from "../../ports/chat.ts";
import { type PostRecord, ThreadLost } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { type Attempts, withAttempts } from "../send/attempts.ts";
import type { BackgroundTasks } from "../send/background.ts";
import type { Sender } from "../send/post-once.ts";
import { isUncertain, pause } from "../send/retry.ts";
import { removeLiveAfterTakeover } from "../send/takeover.ts";

/** A reply that is over sooner, or is still shorter, is posted whole. */
const BEGIN_AFTER_MS = 1000;
const LEAST_CHARACTERS = 20;
/** The longest that a final post waits for its live message. */
const LONGEST_WAIT_MS = 4000;

/** Where a live message would go. */
export interface Position {
  seq: number;
  after: string | undefined;
}

export interface LiveContext {
  sender: Sender;
  background: BackgroundTasks;
  live: LiveReplies;
  safeSoFar(text: string): string;
  /** Undefined while something else has to come first. */
  position(): Position | undefined;
}

/** One reply, from its first words until it is a post or is gone. */
export class LiveMessage {
  readonly persona: Persona;
  readonly #context: LiveContext;
  /** Aborts when no more text may be added. */
  readonly #growth = new AbortController();
  #text = "";
  #handled = "";
  #shown = "";
  #nextWriteAt = Date.now() + BEGIN_AFTER_MS;
  /** Never rejects. */
  #writing: Promise<unknown> | undefined;
  #completing: Promise<boolean> | undefined;
  #key: string | undefined;
  #id: string | undefined;
  /** A write has failed, and might yet land over the final text. */
  #hasFailedWrite = false;
  #isDiscarded = false;

  constructor(context: LiveContext, persona: Persona) {
    this.#context = context;
    this.persona = persona;
  }

  get text(): string {
    return this.#text;
  }

  /** Whether it is, or may be, in the thread. */
  get hasBegun(): boolean {
    return this.#key !== undefined;
  }

  update(text: string): void {
    this.#text = text;
    if (this.#growth.signal.aborted) return;
    this.#writing ??= this.#context.background
      .start(() => this.#grow())
      .then(() => {
        this.#writing = undefined;
        const isBehind = this.#text !== this.#handled && !this.#context.sender.signal.aborted;
        if (isBehind) this.update(this.#text);
      });
  }

  /** Resolves when the write under way is over, which may be the one that tells its id. */
  async written(): Promise<void> {
    await this.#writing;
  }

  freeze(): void {
    this.#growth.abort("frozen");
  }

  /** Turns the message into this part and gives its id. If that fails, the message is removed. */
  async complete(part: Post): Promise<string | undefined> {
    const { held } = this.#context.sender;
    this.freeze();
    const completing = this.#complete(part, this.#writing, Date.now() + LONGEST_WAIT_MS);
    this.#completing = completing;
    const isComplete = await within(LONGEST_WAIT_MS, completing);
    if (!isComplete || !this.#key) return this.discard();
    await held.savePost(part.key, { state: "sent", messageId: this.#id });
    await held.forgetPost(this.#key);
    return this.#id;
  }

  discard(): undefined {
    this.freeze();
    if (this.#isDiscarded) return;
    this.#isDiscarded = true;
    this.#remove(this.#completing ?? this.#writing);
  }

  #remove(writing?: Promise<unknown>): void {
    const { strays } = this.#context.sender;
    if (this.#key && this.#id) strays.removeLive(this.#key, this.#id, this.persona, writing);
  }

  async #grow(): Promise<void> {
    const { sender, live } = this.#context;
    const { signal } = this.#growth;
    const freeze = (): void => this.freeze();
    sender.signal.addEventListener("abort", freeze);
    try {
      await pause(this.#nextWriteAt - Date.now(), signal).catch(() => undefined);
      if (signal.aborted || sender.signal.aborted) return;
      const text = this.#text;
      const safe = this.#context.safeSoFar(text);
      const isHandled = this.#id ? await this.#extend(this.#id, safe) : await this.#begin(safe);
      if (isHandled) this.#handled = text;
      if (!isHandled || this.#id) this.#nextWriteAt = Date.now() + live.intervalMs;
    } catch (error) {
      this.freeze();
      throw error;
    } finally {
      sender.signal.removeEventListener("abort", freeze);
    }
  }

  /** False when it is worth another try with the same text. */
  async #begin(text: string): Promise<boolean> {
    const { pacer, held } = this.#context.sender;
    if (text.trim().length < LEAST_CHARACTERS) return true;
    const key = `live-${this.#context.position()?.seq}-${Date.now()}`;
    const draft = { key, text, persona: this.persona };
    if (!this.#context.position() || (await pacer.takeRoom("beginLive", draft, "live")) > 0)
      return false;
    const position = this.#context.position();
    if (!position || this.#growth.signal.aborted) return false;
    this.#key = key;
    const { seq, after } = position;
    const attempts = { seq, after, role: this.persona.name, at: Date.now(), sends: 1, failures: 0 };
    await held.savePost(key, withAttempts({ state: "live" }, attempts));
    const id = await this.#open(draft, attempts);
    if (id) await this.#keep(id, draft, withAttempts({ state: "live", messageId: id }, attempts));
    else this.freeze();
    return true;
  }

  async #open(draft: Post, attempts: Attempts): Promise<string | undefined> {
    const { sender, live } = this.#context;
    const { pacer, held, strays } = sender;
    try {
      const begin = (): Promise<string | undefined> => live.begin(held.thread.address, draft);
      const id = await pacer.write("beginLive", draft, begin);
      if (id) return id;
    } catch (error) {
      this.#report(error);
      if (isUncertain(error) || !(error instanceof ChatError)) {
        const record = withAttempts({ state: "live" }, attempts);
        strays.sweepBegun(draft.key, record, { ...attempts, at: Date.now() }, this.persona);
        return undefined;
      }
    }
    await held.forgetPost(draft.key);
    return undefined;
  }

  async #keep(id: string, draft: Post, record: PostRecord): Promise<void> {
    const { sender } = this.#context;
    try {
      await sender.held.savePost(draft.key, record);
    } catch (error) {
      if (error instanceof ThreadLost) await removeLiveAfterTakeover(sender, id, draft);
      throw error;
    }
    this.#id = id;
    this.#shown = draft.text;
    if (this.#isDiscarded) this.#remove();
  }

  async #extend(id: string, text: string): Promise<boolean> {
    const { sender, live } = this.#context;
    const { pacer, held } = sender;
    if (text === this.#shown || !text.startsWith(this.#shown)) return true;
    const draft = { key: this.#key ?? "", text, persona: this.persona };
    if ((await pacer.takeRoom("extendLive", draft, "live")) > 0) return false;
    try {
      await pacer.write("extendLive", draft, () => live.extend(held.thread.address, id, draft));
      this.#shown = text;
      return true;
    } catch (error) {
      this.#report(error);
      if (error instanceof ChatError && error.fault === "busy") return false;
      this.#hasFailedWrite = true;
      this.freeze();
      return true;
    }
  }

  async #complete(
    part: Post,
    writing: Promise<unknown> | undefined,
    until: number,
  ): Promise<boolean> {
    const { sender, live } = this.#context;
    const { pacer, held, signal } = sender;
    await writing;
    const id = this.#id;
    if (!id || this.#hasFailedWrite) return false;
    try {
      while (!this.#isDiscarded) {
        const wait = await pacer.takeRoom("completeLive", part, "post");
        if (wait === 0) {
          const complete = (): Promise<boolean> => live.complete(held.thread.address, id, part);
          return await pacer.write("completeLive", part, complete);
        }
        if (Date.now() + wait >= until) break;
        await pause(wait, signal);
      }
    } catch (error) {
      this.#report(error);
    }
    return false;
  }

  #report(error: unknown): void {
    const { logger, held } = this.#context.sender;
    logger.warn({ thread: held.thread.id }, `A live reply failed: ${describeError(error)}`);
  }
}

/** False when the work is not over in time. */
async function within(ms: number, work: Promise<boolean>): Promise<boolean> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  try {
    return await untilAborted(work, timeout.signal).catch(() => false);
  } finally {
    clearTimeout(timer);
  }
}
