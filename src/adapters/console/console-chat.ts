import {
  ChatError,
  type ChatPort,
  type CommandInfo,
  type Incoming,
  type IncomingMessage,
  type Persona,
  type Post,
  type PrivateReply,
  type Receive,
  type RemoteFile,
  type ThreadAddress,
} from "../../ports/chat.ts";
import { describeError } from "../../team/util/errors.ts";
import { ConsoleChannelReader } from "./channel-reader.ts";
import { Drafts } from "./drafts.ts";
import { toIncoming } from "./incoming.ts";
import { BOT_NAME } from "./mentions.ts";
import type { Author, ConsoleRecords, MessageRecord } from "./records.ts";

export const CONSOLE = "console";

/** The service's side of the console's chat. `ConsoleUserActions` is the people's side. */
export class ConsoleChat implements ChatPort {
  readonly platform = CONSOLE;
  readonly operator = true;
  readonly mentionsByName = true;
  readonly editIntervalMs = 100;
  readonly reader: ConsoleChannelReader;
  readonly drafts = new Drafts();
  /** For the page to complete. */
  commands: CommandInfo[] = [];
  /** Where the page is served, once it is. */
  origin = "";
  readonly #records: ConsoleRecords;
  #receive: Receive | undefined;

  constructor(records: ConsoleRecords) {
    this.#records = records;
    this.reader = new ConsoleChannelReader(records);
  }

  async connect(receive: Receive, commands: CommandInfo[]): Promise<void> {
    this.commands = commands;
    this.#receive = receive;
    // The last process may have died between showing a message and handing it over.
    for (const message of await this.#records.awaitingHandOver()) await this.handOver(message);
  }

  async close(): Promise<void> {
    this.#receive = undefined;
  }

  async deliver(incoming: Incoming): Promise<PrivateReply | undefined> {
    if (!this.#receive) throw new ChatError("busy", "Troupe is starting or stopping. Try again.");
    return this.#receive(incoming);
  }

  async handOver(message: MessageRecord): Promise<void> {
    if (isFromPerson(message))
      await this.deliver(toIncoming(message, await this.#records.people()));
    await this.#records.markHandedOver(message.id);
  }

  /** Any top-level message can take replies. */
  async openThread(): Promise<void> {}

  split(post: Post): Post[] {
    return [post];
  }

  async send(address: ThreadAddress, part: Post): Promise<string> {
    const { persona, text, notify, buttons, files = [], inChannel } = part;
    const author: Author = persona
      ? { kind: "persona", name: persona.name, avatar: persona.avatar }
      : { kind: "app", name: BOT_NAME };
    const { channel, thread } = address;
    const saving = this.#records.add({
      channel,
      thread: inChannel ? undefined : thread,
      key: keyOf(address, part),
      author,
      text,
      notify,
      buttons,
      files,
    });
    if (persona) this.drafts.end(thread, persona.name);
    return (await saving.catch(unsaved)).id;
  }

  findSent(address: ThreadAddress, part: Post): Promise<string | undefined> {
    return this.#records.idOfPost(keyOf(address, part)).catch(unsaved);
  }

  edit(_address: ThreadAddress, messageId: string, { text, buttons = [] }: Post): Promise<void> {
    return this.#records.revise(messageId, { text, buttons }).catch(unsaved);
  }

  async history(address: ThreadAddress, before: string, limit: number): Promise<IncomingMessage[]> {
    const root = await this.#records.message(address.thread);
    const replies = await this.#records.replies(address.thread);
    const people = await this.#records.people();
    return [...(root ? [root] : []), ...replies]
      .filter((message) => isFromPerson(message) && Number(message.id) < Number(before))
      .map((message) => toIncoming(message, people))
      .slice(-limit);
  }

  async linkTo({ channel, thread }: ThreadAddress, messageId = thread): Promise<string> {
    const parts = new Set([thread, messageId]);
    return `${this.origin}/#/chat/${[channel, ...parts].map(encodeURIComponent).join("/")}`;
  }

  async download({ source, name }: RemoteFile, maxBytes: number): Promise<Uint8Array> {
    const file = await this.#records.file(source);
    if (!file) throw new ChatError("gone", `${name} has been deleted.`);
    if (file.bytes.length > maxBytes) {
      throw new ChatError("rejected", `${name} is larger than ${maxBytes} bytes.`);
    }
    return file.bytes;
  }

  draft({ thread }: ThreadAddress, persona: Persona, text: string): void {
    this.drafts.write(thread, persona, text);
  }
}

function isFromPerson({ author, deleted }: MessageRecord): boolean {
  return author.kind === "person" && !deleted;
}

function keyOf({ thread }: ThreadAddress, { key }: Post): string {
  return `${thread}:${key}`;
}

function unsaved(cause: unknown): never {
  if (cause instanceof ChatError) throw cause;
  const reason = describeError(cause);
  throw new ChatError("uncertain", `The console's database failed: ${reason}`, { cause });
}
