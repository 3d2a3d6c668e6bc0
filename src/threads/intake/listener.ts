import { setTimeout as sleep } from "node:timers/promises";
import type {
  Incoming,
  IncomingClosure,
  IncomingMessage,
  IncomingReaction,
  PrivateReply,
} from "../../ports/chat.ts";
import { describeError } from "../../team/util/errors.ts";
import { eraseTeamsOf } from "../channel/saved-teams.ts";
import { COMMAND_INFO } from "../commands/table.ts";
import type { Host } from "../host.ts";
import { type Early, earlyEventsOf } from "./early-events.ts";
import { Gaps } from "./gaps.ts";
import { receiveReaction } from "./reactions.ts";
import { type FromPerson, receive } from "./receive.ts";

/** What an early event waits for may reach another `serve`, which does not know of it. */
const TRY_AGAIN_MS = [1000, 5000, 30_000];

/** Takes one platform's events, and makes up for those that were late, lost or could not be stored. */
export class Listener {
  readonly #host: Host;
  readonly #signal: AbortSignal;
  readonly #gaps: Gaps | undefined;
  #started: Promise<void> | undefined;

  /** `signal` aborts at the shutdown. */
  constructor(host: Host, signal: AbortSignal) {
    this.#host = host;
    this.#signal = signal;
    this.#gaps = host.chat.archive && new Gaps(host, (message) => this.#pass(message), signal);
  }

  /** Must have resolved before the threads that were left open are woken. */
  async connect(): Promise<void> {
    const { chat } = this.#host;
    const started = chat
      .connect((incoming) => this.#receive(incoming), COMMAND_INFO)
      .then(() => this.#gaps?.start());
    // Or a new reply would set its thread going ahead of the replies that were missed.
    if (this.#gaps) this.#started = started.catch(() => undefined);
    await started;
  }

  async #receive(incoming: Incoming): Promise<PrivateReply | undefined> {
    await this.#started;
    try {
      if (incoming.kind === "gap") await this.#gaps?.open(incoming.since);
      else if (incoming.kind === "closed") await this.#close(incoming);
      else if (incoming.kind === "message") await this.#passMessage(incoming);
      else return await this.#pass(incoming);
      return undefined;
    } catch (error) {
      // Discord never sends an event again, and Slack soon gives up.
      this.#gaps?.note(Date.now());
      const { platform } = this.#host.chat;
      this.#host.logger.error(
        { platform },
        `An event could not be stored, so it is not acknowledged: ${describeError(error)}`,
      );
      throw error;
    }
  }

  async #passMessage(message: IncomingMessage): Promise<void> {
    await this.#pass(message);
    await this.#gaps?.checkIfStale(message);
  }

  async #pass(incoming: FromPerson | IncomingReaction): Promise<PrivateReply | undefined> {
    if (incoming.kind === "reaction") return receiveReaction(this.#host, incoming, this.#signal);
    if (!this.#gaps || incoming.kind === "command" || incoming.kind === "click") {
      return receive(this.#host, incoming);
    }
    // Kept before it is tried, since what it waits for may be stored at this very moment.
    const waiting = earlyEventsOf(this.#host.chat);
    const forget = waiting.keep(incoming);
    if (!(await this.#offer(incoming))) {
      this.#tryAgain(incoming);
      return undefined;
    }
    forget();
    if (incoming.kind !== "message") return undefined;
    for (const early of waiting.takeWaitingFor(incoming)) await this.#pass(early);
    return undefined;
  }

  /** False when it may have come too early to be stored. */
  async #offer(event: Early): Promise<boolean> {
    const { store, chat } = this.#host;
    if (event.kind === "message") {
      await receive(this.#host, event);
      return Boolean(await store.threadOfMessage(chat.platform, event.id));
    }
    // Asked first, or a message that is stored just after intake has looked would hide the loss.
    const thread = await store.threadOfMessage(chat.platform, event.messageId);
    await receive(this.#host, event);
    return Boolean(thread);
  }

  #tryAgain(event: Early): void {
    const { settings, store, chat } = this.#host;
    if (!settings.databaseUrl || (event.kind === "message" && event.topLevel)) return;
    const attempts = async (): Promise<void> => {
      for (const ms of TRY_AGAIN_MS) {
        await sleep(ms, undefined, { ref: false });
        if (this.#signal.aborted) return;
        const thread = await (event.kind === "message"
          ? store.threadAt(chat.platform, event.address)
          : store.threadOfMessage(chat.platform, event.messageId));
        if (thread) return void (await receive(this.#host, event));
      }
    };
    attempts().catch(() => this.#gaps?.note(Date.now()));
  }

  async #close(closure: IncomingClosure): Promise<void> {
    const { store, chat, wake } = this.#host;
    const { channel, thread } = closure;
    const threads =
      thread === undefined
        ? await store.threads(chat.platform, {
            channel,
            only: closure.deleted ? undefined : "open",
          })
        : [await store.threadAt(chat.platform, { channel, thread })];
    for (const each of threads) {
      if (!each) continue;
      await store.enqueue(chat.platform, each.address, `closed:${each.id}:${Date.now()}`, closure);
      wake(each.id);
    }
    if (!closure.deleted) return;
    await store.instructions.eraseIn(chat.platform, channel, thread);
    if (thread !== undefined) await eraseTeamsOf(this.#host, thread);
  }
}
