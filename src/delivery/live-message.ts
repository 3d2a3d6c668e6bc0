import { ChatError, type LiveReplies, type Persona, type Post } from "../ports/chat.ts";
import { type PostRecord, ThreadLost } from "../ports/store.ts";
import { describeError, untilAborted } from "../team/stage.ts";
import type { Background } from "./background.ts";
import { disownLive } from "./disown.ts";
import { isUncertain, pause } from "./line.ts";
import type { Outlet } from "./post-once.ts";
import { type Trail, withTrail } from "./trail.ts";

/** A reply that is over sooner, or is still shorter, is posted whole. */
const BEGIN_AFTER_MS = 1000;
const LEAST_CHARACTERS = 20;
/** The longest that a final post waits for its live message. */
const PATIENCE_MS = 4000;

/** Where a live message would go. */
export interface Opening {
  seq: number;
  after: string | undefined;
}

export interface LiveStage {
  outlet: Outlet;
  background: Background;
  live: LiveReplies;
  safeSoFar(text: string): string;
  /** Undefined while something else has to come first. */
  opening(): Opening | undefined;
}

/** One reply, from its first words until it is a post or is gone. */
export class LiveMessage {
  readonly persona: Persona;
  readonly #stage: LiveStage;
  /** Aborts when it is to grow no more. */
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
  #isSpoiled = false;
  #isDiscarded = false;

  constructor(stage: LiveStage, persona: Persona) {
    this.#stage = stage;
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
    this.#writing ??= this.#stage.background
      .start(() => this.#grow())
      .then(() => {
        this.#writing = undefined;
        const isBehind = this.#text !== this.#handled && !this.#stage.outlet.signal.aborted;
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

  /** Makes it this part and gives its id, or else has it removed. */
  async complete(part: Post): Promise<string | undefined> {
    const { held } = this.#stage.outlet;
    this.freeze();
    const completing = this.#complete(part, this.#writing, Date.now() + PATIENCE_MS);
    this.#completing = completing;
    const isComplete = await within(PATIENCE_MS, completing);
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
    const { sweeper } = this.#stage.outlet;
    if (this.#key && this.#id) sweeper.removeLive(this.#key, this.#id, this.persona, writing);
  }

  async #grow(): Promise<void> {
    const { outlet, live } = this.#stage;
    const { signal } = this.#growth;
    const freeze = (): void => this.freeze();
    outlet.signal.addEventListener("abort", freeze);
    try {
      await pause(this.#nextWriteAt - Date.now(), signal).catch(() => undefined);
      if (signal.aborted || outlet.signal.aborted) return;
      const text = this.#text;
      const safe = this.#stage.safeSoFar(text);
      const isHandled = this.#id ? await this.#extend(this.#id, safe) : await this.#begin(safe);
      if (isHandled) this.#handled = text;
      if (!isHandled || this.#id) this.#nextWriteAt = Date.now() + live.intervalMs;
    } catch (error) {
      this.freeze();
      throw error;
    } finally {
      outlet.signal.removeEventListener("abort", freeze);
    }
  }

  /** False when it is worth another try with the same text. */
  async #begin(text: string): Promise<boolean> {
    const { pacer, held } = this.#stage.outlet;
    if (text.trim().length < LEAST_CHARACTERS) return true;
    const key = `live-${this.#stage.opening()?.seq}-${Date.now()}`;
    const draft = { key, text, persona: this.persona };
    if (!this.#stage.opening() || (await pacer.takeRoom("beginLive", draft, "live")) > 0)
      return false;
    const opening = this.#stage.opening();
    if (!opening || this.#growth.signal.aborted) return false;
    this.#key = key;
    const { seq, after } = opening;
    const trail = { seq, after, role: this.persona.name, at: Date.now(), sends: 1, failures: 0 };
    await held.savePost(key, withTrail({ state: "live" }, trail));
    const id = await this.#open(draft, trail);
    if (id) await this.#keep(id, draft, withTrail({ state: "live", messageId: id }, trail));
    else this.freeze();
    return true;
  }

  async #open(draft: Post, trail: Trail): Promise<string | undefined> {
    const { outlet, live } = this.#stage;
    const { pacer, held, sweeper } = outlet;
    try {
      const begin = (): Promise<string | undefined> => live.begin(held.thread.address, draft);
      const id = await pacer.write("beginLive", draft, begin);
      if (id) return id;
    } catch (error) {
      this.#report(error);
      if (isUncertain(error) || !(error instanceof ChatError)) {
        const record = withTrail({ state: "live" }, trail);
        sweeper.sweepBegun(draft.key, record, { ...trail, at: Date.now() }, this.persona);
        return undefined;
      }
    }
    await held.forgetPost(draft.key);
    return undefined;
  }

  async #keep(id: string, draft: Post, record: PostRecord): Promise<void> {
    const { outlet } = this.#stage;
    try {
      await outlet.held.savePost(draft.key, record);
    } catch (error) {
      if (error instanceof ThreadLost) await disownLive(outlet, id, draft);
      throw error;
    }
    this.#id = id;
    this.#shown = draft.text;
    if (this.#isDiscarded) this.#remove();
  }

  async #extend(id: string, text: string): Promise<boolean> {
    const { outlet, live } = this.#stage;
    const { pacer, held } = outlet;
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
      this.#isSpoiled = true;
      this.freeze();
      return true;
    }
  }

  async #complete(
    part: Post,
    writing: Promise<unknown> | undefined,
    until: number,
  ): Promise<boolean> {
    const { outlet, live } = this.#stage;
    const { pacer, held, signal } = outlet;
    await writing;
    const id = this.#id;
    if (!id || this.#isSpoiled) return false;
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
    const { logger, held } = this.#stage.outlet;
    logger.warn({ thread: held.thread.id }, `A live reply failed: ${describeError(error)}`);
  }
}

/** False when the work is not over in time. */
async function within(ms: number, work: Promise<boolean>): Promise<boolean> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), ms);
  try {
    return await untilAborted(work, patience.signal).catch(() => false);
  } finally {
    clearTimeout(timer);
  }
}
