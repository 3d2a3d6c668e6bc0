import { type APIMessage, type REST, Routes, ThreadAutoArchiveDuration } from "discord.js";
import type { Persona, Post, ThreadAddress } from "../../ports/chat.ts";
import { shorten } from "../../team/text/text.ts";
import type { Clients } from "./clients.ts";
import { attempt, Code, hasCode, isBadToken, isFault, refusalCache } from "./errors.ts";
import { answeredBy, messageBody, nonceOf, targetOf, uploadsOf } from "./payload.ts";
import { type Grants, permissionsIn, toWriteIn, writing } from "./permissions.ts";
import { avatarAddress, webhookName } from "./persona.ts";
import type { ChannelData } from "./servers.ts";
import type { Session } from "./session.ts";
import type { Webhook, Webhooks } from "./webhooks.ts";

const MAX_TITLE_LENGTH = 100;
const PLAIN_TITLE = "Troupe task";
const TITLE_BLOCKED = 200001;
/** A webhook that was moved to another channel no longer knows this one's threads. */
const STALE_WEBHOOK = [Code.unknownWebhook, Code.badWebhookToken, Code.unknownChannel];

/** One of our messages, and what it takes to change it. */
export interface Own {
  id: string;
  /** The thread or channel that it is in. */
  target: string;
  clients: Clients;
  webhook?: Webhook;
}

/** A draft bears no nonce: Discord would answer a later post with it, even once it is removed. */
type Purpose = "post" | "draft";

/** Opens threads and writes new messages. */
export class Writer {
  readonly #session: Session;
  readonly #webhooks: Webhooks;
  /** By account and channel. */
  readonly #refused = refusalCache();

  constructor(session: Session, webhooks: Webhooks) {
    this.#session = session;
    this.#webhooks = webhooks;
  }

  async openThread({ channel, thread }: ThreadAddress, title: string): Promise<void> {
    const { rest, places } = this.#session;
    if (thread === channel || places.peek(thread)) return;
    // A forum's posts are threads already.
    if ((await places.find(channel)).kind !== "channel") return;

    const open = async (name: string): Promise<void> => {
      const body = { name, auto_archive_duration: ThreadAutoArchiveDuration.OneWeek };
      try {
        places.note((await rest.post(Routes.threads(channel, thread), { body })) as ChannelData);
      } catch (error) {
        if (hasCode(error, TITLE_BLOCKED) && name !== PLAIN_TITLE) return open(PLAIN_TITLE);
        if (hasCode(error, Code.threadExists)) return;
        // A thread that people opened may have no root message, and be in a channel where we cannot open one.
        const mayExist = hasCode(error, Code.unknownMessage, Code.missingPermissions);
        if (!mayExist || !(await this.#exists(thread))) throw error;
      }
    };
    const name = shorten(title.replace(/\s+/g, " ").trim(), MAX_TITLE_LENGTH) || PLAIN_TITLE;
    await attempt(writing(this.#session, "open a thread", channel, ["Create Public Threads"]), () =>
      open(name),
    );
  }

  /** A persona speaks through its own account, else the webhook, else the app with a name prefix. */
  send(address: ThreadAddress, part: Post): Promise<string> {
    return this.#posting(address, part, async () => {
      const sent = await this.#sendInCharacter(address, part, "post");
      return sent?.id ?? sendAsBot(this.#session.posts, address, part, "prefixed", "post");
    });
  }

  /** Undefined where the persona cannot appear. */
  sendDraft(address: ThreadAddress, draft: Post): Promise<Own | undefined> {
    return this.#posting(address, draft, () => this.#sendInCharacter(address, draft, "draft"));
  }

  #posting<T>(address: ThreadAddress, part: Post, work: () => Promise<T>): Promise<T> {
    const needed = [toWriteIn(address, targetOf(address, part))];
    if (part.files?.length) needed.push("Attach Files");
    return attempt(writing(this.#session, "post", address.channel, needed), work);
  }

  async #exists(thread: string): Promise<boolean> {
    try {
      return Boolean(await this.#session.places.find(thread));
    } catch (error) {
      if (isFault(error, "gone")) return false;
      throw error;
    }
  }

  /** Discord would let a webhook write where the bot has been shut out, so that is checked here. */
  async #sendInCharacter(
    address: ThreadAddress,
    part: Post,
    purpose: Purpose,
  ): Promise<Own | undefined> {
    const { persona } = part;
    if (!persona) return undefined;
    if ((await this.#session.places.find(address.channel)).kind === "direct") return undefined;
    const may = await permissionsIn(this.#session, address.channel);
    if (!may(toWriteIn(address, targetOf(address, part)))) return undefined;
    return (
      (await this.#sendAsAccount(address, part, persona, purpose)) ??
      (await this.#sendByWebhook(address, part, persona, may))
    );
  }

  async #sendAsAccount(
    address: ThreadAddress,
    part: Post,
    persona: Persona,
    purpose: Purpose,
  ): Promise<Own | undefined> {
    const { name, token } = persona;
    const key = `${token}:${address.channel}`;
    if (!token || this.#refused.has(key)) return undefined;
    let remedy = "Discord refused its token: put a new one in the role's account.discord.";
    try {
      const clients = (await this.#session.accounts.of(persona))?.clients;
      const id = clients && (await sendAsBot(clients.posts, address, part, "plain", purpose));
      if (clients && id) return { id, target: targetOf(address, part), clients };
    } catch (error) {
      if (hasCode(error, Code.missingAccess, Code.missingPermissions)) {
        remedy =
          "Invite it to the server, with View Channel, Send Messages in Threads and Attach Files.";
      } else if (!isBadToken(error)) throw error;
    }
    this.#refused.set(key, true);
    this.#session.warnOnce(
      `${name}'s own account cannot post in Discord channel ${address.channel}, ` +
        `so ${name} posts as a persona. ${remedy}`,
    );
    return undefined;
  }

  async #sendByWebhook(
    address: ThreadAddress,
    part: Post,
    persona: Persona,
    may: Grants,
  ): Promise<Own | undefined> {
    for (let tries = 0; tries < 2; tries++) {
      const webhook = await this.#webhooks.of(address.channel, may);
      if (!webhook) return undefined;
      try {
        return await this.#execute(webhook, address, part, persona);
      } catch (error) {
        if (!hasCode(error, ...STALE_WEBHOOK)) throw error;
        await this.#webhooks.forget(address.channel, webhook);
      }
    }
    return undefined;
  }

  async #execute(
    webhook: Webhook,
    address: ThreadAddress,
    part: Post,
    persona: Persona,
  ): Promise<Own> {
    const avatar = avatarAddress(persona.avatar);
    if (!avatar) {
      this.#session.warnOnce(
        `${persona.name}'s avatar "${persona.avatar}" cannot be shown on Discord. ` +
          "Set the role's avatar to a standard emoji or an image address.",
      );
    }
    const target = targetOf(address, part);
    // Without `wait`, Discord gives no id and hides a failure.
    const query = new URLSearchParams({ wait: "true" });
    if (target !== address.channel) query.set("thread_id", target);
    const identity = { username: webhookName(persona.name), avatar_url: avatar };
    const sent = await this.#session.posts.post(Routes.webhook(webhook.id, webhook.token), {
      auth: false,
      query,
      body: { ...messageBody(part, "plain"), ...identity },
      files: uploadsOf(part),
    });
    return { id: (sent as APIMessage).id, target, clients: this.#session, webhook };
  }
}

async function sendAsBot(
  rest: REST,
  address: ThreadAddress,
  part: Post,
  voice: "plain" | "prefixed",
  purpose: Purpose,
): Promise<string> {
  const post = async (replyTo: string | undefined): Promise<string> => {
    const body = {
      ...messageBody(part, voice),
      ...(purpose === "post" ? { nonce: nonceOf(address, part), enforce_nonce: true } : {}),
      ...(replyTo ? { message_reference: { message_id: replyTo, fail_if_not_exists: false } } : {}),
    };
    const route = Routes.channelMessages(targetOf(address, part));
    return ((await rest.post(route, { body, files: uploadsOf(part) })) as APIMessage).id;
  };
  try {
    return await post(answeredBy(address, part));
  } catch (error) {
    if (!hasCode(error, Code.replyNeedsHistory)) throw error;
    return post(undefined);
  }
}
