import {
  ChatError,
  type ChatPort,
  type Incoming,
  type IncomingMessage,
  type Post,
  type PrivateReply,
  type Receive,
  type RemoteFile,
} from "../../ports/chat.ts";

/** All that describes a local platform. It has no settings, ids, access rules or set-up. */
export interface LocalChatOptions {
  /** Its name in the store, such as `terminal` or `library`. */
  platform: string;
  typed?: boolean;
  onPost?: (post: Post) => void;
  onEdit?: (post: Post) => void;
  onDraft?: (speaker: string, text: string) => void;
}

/** A chat inside this process, for the terminal and for programs. */
export class LocalChat implements ChatPort {
  readonly platform: string;
  readonly local = true;
  readonly typed: boolean | undefined;
  readonly operator = true;
  readonly editIntervalMs = 0;
  readonly draft: ChatPort["draft"];
  readonly #options: LocalChatOptions;
  #receive: Receive | undefined;

  constructor(options: LocalChatOptions) {
    const { platform, onDraft } = options;
    this.platform = platform;
    this.typed = options.typed;
    this.#options = options;
    this.draft = onDraft && ((_address, persona, text) => onDraft(persona.name, text));
  }

  /** Hands over what a person did. */
  deliver(incoming: Incoming): Promise<PrivateReply | undefined> {
    if (!this.#receive) throw new ChatError("gone", "This thread is closed.");
    return this.#receive(incoming);
  }

  async connect(receive: Receive): Promise<void> {
    this.#receive = receive;
  }

  async close(): Promise<void> {
    this.#receive = undefined;
  }

  async openThread(): Promise<void> {}

  split(post: Post): Post[] {
    return [post];
  }

  async send(_address: unknown, post: Post): Promise<string> {
    this.#options.onPost?.(post);
    return post.key;
  }

  /** A write here either happens or throws, so none is ever in doubt. */
  async findSent(): Promise<undefined> {
    return undefined;
  }

  async edit(_address: unknown, _messageId: string, post: Post): Promise<void> {
    this.#options.onEdit?.(post);
  }

  async history(): Promise<IncomingMessage[]> {
    return [];
  }

  /** A local file travels whole, in base64. */
  async download(file: RemoteFile): Promise<Uint8Array> {
    return Buffer.from(file.source, "base64");
  }
}
