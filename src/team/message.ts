export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** The cause of a task. */
export const USER_REQUIREMENT = "UserRequirement";
/** The cause of anything else that a person writes. */
export const HUMAN_MESSAGE = "HumanMessage";
/** The cause of the answer to `review=`, which belongs to no role. */
export const HUMAN_REVIEW = "HumanReview";

export const BUILT_IN_CAUSES: readonly string[] = [USER_REQUIREMENT, HUMAN_MESSAGE, HUMAN_REVIEW];

export type Verdict = "approved" | "rejected";

export interface Person {
  id: string;
  name: string;
}

/** A file that is being handed over, bytes and all. */
export interface FileContent {
  name: string;
  bytes: Uint8Array;
  mediaType?: string;
}

/** A file that the thread has stored. */
export interface StoredFile {
  name: string;
  key: string;
  size: number;
  mediaType?: string;
  /** Set for a text attachment, which roles read as part of its message. */
  text?: string;
  /** Where the whole text of a PDF, Word or Excel file is stored. */
  textKey?: string;
  /** The copy of an image that models get, when the image itself does not fit them. */
  scaled?: { key: string; mediaType: string };
  /** Why a document or an image could not be read. */
  unread?: string;
}

export interface Message {
  id: string;
  /** Its position in the thread's log. */
  seq: number;
  from: string;
  /** An action's name, or one of the built-in causes. */
  causeBy: string;
  text: string;
  /** The roles that observe it and are woken by it. Left out, every role observes it. */
  to?: string[];
  /** Set, if only to an empty string, when the text is code. It is then shown in a code block. */
  language?: string | undefined;
  data?: Json;
  files?: StoredFile[];
  verdict?: Verdict;
  /** What was asked for but not done or not checked. Each is a `text`, so that the store can erase it. */
  undone?: { text: string }[];
  /** Set when a person wrote it, in their own name or from a role's seat. */
  person?: Person;
  /** `person` is another app, whose post is only quoted material. */
  isFromApp?: boolean;
  /** The position of this message's earlier version, which was only context until an edit made it a task. */
  replaces?: number;
  /** When the person wrote it and last edited it, by the platform's clock. */
  writtenAt?: number | undefined;
  editedAt?: number | undefined;
  /** The role that the person called on, which speaks next. */
  calls?: string;
  /** The others, when they named several. */
  alsoCalls?: string[];
  /** It is a question at a review. These roles answer it, and change nothing. */
  answeredBy?: string[];
  /** Observed, but wakes nobody. */
  quiet?: boolean;
  /** Observed, but not posted for the people. */
  unposted?: boolean;
  /** It repeats other messages, and is erased with any of these ids. */
  copies?: string[];
  /** The turn that published it. */
  turn?: number;
  /** It declares this sub-task. */
  subtask?: { role: string; text: string };
  /** It is the result of the sub-task that was declared at this position. */
  resultOf?: number;
}

export function rolesCalled({
  calls,
  alsoCalls = [],
}: Pick<Message, "calls" | "alsoCalls">): string[] {
  return calls === undefined ? [] : [calls, ...alsoCalls];
}

export function isObservedBy(message: Message, role: string): boolean {
  return !message.to || message.from === role || message.to.includes(role);
}

/** Whether `cause`, such as `Review` or `Review.rejected`, describes the message. */
export function hasCause(message: Message, cause: string): boolean {
  return (
    cause === message.causeBy ||
    (message.verdict !== undefined && cause === `${message.causeBy}.${message.verdict}`)
  );
}

/** The messages that a role has observed, oldest first. */
export class Memory {
  readonly #read: () => Message[];

  constructor(read: () => Message[]) {
    this.#read = read;
  }

  all(): Message[] {
    return this.#read();
  }

  last(count = 1): Message[] {
    return count > 0 ? this.all().slice(-count) : [];
  }

  byCause(...causes: (string | { name: string })[]): Message[] {
    const names = causes.map((cause) => (typeof cause === "string" ? cause : cause.name));
    return this.all().filter((message) => names.some((name) => hasCause(message, name)));
  }
}

export function needsAttention(message: Message): boolean {
  return message.person !== undefined && !message.quiet && message.verdict !== "approved";
}
