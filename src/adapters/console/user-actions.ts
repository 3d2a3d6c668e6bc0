import { randomUUID } from "node:crypto";
import { ChatError, type CommandInfo, type PrivateReply } from "../../ports/chat.ts";
import { editOf } from "../../ports/edits.ts";
import type { FileContent, Person } from "../../team/message.ts";
import type { ConsoleChat } from "./console-chat.ts";
import { directChannel, toIncoming } from "./incoming.ts";
import { BOT_NAME, withMentions } from "./mentions.ts";
import type { ConsoleRecords, MessageRecord } from "./records.ts";

const FIRST_CHANNEL = "general";
const CHANNEL_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}$/u;
const PERSON_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._'-]{0,39}$/u;
const RESERVED_NAMES = [BOT_NAME.toLowerCase(), "bot", "supervisor", "me"];

export interface Place {
  channel: string;
  thread?: string | undefined;
}

interface Said extends Place {
  text: string;
  files: FileContent[];
  /** The same on every try at one message, since an answer can be lost after the message is stored. */
  key?: string | undefined;
}

interface Thumb {
  value: "up" | "down";
  removed: boolean;
}

interface Redaction {
  text(text: string): string;
  file(file: FileContent): FileContent;
}

function slugOf(name: string): string {
  return name.toLowerCase().replaceAll(" ", "-");
}

function checkedName(typed: string): string {
  const name = typed.normalize().trim().replace(/\s+/g, " ");
  if (PERSON_NAME.test(name) && !RESERVED_NAMES.includes(slugOf(name))) return name;
  const rule = `Use up to 40 letters, digits and spaces, and not ${RESERVED_NAMES.join(", ")}.`;
  throw new ChatError("rejected", `"${typed.slice(0, 60)}" cannot be a name. ${rule}`);
}

/** What people do in the console's chat. A mistake of theirs is a ChatError that says what to change. */
export class ConsoleUserActions {
  readonly #chat: ConsoleChat;
  readonly #records: ConsoleRecords;
  readonly #redact: Redaction;

  constructor(chat: ConsoleChat, records: ConsoleRecords, redact: Redaction) {
    this.#chat = chat;
    this.#records = records;
    this.#redact = redact;
  }

  get commands(): CommandInfo[] {
    return this.#chat.commands;
  }

  /**
   * Everyone who holds the token is an operator, and a name only tells them apart. A browser
   * whose person has chosen a name gives their `id` too, which outlasts a change of name.
   */
  async personNamed(typed: string, id = ""): Promise<Person> {
    const people = await this.#records.people();
    const chosen = people.find((person) => person.id === id);
    if (chosen) return chosen;
    const name = checkedName(typed);
    const known = people.find((person) => slugOf(person.name) === slugOf(name));
    if (known) return known;
    const person = { id: slugOf(name), name };
    // Someone who once had the name still has its id.
    for (let count = 2; people.some(({ id }) => id === person.id); count++)
      person.id = `${slugOf(name)}-${count}`;
    await this.#records.addPerson(person);
    return person;
  }

  async rename({ id }: Person, typed: string): Promise<Person> {
    const name = checkedName(typed);
    const people = await this.#records.people();
    const other = people.find((each) => each.id !== id && slugOf(each.name) === slugOf(name));
    if (other) {
      const advice = `Choose another, or press Continue as ${other.name}.`;
      throw new ChatError("rejected", `Someone else has that name. ${advice}`);
    }
    await this.#records.renamePerson({ id, name });
    return { id, name };
  }

  async channels(): Promise<string[]> {
    return [...new Set([FIRST_CHANNEL, ...(await this.#records.channels())])];
  }

  async addChannel(typed: string): Promise<string> {
    const name = typed.normalize().trim().replace(/^#/, "").replace(/\s+/g, "-").toLowerCase();
    if (!CHANNEL_NAME.test(name)) {
      const rule = "Use up to 40 letters, digits, hyphens and underscores.";
      throw new ChatError("rejected", `"${typed.slice(0, 60)}" cannot be a channel. ${rule}`);
    }
    await this.#records.addChannel(name);
    return name;
  }

  async checkChannel(person: Person, channel: string): Promise<void> {
    const channels = await this.channels();
    if (channel === directChannel(person) || channels.includes(channel)) return;
    const choice = `The channels are ${channels.join(", ")}.`;
    throw new ChatError("gone", `There is no channel called "${channel.slice(0, 60)}". ${choice}`);
  }

  async rootOf(person: Person, channel: string, thread: string): Promise<MessageRecord> {
    await this.checkChannel(person, channel);
    const root = await this.#records.message(thread);
    if (root?.channel === channel && root.thread === undefined) return root;
    throw new ChatError("gone", "This thread does not exist, or has been deleted.");
  }

  async say(person: Person, { text, files, key: given, ...place }: Said): Promise<string> {
    await this.#checkPlace(person, place);
    if (!text.trim() && files.length === 0) {
      throw new ChatError("rejected", "A message needs some text or a file.");
    }
    const key = given && `@${person.id}:${given}`;
    // The service already has the earlier message, or gets it when it connects.
    const earlier = key && (await this.#records.idOfPost(key));
    if (earlier) return earlier;
    const message = await this.#records.add({
      channel: place.channel,
      thread: place.thread,
      key,
      author: { kind: "person", ...person },
      text: this.#redact.text(text),
      files: files.map(this.#redact.file),
    });
    try {
      await this.#chat.handOver(message);
    } catch (error) {
      // The page keeps the text for another try, which must not show twice.
      await this.#records.erase(message.id);
      throw error;
    }
    return message.id;
  }

  async edit(person: Person, messageId: string, typed: string): Promise<void> {
    const record = await this.#own(person, messageId);
    if (!typed.trim() && record.files.length === 0) {
      throw new ChatError("rejected", "A message needs some text. Delete it instead.");
    }
    const text = this.#redact.text(typed);
    const message = toIncoming({ ...record, text }, await this.#records.people());
    await this.#chat.deliver(editOf({ ...message, editedAt: Date.now() }, randomUUID()));
    await this.#records.revise(messageId, { text });
  }

  async delete(person: Person, messageId: string): Promise<void> {
    await this.#own(person, messageId);
    await this.#chat.deliver({ kind: "delete", messageId });
    await this.#records.erase(messageId);
  }

  /** `text` is what follows `/troupe`. */
  async command(author: Person, place: Place, text: string): Promise<PrivateReply | undefined> {
    await this.#checkPlace(author, place);
    const incoming = withMentions(text, await this.#records.people());
    return this.#chat.deliver({ kind: "command", id: randomUUID(), author, ...place, ...incoming });
  }

  async click(author: Person, channel: string, value: string): Promise<PrivateReply | undefined> {
    await this.checkChannel(author, channel);
    return this.#chat.deliver({ kind: "click", id: randomUUID(), channel, author, value });
  }

  /** Gives a thumb, or with `removed` takes it back. */
  async react(author: Person, messageId: string, { value, removed }: Thumb): Promise<void> {
    const message = await this.#records.message(messageId);
    if (!message || message.deleted) throw new ChatError("gone", "That message has been deleted.");
    await this.checkChannel(author, message.channel);
    await this.#chat.deliver({
      kind: "reaction",
      id: randomUUID(),
      messageId,
      postedAt: message.at,
      author,
      emoji: { name: value, value },
      removed,
      at: Date.now(),
    });
  }

  async #checkPlace(person: Person, { channel, thread }: Place): Promise<void> {
    if (thread === undefined) await this.checkChannel(person, channel);
    else await this.rootOf(person, channel, thread);
  }

  async #own(person: Person, id: string): Promise<MessageRecord> {
    const message = await this.#records.message(id);
    if (!message || message.deleted) throw new ChatError("gone", "That message has been deleted.");
    if (message.author.kind === "person" && message.author.id === person.id) return message;
    throw new ChatError("rejected", `Only ${message.author.name} can change that message.`);
  }
}
