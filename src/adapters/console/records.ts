import type { Button } from "../../ports/chat.ts";
import type { FileContent, Person } from "../../team/message.ts";

export interface FileRecord {
  id: string;
  name: string;
  size: number;
  mediaType?: string | undefined;
}

export type Author =
  | { kind: "person"; id: string; name: string }
  | { kind: "persona"; name: string; avatar: string }
  | { kind: "app"; name: string };

export interface MessageBody {
  author: Author;
  /** Markdown as it is shown, so a mention is `@Name`. */
  text: string;
  notify: string[];
  buttons: Button[];
  files: FileRecord[];
  edits: number;
}

export interface MessageRecord extends MessageBody {
  id: string;
  channel: string;
  /** The message that it replies to. Left out at a channel's top level. */
  thread?: string | undefined;
  /** As in NewMessage. */
  key?: string | undefined;
  at: number;
  deleted: boolean;
}

export interface NewMessage extends Pick<MessageBody, "author" | "text"> {
  channel: string;
  thread: string | undefined;
  /** Its sender's name for it, by which a second try finds the first. */
  key?: string | undefined;
  notify?: string[] | undefined;
  buttons?: Button[] | undefined;
  files: FileContent[];
}

/** What Slack or Discord would keep for us. The console keeps it itself. */
export interface ConsoleRecords {
  channels(): Promise<string[]>;
  addChannel(name: string): Promise<void>;
  people(): Promise<Person[]>;
  addPerson(person: Person): Promise<void>;
  renamePerson(person: Person): Promise<void>;
  /** Rejects with a ChatError when the thread is gone. A person's message waits until `markHandedOver`. */
  add(message: NewMessage): Promise<MessageRecord>;
  message(id: string): Promise<MessageRecord | undefined>;
  idOfPost(key: string): Promise<string | undefined>;
  /** The newest `limit`, oldest first. A deleted one stays while it has replies. */
  topLevel(channel: string, limit: number): Promise<(MessageRecord & { replies: number })[]>;
  replies(thread: string): Promise<MessageRecord[]>;
  /** Leaves a deleted message alone. */
  revise(id: string, change: Partial<Pick<MessageBody, "text" | "buttons">>): Promise<void>;
  /** Erases its text and files. */
  erase(id: string): Promise<void>;
  awaitingHandOver(): Promise<MessageRecord[]>;
  markHandedOver(id: string): Promise<void>;
  file(id: string): Promise<FileContent | undefined>;
  /** The position of the last event in a thread's log. */
  logLength(thread: number): Promise<number>;
  /** Changes whenever this process or another writes anything to the database. */
  revision(): Promise<string>;
}
