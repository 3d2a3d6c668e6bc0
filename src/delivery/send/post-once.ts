import { ChatError, type Post } from "../../ports/chat.ts";
import { type PostRecord, ThreadLost } from "../../ports/store.ts";
import type { ThreadState } from "../../team/log/state.ts";
import { scaled } from "../../team/util/timing.ts";
import { type Attempts, attemptsOf, withAttempts } from "./attempts.ts";
import type { Destination } from "./destination.ts";
import { formsOf, formToTry } from "./fallbacks.ts";
import type { Pacer } from "./pacer.ts";
import { isTransient, isUncertain, pause, SETTLING_MS, withRetries } from "./retry.ts";
import type { StrayRemover } from "./stray-remover.ts";
import { removeAfterTakeover } from "./takeover.ts";

export interface Sender extends Destination {
  pacer: Pacer;
  strays: StrayRemover;
  /** The thread as its log now has it, whoever holds it. */
  storedState(): Promise<ThreadState>;
}

/** Where a part comes from, and the id of the post before it. */
type Place = Pick<Attempts, "seq" | "remark" | "after">;

/** Posts a part exactly once, across crashes too, and gives its record. */
export async function postOnce(sender: Sender, part: Post, place: Place): Promise<PostRecord> {
  const record = await sender.held.post(part.key);
  if (record && record.state !== "sending") return record;
  if (record) await pause(scaled(SETTLING_MS), sender.signal);
  const attempts = attemptsOf(record) ?? { ...place, at: 0, sends: record ? 1 : 0, failures: 0 };
  return sender.strays.waitsFor(new Posting(sender, part, attempts).run());
}

/** The id of one of these posts, if an earlier attempt has landed. */
async function lookUpBeforeResend(
  { chat, held, strays }: Sender,
  posts: Post[],
  after: string | undefined,
): Promise<string | undefined> {
  for (const post of posts) {
    const id = await chat.findSent(held.thread.address, post, after).catch(unlessTransient);
    if (id && !strays.mayBeStray(id, post)) return id;
  }
  return undefined;
}

/** If the platform refuses the lookup, posting twice is better than not at all. */
function unlessTransient(error: unknown): undefined {
  if (error instanceof ChatError && !isTransient(error)) return;
  throw error;
}

/** One part's attempts, until one is known to have landed. */
class Posting {
  readonly #sender: Sender;
  readonly #part: Post;
  readonly #attempts: Attempts;
  /** The message that the platform named in its answer to us. */
  #sentId: string | undefined;
  #hasWritten = false;
  #apologyId: string | undefined;
  #hasFailedSinceApology = false;

  constructor(sender: Sender, part: Post, attempts: Attempts) {
    this.#sender = sender;
    this.#part = part;
    this.#attempts = attempts;
  }

  async run(): Promise<PostRecord> {
    try {
      return await this.#record(await withRetries(this.#sender, () => this.#attempt()));
    } catch (error) {
      if (error instanceof ThreadLost && this.#hasWritten)
        await removeAfterTakeover(this.#sender, this.#part, this.#attempts.after, this.#sentId);
      // Nothing was written, so the next attempt need not look for a copy.
      if (error instanceof ChatError && this.#attempts.sends === 0)
        await this.#sender.held.forgetPost(this.#part.key);
      throw error;
    }
  }

  async #attempt(): Promise<string> {
    const sender = this.#sender;
    const { sends, failures, after } = this.#attempts;
    if (sends === 0) return this.#send(this.#part);
    const forms = formsOf(sender.chat, this.#part, failures);
    const found = await lookUpBeforeResend(sender, forms.whole, after);
    if (found) return found;
    if (forms.apology) this.#apologyId ??= await lookUpBeforeResend(sender, [forms.apology], after);
    if (!this.#apologyId) {
      const form = formToTry(forms, failures) ?? this.#part;
      const id = await this.#send(form);
      if (form !== forms.apology) return id;
      this.#apologyId = id;
    }
    // The apology may have landed because an outage has just ended. Then a sweep removes it.
    return this.#hasFailedSinceApology ? this.#apologyId : this.#send(this.#part);
  }

  async #send(form: Post): Promise<string> {
    const { chat, held, pacer } = this.#sender;
    const attempts = this.#attempts;
    await pacer.awaitTurn(form);
    // Written last of all, so that a runner that has lost the thread learns it before it sends.
    const sending: PostRecord = { state: "sending" };
    const next = { ...attempts, sends: attempts.sends + 1 };
    await held.savePost(this.#part.key, attempts.sends > 0 ? withAttempts(sending, next) : sending);
    try {
      this.#sentId = await pacer.write("send", form, () => chat.send(held.thread.address, form));
      this.#countWrite();
      return this.#sentId;
    } catch (error) {
      const isRefusedFallback =
        form !== this.#part && form.files && error instanceof ChatError && !isTransient(error);
      if (isUncertain(error)) this.#countWrite();
      if (isUncertain(error) || isRefusedFallback) {
        attempts.failures++;
        this.#hasFailedSinceApology = this.#apologyId !== undefined;
      }
      throw isRefusedFallback ? new ChatError("busy", error.message) : error;
    }
  }

  #countWrite(): void {
    this.#hasWritten = true;
    this.#attempts.sends++;
  }

  async #record(messageId: string): Promise<PostRecord> {
    const { held, logger, strays } = this.#sender;
    const isDropped = messageId === this.#apologyId;
    if (isDropped)
      logger.error({ thread: held.thread.id }, "A post was given up: the platform fails on it.");
    const attempts = { ...this.#attempts, at: Date.now(), isDropped };
    const isDoubted = attempts.sends > 1 && strays.canSweep;
    const record: PostRecord = isDoubted
      ? withAttempts({ state: "doubted", messageId }, attempts)
      : { state: isDropped ? "dropped" : "sent", messageId };
    await held.savePost(this.#part.key, record);
    if (isDoubted) strays.sweepCopies(this.#part, record, attempts);
    return record;
  }
}
