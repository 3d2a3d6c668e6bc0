import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIMessage,
  ChannelType,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  MessageFlags,
} from "discord.js";
import type { Incoming, IncomingMessage, PrivateReply, Receive } from "../../ports/chat.ts";
import { editOf, versionOf } from "../../ports/edits.ts";
import { describeError } from "../../team/util/errors.ts";
import { KeyedQueue } from "../shared/keyed-queue.ts";
import { isFault } from "./errors.ts";
import { isFromOthers, toIncomingMessage } from "./incoming.ts";
import { answer, claim, type Interaction, isOurs, readInteraction } from "./interactions.ts";
import { mirror } from "./mirror.ts";
import type { Place } from "./places.ts";
import { isReaction, Thumbs } from "./reactions.ts";
import type { Session } from "./session.ts";

/** Discord never sends an event again, so it is lost if all of these retries fail. */
const RETRY_AFTER_MS = [100, 500, 2000, 5000];
const NOT_TAKEN: PrivateReply = { text: "Troupe could not take that just now. Please try again." };

interface Source {
  channel_id: string;
  guild_id?: string;
}

type Read = (place: Place) => Promise<Incoming[]>;
type Stored = Promise<PrivateReply | undefined>;

/** Hands the gateway's events to `receive`: in order within a channel, and each channel by itself. */
export class Listener {
  readonly #lookUps = new KeyedQueue();
  readonly #deliveries = new KeyedQueue();
  readonly #unfinished = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  readonly #session: Session;
  readonly #receive: Receive;
  readonly #thumbs: Thumbs;
  /** Later events wait until a gap is stored, so that they are handled in order. */
  #gapStored: Promise<void> = Promise.resolve();

  constructor(session: Session, receive: Receive) {
    this.#session = session;
    this.#receive = receive;
    this.#thumbs = new Thumbs(session);
  }

  hear(packet: GatewayDispatchPayload): void {
    if (!this.#closing.signal.aborted) void this.#track(packet.t, this.#handle(packet));
  }

  missedSince(since: number): void {
    if (this.#closing.signal.aborted) return;
    this.#gapStored = this.#track("gap", this.#store([{ kind: "gap", since }]));
  }

  /** Takes no more events, and finishes those that have come. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#unfinished);
  }

  #track(event: string, handling: Promise<unknown>): Promise<void> {
    const report = (error: unknown): void => {
      const reason = describeError(error);
      this.#session.logger.error({ event, reason }, "An event from Discord was not handled.");
    };
    const handled: Promise<void> = handling.catch(report).then(() => {
      this.#unfinished.delete(handled);
    });
    this.#unfinished.add(handled);
    return handled;
  }

  async #handle(packet: GatewayDispatchPayload): Promise<void> {
    const session = this.#session;
    const { t, d } = packet;
    if (t === Event.MessageCreate && isFromOthers(session, d)) {
      if (d.guild_id && d.member) session.members.note(d.guild_id, d.author.id, d.member);
      await this.#deliver(d, async (place) => [await toIncomingMessage(session, place, d)]);
    } else if (t === Event.MessageUpdate && isFromOthers(session, d) && mayHaveChanged(d)) {
      await this.#deliver(d, async (place) => [asEdit(await toIncomingMessage(session, place, d))]);
    } else if (t === Event.MessageDelete || t === Event.MessageDeleteBulk) {
      const ids = "ids" in d ? d.ids : [d.id];
      await this.#deliver(d, async () => ids.map((messageId) => ({ kind: "delete", messageId })));
    } else if (isReaction(packet)) {
      const thumbIn = this.#thumbs.read(packet);
      if (thumbIn) await this.#deliver(packet.d, async (place) => [thumbIn(place)]);
    } else if (t === Event.InteractionCreate && isOurs(d)) {
      await this.#interact(d);
    } else {
      const closures = mirror(session, packet);
      await Promise.all(closures.map((one) => this.#enqueue(one.channel, async () => [one])));
    }
  }

  /** Every `serve` gets it. The one whose answer reaches Discord first takes it, and the rest drop it. */
  async #interact(interaction: Interaction): Promise<void> {
    const session = this.#session;
    const { channel, channel_id, guild_id, member } = interaction;
    if (guild_id && member) session.members.note(guild_id, member.user.id, member);
    // Claimed before it is queued, because Discord allows only 3 seconds.
    const claimed = claim(session, interaction);
    // Discord is moving from the second field to the first.
    const source = { channel_id: channel?.id ?? channel_id, guild_id };
    const [stored] = await Promise.allSettled([
      this.#deliver(source, async (place) =>
        (await claimed) === "taken" ? [] : [await readInteraction(session, place, interaction)],
      ),
    ]);
    if ((await claimed) === "ours") {
      await answer(session, interaction, stored.status === "fulfilled" ? stored.value : NOT_TAKEN);
    }
    if (stored.status === "rejected") throw stored.reason;
  }

  /** A thread's events join its channel's queue, once it is known which channel that is. */
  async #deliver({ channel_id: id, guild_id: guildId }: Source, read: Read): Stored {
    const { places } = this.#session;
    const join = (place: Place): Stored => this.#enqueue(place.channel, () => read(place));
    const known = guildId ? places.peek(id) : places.note({ id, type: ChannelType.DM });
    if (known && !this.#lookUps.isBusy(id)) return join(known);
    const { stored } = await this.#lookUps.run(id, async () => ({
      stored: join(await this.#ask(() => places.find(id))),
    }));
    return stored;
  }

  #enqueue(channel: string, read: () => Promise<Incoming[]>): Stored {
    const gapStored = this.#gapStored;
    return this.#deliveries.run(channel, async () => {
      await gapStored;
      return this.#store(await this.#ask(read));
    });
  }

  /** If Discord stays too busy to answer, the event is reported as a gap and read back later. */
  async #ask<T>(question: () => Promise<T>): Promise<T> {
    const askedAt = Date.now();
    const isPassing = (error: unknown): boolean => isFault(error, "busy");
    try {
      return await this.#withRetries(question, isPassing);
    } catch (error) {
      if (isPassing(error)) this.missedSince(askedAt);
      throw error;
    }
  }

  async #store(events: Incoming[]): Stored {
    let reply: PrivateReply | undefined;
    for (const incoming of events) reply = await this.#withRetries(() => this.#receive(incoming));
    return reply;
  }

  /** Not p-retry, which rejects on abort and so would lose the event that is in hand at shutdown. */
  async #withRetries<T>(
    work: () => Promise<T>,
    isWorthRetrying: (error: unknown) => boolean = () => true,
  ): Promise<T> {
    const { signal } = this.#closing;
    for (const delayMs of RETRY_AFTER_MS) {
      try {
        return await work();
      } catch (error) {
        if (signal.aborted || !isWorthRetrying(error)) throw error;
      }
      // Closing cuts the wait short, for one last try.
      await sleep(delayMs, undefined, { signal }).catch(() => undefined);
    }
    return work();
  }
}

/** An update also tells of a pin, or of a thread being opened. An app's late answer has no edit time. */
function mayHaveChanged({ edited_timestamp, embeds, flags = 0, author }: APIMessage): boolean {
  const hasPreviews = embeds?.length > 0 || (flags & MessageFlags.SuppressEmbeds) !== 0;
  return Boolean(edited_timestamp || hasPreviews || author.bot);
}

function asEdit(message: IncomingMessage): Incoming {
  return editOf(message, versionOf(message), message.editedAt === undefined);
}
