import { type APIWebhook, Routes } from "discord.js";
import { AnswerCache, MINUTE_MS } from "../shared/answer-cache.ts";
import { hasCode, refusalCache, toChatError } from "./errors.ts";
import { isAfter } from "./pages.ts";
import type { Grants } from "./permissions.ts";
import type { Session } from "./session.ts";

export interface Webhook {
  id: string;
  token: string;
}

const TOO_MANY_WEBHOOKS = [30007, 30058];
const SETTING_UP = { action: "set up the webhook for personas" };

/**
 * One webhook for each channel speaks for every persona in all of its threads. Processes that make
 * one at the same moment each use their own for a while, and then all the oldest. None is ever
 * deleted, since its messages could then no longer be edited or removed.
 */
export class Webhooks {
  readonly #inUse = new AnswerCache<Webhook>({ max: 5000, ttl: 10 * MINUTE_MS });
  readonly #refused = refusalCache();
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Undefined where the bot cannot have one. */
  async of(channel: string, may: Grants): Promise<Webhook | undefined> {
    if (this.#refused.has(channel)) return undefined;
    const grant = "Grant the bot Manage Webhooks there";
    if (!may("Manage Webhooks")) return this.#doWithout(channel, grant);
    try {
      return await this.#inUse.get(channel, () => this.#obtain(channel));
    } catch (error) {
      const isFull = hasCode(error, ...TOO_MANY_WEBHOOKS);
      const failure = toChatError(error, SETTING_UP);
      // Even if the webhook was made, the post was not, and the next try finds the webhook.
      if (failure.fault === "busy" || failure.fault === "setup") throw failure;
      // A channel that has just been closed to us says nothing about webhooks, and may reopen.
      await this.#session.places.describe(channel, { fresh: true });
      // However the webhook was refused, the bot itself may still be able to post.
      this.#refused.set(channel, true);
      return this.#doWithout(
        channel,
        isFull ? "It has all the webhooks it can: delete one" : grant,
      );
    }
  }

  /** Any process's. Undefined if it has been deleted or the bot may no longer list it. */
  async withId(channel: string, id: string): Promise<Webhook | undefined> {
    try {
      return (await this.#list(channel)).find((webhook) => webhook.id === id);
    } catch (error) {
      const failure = toChatError(error, SETTING_UP);
      if (failure.fault === "gone") return undefined;
      throw failure;
    }
  }

  /** Leaves alone a replacement that another post has already got. */
  async forget(channel: string, webhook: Webhook): Promise<void> {
    const current = this.#inUse.peek(channel);
    const isStale = (await current?.catch(() => undefined)) === webhook;
    if (isStale && this.#inUse.peek(channel) === current) this.#inUse.forget(channel);
  }

  #doWithout(channel: string, remedy: string): undefined {
    this.#session.warnOnce(
      `In Discord channel ${channel}, roles post with a name prefix. ${remedy}, ` +
        "and each gets its own name and avatar.",
    );
  }

  async #obtain(channel: string): Promise<Webhook> {
    const [oldest] = await this.#list(channel);
    if (oldest) return oldest;
    try {
      const route = Routes.channelWebhooks(channel);
      const made = await this.#session.rest.post(route, { body: { name: "Troupe" } });
      const { id, token } = made as Webhook;
      return { id, token };
    } catch (error) {
      // Another process may have taken the last place, with one that serves us as well.
      const [theirs] = hasCode(error, ...TOO_MANY_WEBHOOKS) ? await this.#list(channel) : [];
      if (theirs) return theirs;
      throw error;
    }
  }

  /** The application's own, oldest first. */
  async #list(channel: string): Promise<Webhook[]> {
    const { rest, applicationId } = this.#session;
    const all = (await rest.get(Routes.channelWebhooks(channel))) as APIWebhook[];
    return all
      .filter(({ application_id }) => application_id === applicationId)
      .flatMap(({ id, token }) => (token ? [{ id, token }] : []))
      .toSorted((one, other) => (isAfter(one.id, other.id) ? 1 : -1));
  }
}
