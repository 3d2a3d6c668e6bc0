import { ChatError, type Post } from "../ports/chat.ts";
import { type PostRecord, ThreadLost } from "../ports/store.ts";
import type { ThreadState } from "../team/log/state.ts";
import { scaled } from "../team/timing.ts";
import { disown } from "./disown.ts";
import { formsOf, formToTry } from "./fallbacks.ts";
import { isPassing, isUncertain, type Line, pause, persist, SETTLING_MS } from "./line.ts";
import type { Pacer } from "./pacer.ts";
import type { Sweeper } from "./sweeper.ts";
import { type Trail, trailOf, withTrail } from "./trail.ts";

export interface Outlet extends Line {
  pacer: Pacer;
  sweeper: Sweeper;
  /** The thread as its log now has it, whoever holds it. */
  storedState(): Promise<ThreadState>;
}

/** Where a part comes from, and the id of the post before it. */
type Place = Pick<Trail, "seq" | "remark" | "after">;

/** Posts a part exactly once, across crashes too, and gives its record. */
export async function postOnce(outlet: Outlet, part: Post, place: Place): Promise<PostRecord> {
  const record = await outlet.held.post(part.key);
  if (record && record.state !== "sending") return record;
  if (record) await pause(scaled(SETTLING_MS), outlet.signal);
  const trail = trailOf(record) ?? { ...place, at: 0, sends: record ? 1 : 0, failures: 0 };
  return outlet.sweeper.waitsFor(new Posting(outlet, part, trail).run());
}

/** The id of one of these posts, if an earlier attempt has landed. */
async function lookUpBeforeResend(
  { chat, held, sweeper }: Outlet,
  posts: Post[],
  after: string | undefined,
): Promise<string | undefined> {
  for (const post of posts) {
    const id = await chat.findSent(held.thread.address, post, after).catch(unlessPassing);
    if (id && !sweeper.mayBeStray(id, post)) return id;
  }
  return undefined;
}

/** Where we may not look, posting twice is better than never. */
function unlessPassing(error: unknown): undefined {
  if (error instanceof ChatError && !isPassing(error)) return;
  throw error;
}

/** One part's attempts, until one is known to have landed. */
class Posting {
  readonly #outlet: Outlet;
  readonly #part: Post;
  readonly #trail: Trail;
  /** The message that the platform named in its answer to us. */
  #sentId: string | undefined;
  #hasWritten = false;
  #apologyId: string | undefined;
  #hasFailedSinceApology = false;

  constructor(outlet: Outlet, part: Post, trail: Trail) {
    this.#outlet = outlet;
    this.#part = part;
    this.#trail = trail;
  }

  async run(): Promise<PostRecord> {
    try {
      return await this.#record(await persist(this.#outlet, () => this.#attempt()));
    } catch (error) {
      if (error instanceof ThreadLost && this.#hasWritten)
        await disown(this.#outlet, this.#part, this.#trail.after, this.#sentId);
      // Nothing was written, so whoever tries next has nothing to doubt.
      if (error instanceof ChatError && this.#trail.sends === 0)
        await this.#outlet.held.forgetPost(this.#part.key);
      throw error;
    }
  }

  async #attempt(): Promise<string> {
    const outlet = this.#outlet;
    const { sends, failures, after } = this.#trail;
    if (sends === 0) return this.#send(this.#part);
    const forms = formsOf(outlet.chat, this.#part, failures);
    const found = await lookUpBeforeResend(outlet, forms.whole, after);
    if (found) return found;
    if (forms.apology) this.#apologyId ??= await lookUpBeforeResend(outlet, [forms.apology], after);
    if (!this.#apologyId) {
      const form = formToTry(forms, failures) ?? this.#part;
      const id = await this.#send(form);
      if (form !== forms.apology) return id;
      this.#apologyId = id;
    }
    // The apology may have landed because an outage has just ended. Then a sweep takes it back.
    return this.#hasFailedSinceApology ? this.#apologyId : this.#send(this.#part);
  }

  async #send(form: Post): Promise<string> {
    const { chat, held, pacer } = this.#outlet;
    const trail = this.#trail;
    await pacer.awaitTurn(form);
    // Written last of all, so that a holder that has lost the thread learns it before it sends.
    const sending: PostRecord = { state: "sending" };
    const next = { ...trail, sends: trail.sends + 1 };
    await held.savePost(this.#part.key, trail.sends > 0 ? withTrail(sending, next) : sending);
    try {
      this.#sentId = await pacer.write("send", form, () => chat.send(held.thread.address, form));
      this.#countWrite();
      return this.#sentId;
    } catch (error) {
      const isRefusedFallback =
        form !== this.#part && form.files && error instanceof ChatError && !isPassing(error);
      if (isUncertain(error)) this.#countWrite();
      if (isUncertain(error) || isRefusedFallback) {
        trail.failures++;
        this.#hasFailedSinceApology = this.#apologyId !== undefined;
      }
      throw isRefusedFallback ? new ChatError("busy", error.message) : error;
    }
  }

  #countWrite(): void {
    this.#hasWritten = true;
    this.#trail.sends++;
  }

  async #record(messageId: string): Promise<PostRecord> {
    const { held, logger, sweeper } = this.#outlet;
    const isDropped = messageId === this.#apologyId;
    if (isDropped)
      logger.error({ thread: held.thread.id }, "A post was given up: the platform fails on it.");
    const trail = { ...this.#trail, at: Date.now(), isDropped };
    const isDoubted = trail.sends > 1 && sweeper.canSweep;
    const record: PostRecord = isDoubted
      ? withTrail({ state: "doubted", messageId }, trail)
      : { state: isDropped ? "dropped" : "sent", messageId };
    await held.savePost(this.#part.key, record);
    if (isDoubted) sweeper.sweepCopies(this.#part, record, trail);
    return record;
  }
}
