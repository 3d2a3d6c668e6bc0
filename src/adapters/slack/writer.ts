import type { ChatPostMessageArguments } from "@slack/web-api";
import { ChatError, type Post, type ThreadAddress } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { FileContent } from "../../team/message.ts";
import { fitInto, forUpdate, type Words, writeWords } from "./content.ts";
import { findCopies } from "./copies.ts";
import { attempt } from "./errors.ts";
import { messageId, tsOf } from "./ids.ts";
import { markOf, metadataFor } from "./marks.ts";
import { lostPersona, type PersonaPermission, personaFields } from "./personas.ts";
import type { Sender, Senders } from "./senders.ts";
import { uploadUnshared, waitForShare } from "./uploads.ts";

interface Place {
  channel: string;
  thread: string | undefined;
}

type MarkedWords = Words & { mark: string };

export class Writer {
  readonly #senders: Senders;
  readonly #app: Sender["client"];
  readonly #permission: PersonaPermission;
  readonly #logger: Logger;

  constructor(senders: Senders, permission: PersonaPermission, logger: Logger) {
    this.#senders = senders;
    this.#app = senders.app.client;
    this.#permission = permission;
    this.#logger = logger;
  }

  send(address: ThreadAddress, part: Post): Promise<string> {
    return this.#senders.speak(part.persona, address.channel, (sender) =>
      this.#sendAs(sender, address, part),
    );
  }

  async edit(address: ThreadAddress, id: string, post: Post): Promise<void> {
    const ts = tsOf(id);
    if (!ts) throw new ChatError("gone", `Could not edit ${id}: it is not a Slack message's id.`);
    const [text = ""] = fitInto(post.text, 1);
    await this.#update(address.channel, ts, { text, notify: post.notify, buttons: post.buttons });
  }

  async #sendAs(sender: Sender, address: ThreadAddress, part: Post): Promise<string> {
    const { text, notify, buttons, files = [] } = part;
    const speaker = this.#permission.isMissing(address.channel) ? sender.persona?.name : undefined;
    const words = { text, notify, buttons, speaker, mark: markOf(address, part) };
    const place = { channel: address.channel, thread: part.inChannel ? undefined : address.thread };
    if (files.length === 0) return this.#post(sender, place, words);
    const fileId = await this.#upload(sender, place, words, files);
    const ts = await waitForShare(this.#app, fileId, place.channel);
    if (ts) return messageId(place.channel, ts);
    // The files are shared, so a failure to find their message must not make anyone send them again.
    const copies = await findCopies(this.#app, address, part, undefined).catch(() => []);
    return copies.at(-1) ?? messageId(place.channel, fileId);
  }

  async #post(sender: Sender, place: Place, words: MarkedWords): Promise<string> {
    const { client, credential, persona } = sender;
    const { channel, thread } = place;
    const answer = await attempt({ action: "post in Slack", writes: true, credential }, () =>
      writeWords(words, (content) =>
        client.chat.postMessage({
          channel,
          thread_ts: thread,
          ...content,
          ...(persona && personaFields(persona)),
          metadata: metadataFor(words.mark),
          parse: "none",
          unfurl_links: false,
          unfurl_media: false,
        } as ChatPostMessageArguments),
      ),
    );
    const { ts, message } = answer;
    if (!ts) throw new ChatError("uncertain", "Slack took a post, but gave no id for it.");
    if (client === this.#app) this.#permission.sawScopes(answer.response_metadata?.scopes);
    if (persona && message?.username) this.#permission.sawEcho(channel, true);
    if (persona && lostPersona(message)) {
      this.#permission.sawEcho(channel, false);
      if (!words.speaker) await this.#addName(channel, ts, { ...words, speaker: persona.name });
    }
    return messageId(channel, ts);
  }

  /** The post has landed, so a failure here must not make anyone send it again. */
  async #addName(channel: string, ts: string, words: Words): Promise<void> {
    try {
      await this.#update(channel, ts, words);
    } catch (error) {
      this.#logger.warn({ platform: "slack", channel }, `A post lacks its role's name. ${error}`);
    }
  }

  async #update(channel: string, ts: string, words: Words): Promise<void> {
    await attempt({ action: "edit a Slack message", writes: true }, () =>
      writeWords(words, (content) =>
        this.#app.chat.update({ channel, ts, ...forUpdate(content), parse: "none" }),
      ),
    );
  }

  /** Three calls by hand, because the library's helper drops the persona. Gives the first file's id. */
  async #upload(
    sender: Sender,
    place: Place,
    words: MarkedWords,
    contents: FileContent[],
  ): Promise<string> {
    const { client, credential, persona } = sender;
    const files = await Promise.all(
      contents.map((file) => uploadUnshared(client, file, credential)),
    );
    // The mark needs a block to sit on, and a block needs text.
    const caption = contents.map(({ name }) => `\`${name.replace(/[`\r\n]/g, " ")}\``).join(", ");
    await attempt({ action: "share a file in Slack", writes: true, credential }, () =>
      writeWords({ ...words, text: words.text || caption }, ({ blocks }) =>
        client.apiCall("files.completeUploadExternal", {
          files,
          channel_id: place.channel,
          thread_ts: place.thread,
          blocks,
          ...(persona && personaFields(persona)),
        }),
      ),
    );
    return files[0]?.id ?? "";
  }
}
