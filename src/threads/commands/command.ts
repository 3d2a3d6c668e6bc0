import type { Button, CommandInfo } from "../../ports/chat.ts";
import type { Logged } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import type { Asker } from "../access/lookups.ts";
import { maySetDefaults } from "../access/policy.ts";
import type { Host } from "../host.ts";
import { Refusal } from "../refusal.ts";
import type { Decide, ThreadContext } from "../runs/context.ts";

interface Common extends CommandInfo {
  /** The forms that `help` shows. Left out, its name. */
  usage?: string[];
  /**
   * Gives the argument in the words after the name, or undefined if they make the text a task.
   * Left out, the command takes no words.
   */
  parse?(rest: string): string | undefined;
  /** In place of `parse`, for an argument that is kept as typed. It is given the whole text. */
  parseVerbatim?(text: string, mentions: Person[]): string | undefined;
  near?: Near;
  /** It makes no sense in a terminal, which neither lists nor takes it. */
  needsChannel?: boolean;
  /** Gives the refusal for someone who may not change the channel's settings, if this use would. */
  adminOnly?(argument: string): string | undefined;
}

/** What becomes of a message that is nearly the command. With none of this, it gets a hint. */
interface Near {
  /** Other ways to say it, matched against the words alone: no politeness, punctuation or apostrophes. */
  phrases?: RegExp;
  argumentOf?(match: RegExpExecArray): string;
  /** False where the words are more likely meant for the team. */
  when?(run: Run | undefined, near: { by: Difference; text: string }): boolean;
  /** Whether it is carried out. Never where a wrong guess would raise a cap, approve or end something. */
  isHarmless?(argument: string, run: Run | undefined): boolean;
}

/** How a near miss differs from its command: by words around the name, by another phrase, or by a slip. */
export type Difference = "filler" | "phrase" | "typo";

/** For those who may steer the thread's run. From outside the thread, it is sent there. */
export interface RunCommand extends Common {
  about: "run";
  /** Does whatever takes time. Throws a Refusal for a person's mistake. */
  prepare(context: RunContext): Decide | Promise<Decide>;
  /** It ends the team's work, so no rate limit, lookup or download holds it up. */
  halts?: boolean;
  /** It changes the run, so it does nothing if it was written before the run began. */
  steers?: boolean;
  /** Only a button gives it. */
  buttonOnly?: boolean;
  /** Whether its button has been used, or its step is over. Left out, that is when the run ends. */
  isSpent?(press: Press): boolean;
  /** Its button on the closing message still works after a question about the work. */
  outlastsInquiry?: boolean;
  /** Answers a slash command on the spot, in place of `prepare`. */
  describe?(run: Run): string;
  /** The refusal outside a thread. Left out, the command finds the channel's open run. */
  needsThread?: string;
}

/** For anyone who is admitted, in a thread or outside. */
export interface ChannelCommand extends Common {
  about: "channel";
  answer(context: ChannelContext): Answer | Promise<Answer>;
}

export type Command = RunCommand | ChannelCommand;

/** A command as someone gave it. */
export type Given<C extends Command = Command> = C & { argument: string; mentions: Person[] };

export interface RunContext extends ThreadContext {
  run: Run;
  asker: Asker;
  argument: string;
  mentions: Person[];
  /** Set when a button gave it: the log's position that the button was made for. */
  scope: number | undefined;
}

export interface ChannelContext {
  host: Host;
  asker: Asker;
  argument: string;
  mentions: Person[];
  /** That of its message, or the private thread that a slash command was given in. */
  thread: string | undefined;
  commands: Command[];
}

export interface Answer {
  /** Empty when the command has made its own post. */
  text: string;
  /** Puts it in a thread of this title, where it would otherwise stand in the channel. */
  title?: string;
  buttons?: Button[];
  /** The messages whose words it repeats. */
  quotes?: string[];
}

/** What has happened since a pressed button was made. */
export interface Press {
  run: Run;
  scope: number;
  /** The event that the button was made for, and those after it. */
  step: Logged | undefined;
  later: Logged[];
  /** Whether an event of one of these types is among `later`. */
  came(...types: Logged["type"][]): boolean;
  isOver: boolean;
  isOnClosing: boolean;
}

export async function checkPermission(command: Given, { check }: Asker): Promise<void> {
  const refusal = command.adminOnly?.(command.argument);
  if (refusal && !(await check(maySetDefaults))) throw new Refusal(refusal);
}
