import { setTimeout as sleep } from "node:timers/promises";
import type { Incoming, IncomingClosure, PrivateReply } from "../../ports/chat.ts";
import { describeError } from "../../team/util/errors.ts";
import { eraseTeamsOf } from "../channel/saved-teams.ts";
import { COMMAND_INFO } from "../commands/registry.ts";
import { eraseCopiesOf, placeId } from "../history/deletions.ts";
import type { Host } from "../host.ts";
import { removeRoutines } from "../triggers/routines/routine.ts";
import { earlyEventsOf } from "./early-events.ts";
import { Gaps } from "./gaps.ts";
import { receiveInteraction } from "./interactions.ts";
import { receiveReaction } from "./reactions.ts";
import { receive, type TextEvent } from "./receive.ts";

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
    this.#gaps = host.chat.archive && new Gaps(host, (message) => this.#store(message), signal);
  }

  /** Must have resolved before the threads that were left open are woken. */
  async connect(): Promise<void> {
    const { chat } = this.#host;
    const started = chat
      .connect((incoming) => this.#receive(incoming), COMMAND_INFO)
      .then(() => this.#gaps?.start());
    // Otherwise a new reply would start its thread ahead of the replies that were missed.
    if (this.#gaps) this.#started = started.catch(() => undefined);
    await started;
  }

  async #receive(incoming: Incoming): Promise<PrivateReply | undefined> {
    await this.#started;
    try {
      switch (incoming.kind) {
        case "message":
          await this.#store(incoming);
          return void (await this.#gaps?.checkIfStale(incoming));
        case "edit":
        case "delete":
          return void (await this.#store(incoming));
        case "command":
        case "click":
          return await receiveInteraction(this.#host, incoming);
        case "reaction":
          return await receiveReaction(this.#host, incoming, this.#signal);
        case "closed":
          return void (await this.#close(incoming));
        case "gap":
          return void (await this.#gaps?.open(incoming.since));
        default:
          return incoming satisfies never;
      }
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

  async #store(event: TextEvent): Promise<void> {
    if (!this.#gaps) return receive(this.#host, event);
    const { store, chat } = this.#host;
    // Kept before it is tried, since what it waits for may be stored at this very moment.
    const waiting = earlyEventsOf(chat);
    const forget = waiting.keep(event);
    const isMessage = event.kind === "message";
    // Asked first, or a message that is stored just after `receive` has looked would hide the loss.
    const revised = !isMessage && (await store.threadOfMessage(chat.platform, event.messageId));
    await receive(this.#host, event);
    const isStored = isMessage ? await store.threadOfMessage(chat.platform, event.id) : revised;
    // An edit may have brought its message in just now, and what waits for that is then due.
    const late = event.kind === "edit" && !revised ? event.message : undefined;
    const isBrought = late && (await store.threadOfMessage(chat.platform, late.id));
    if (!isStored && !isBrought) return this.#tryAgain(event);
    const message = isMessage ? event : late;
    if (isStored) forget();
    for (const early of message ? waiting.takeWaitingFor(message) : []) await this.#store(early);
  }

  #tryAgain(event: TextEvent): void {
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
    await eraseCopiesOf(this.#host, placeId(channel, thread));
    await store.instructions.eraseIn(chat.platform, channel, thread);
    await removeRoutines(this.#host, channel, ({ source }) => !thread || source?.thread === thread);
    if (thread !== undefined) await eraseTeamsOf(this.#host, thread);
  }
}
