import type { ReceiverEvent } from "@slack/bolt";
import type { WebClient } from "@slack/web-api";
import type { Incoming, PrivateReply, Receive } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import { KeyedQueue } from "../shared/keyed-queue.ts";
import { toChatError } from "./errors.ts";
import type { Gaps } from "./gaps.ts";
import { timeOf } from "./ids.ts";
import type { Translator } from "./incoming.ts";
import type { ClickPayload, CommandPayload, SlackEvent } from "./payloads.ts";
import { type Asker, replyPrivately } from "./private-reply.ts";

/** This is not a failure: Slack sends the event again, to another process or to the next one. */
export class ShuttingDown extends Error {}

/** Slack sends an event again this many times. */
const LAST_RETRY = 3;

interface Job {
  channel: string;
  translate: () => Promise<Incoming | undefined>;
  asker?: Asker;
}

interface Parts {
  translator: Translator;
  receive: Receive;
  gaps: Gaps;
  client: WebClient;
  logger: Logger;
}

/** Takes each payload to the service, and acknowledges it only once it is stored. */
export class Intake {
  readonly #parts: Parts;
  readonly #queues = new KeyedQueue();
  readonly #running = new Set<Promise<void>>();
  #closed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Rejects when the payload was not stored, so that Slack sends it again. */
  async accept(event: ReceiverEvent): Promise<void> {
    if (this.#closed) throw new ShuttingDown("Troupe is shutting down.");
    const work = this.#handle(event);
    this.#running.add(work);
    try {
      await work;
    } catch (error) {
      this.#noteLoss(event);
      throw error;
    } finally {
      this.#running.delete(work);
    }
  }

  /** Takes nothing more, and lets what has begun be acknowledged. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#parts.gaps.close();
    await Promise.allSettled(this.#running);
  }

  /** Slack's retries may all fail too, or find no connection. */
  #noteLoss({ body, retryNum = 0 }: ReceiverEvent): void {
    const event = body?.event as SlackEvent | undefined;
    if (!event) return;
    const at = event.ts ? timeOf(event.ts) : Date.now();
    if (retryNum < LAST_RETRY) this.#parts.gaps.reportWhenQuiet(at);
    else this.#parts.gaps.report(at);
  }

  async #handle({ body, ack }: ReceiverEvent): Promise<void> {
    // A frame of a kind that the library does not know comes with no body.
    if (!body) return;
    const job = this.#jobFor(body);
    const reply = job && (await this.#store(job));
    try {
      await ack();
    } catch {
      this.#parts.logger.warn(
        { platform: "slack" },
        "An event was stored too late to acknowledge it. Slack may send it again, which is harmless.",
      );
    }
    if (reply && job?.asker) await this.#answer(job.asker, reply);
  }

  #jobFor(body: ReceiverEvent["body"]): Job | undefined {
    const { translator, gaps, logger } = this.#parts;
    if (body.type === "app_rate_limited") {
      logger.warn({ platform: "slack" }, "Slack is dropping events: over 30,000 came in one hour.");
      const since = Number(body.minute_rate_limited) * 1000 || Date.now() - 60_000;
      gaps.report(since);
      gaps.reportWhenQuiet(since);
    }
    if (body.event) {
      const event = body.event as SlackEvent;
      const shared = body.is_ext_shared_channel === true;
      const channel = String(event.channel ?? event.item?.channel);
      return { channel, translate: () => translator.event(event, shared) };
    }
    if (body.command) {
      const command = body as CommandPayload;
      const { channel_id: channel, user_id: user, response_url: responseUrl } = command;
      const asker = { channel, user, responseUrl };
      return { channel, asker, translate: () => translator.command(command) };
    }
    if (body.type !== "block_actions") return undefined;
    const click = body as ClickPayload;
    const channel = click.container?.channel_id ?? click.channel?.id;
    if (!channel) return undefined;
    const thread = click.container?.thread_ts ?? click.message?.thread_ts;
    const asker = { channel, thread, user: click.user.id, responseUrl: click.response_url };
    return { channel, asker, translate: () => translator.click(channel, click) };
  }

  /** Look-ups start at once, but a channel's events reach the service in the order they came. */
  #store({ channel, translate }: Job): Promise<PrivateReply | undefined> {
    const translated = translate();
    // The job below reports a failure, but it may not run until later.
    translated.catch(() => {});
    return this.#queues.run(channel, async () => {
      const incoming = await translated;
      return incoming && this.#parts.receive(incoming);
    });
  }

  async #answer(asker: Asker, reply: PrivateReply): Promise<void> {
    try {
      await replyPrivately(this.#parts.client, asker, reply);
    } catch (error) {
      const { message } = toChatError(error, { action: "show a private reply in Slack" });
      this.#parts.logger.warn({ platform: "slack", channel: asker.channel }, message);
    }
  }
}
