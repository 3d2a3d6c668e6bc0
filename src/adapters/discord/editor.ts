import { type APIMessage, type RequestData, type RouteLike, Routes } from "discord.js";
import { ChatError, type Persona, type Post, type ThreadAddress } from "../../ports/chat.ts";
import { attempt, Code, hasCode, isFault, toChatError } from "./errors.ts";
import { READING } from "./pages.ts";
import { BLANK, editBody, NOBODY, targetOf } from "./payload.ts";
import { permissionsIn, toWriteIn, writing } from "./permissions.ts";
import type { Session } from "./session.ts";
import type { Webhooks } from "./webhooks.ts";
import type { Own } from "./writer.ts";

const REMOVING = { action: "remove a post", writes: true };
const BLANK_BODY = { content: BLANK, components: [], attachments: [], allowed_mentions: NOBODY };

/** Changes and removes our messages, whichever process wrote them. */
export class Editor {
  readonly #session: Session;
  readonly #webhooks: Webhooks;

  constructor(session: Session, webhooks: Webhooks) {
    this.#session = session;
    this.#webhooks = webhooks;
  }

  edit(address: ThreadAddress, id: string, post: Post): Promise<void> {
    const own = { id, target: targetOf(address, post), clients: this.#session };
    return this.rewrite(address, own, editBody(post), "edits");
  }

  /** Nothing can be edited in an archived thread, so it is reopened, as a post would reopen it. */
  async rewrite(
    address: ThreadAddress,
    own: Own,
    body: object,
    client: "posts" | "edits",
  ): Promise<void> {
    const [route, request] = requestFor(address, own);
    const write = (): Promise<unknown> => own.clients[client].patch(route, { ...request, body });
    const needed = [toWriteIn(address, own.target)];
    await attempt(writing(this.#session, "edit a post", address.channel, needed), async () => {
      try {
        await write();
      } catch (error) {
        if (!hasCode(error, Code.archived)) throw error;
        await this.#session.rest.patch(Routes.channel(own.target), { body: { archived: false } });
        await write();
      }
    });
  }

  /** Discord counts refused requests against a bot, so the permission is checked first. */
  async react({ channel, thread }: ThreadAddress, id: string): Promise<void> {
    await attempt({ action: "react" }, async () => {
      const may = await permissionsIn(this.#session, channel);
      if (!may("Add Reactions")) throw new ChatError("setup", "The bot lacks Add Reactions here.");
      const emoji = encodeURIComponent("👀");
      await this.#session.rest.put(Routes.channelMessageOwnReaction(thread, id, emoji));
    });
  }

  /** `known` saves reading the message to learn who wrote it. */
  async remove(
    address: ThreadAddress,
    id: string,
    persona: Persona | undefined,
    known?: Own,
  ): Promise<void> {
    if (known && (await this.#erase(address, known))) return;
    const message = await this.read(address, id);
    if (!message) return;
    const own = await this.ownerOf(address, message, persona);
    if (own && (await this.#erase(address, own))) return;
    if (!own && message.application_id !== this.#session.applicationId) {
      throw new ChatError("rejected", `Discord message ${id} is not ours, so it was left alone.`);
    }
    // Its webhook is gone, and now only a moderator's right can remove it.
    const lacking = async (): Promise<string[]> => ["Manage Messages"];
    await attempt({ ...REMOVING, lacking }, () =>
      this.#delete(address, { id, target: message.channel_id, clients: this.#session }),
    );
  }

  /** Undefined if it is no longer there. An answer to a top-level message is in the channel itself. */
  read({ channel, thread }: ThreadAddress, id: string): Promise<APIMessage | undefined> {
    return attempt(READING, async () => {
      for (const target of new Set([thread, channel])) {
        try {
          return (await this.#session.rest.get(Routes.channelMessage(target, id))) as APIMessage;
        } catch (error) {
          if (!hasCode(error, Code.unknownMessage, Code.unknownChannel)) throw error;
        }
      }
      return undefined;
    });
  }

  /** Undefined if we do not hold the token that wrote it. */
  async ownerOf(
    { channel }: ThreadAddress,
    { id, channel_id: target, author, webhook_id: webhookId }: APIMessage,
    persona: Persona | undefined,
  ): Promise<Own | undefined> {
    const session = this.#session;
    if (author.id === session.botId) return { id, target, clients: session };
    if (webhookId) {
      const webhook = await this.#webhooks.withId(channel, webhookId);
      return webhook && { id, target, clients: session, webhook };
    }
    await session.accounts.of(persona);
    const account = session.accounts.withId(author.id);
    return account && { id, target, clients: account.clients };
  }

  /** Deletes it, or else blanks it. False if its webhook is gone. */
  async #erase(address: ThreadAddress, own: Own): Promise<boolean> {
    try {
      await this.#delete(address, own);
    } catch (error) {
      if (hasCode(error, Code.unknownWebhook, Code.badWebhookToken)) return false;
      const failure = toChatError(error, REMOVING);
      if (!isFault(failure, "gone", "rejected")) throw failure;
      await this.rewrite(address, own, BLANK_BODY, "posts");
    }
    return true;
  }

  async #delete(address: ThreadAddress, own: Own): Promise<void> {
    try {
      await own.clients.posts.delete(...requestFor(address, own));
    } catch (error) {
      if (!hasCode(error, Code.unknownMessage, Code.unknownChannel)) throw error;
    }
  }
}

function requestFor(address: ThreadAddress, own: Own): [RouteLike, RequestData] {
  const { id, target, webhook } = own;
  if (!webhook) return [Routes.channelMessage(target, id), {}];
  const query = new URLSearchParams(target === address.channel ? {} : { thread_id: target });
  return [Routes.webhookMessage(webhook.id, webhook.token, id), { auth: false, query }];
}
