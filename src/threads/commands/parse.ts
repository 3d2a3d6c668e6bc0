import { BOT_MENTION } from "../../ports/chat.ts";
import type { QueuedCommand } from "../../ports/store.ts";
import type { Person } from "../../team/message.ts";
import type { Command, Given } from "./command.ts";
import { COMMANDS, TYPED_COMMANDS } from "./registry.ts";

const LONGEST_COMMAND = 300;

/** Undoes what chat clients and keyboards do to a word: case, quotes, emphasis, a full stop. */
function bare(text: string): string {
  return text
    .normalize("NFKC")
    .replaceAll(BOT_MENTION, " ")
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .replace(/ ?= ?/g, "=")
    .replace(/=["“”„'‘’]([^"“”'‘’ ]*)["“”'‘’]/g, "=$1")
    .replace(/^[\s"'`*_“”„‘’«»/,:–—-]+/, "")
    .replace(/(?<![\s"'`*_“”‘’«».。,;!?])[\s"'`*_“”‘’«».。,;!?]+$/, "")
    .replace(/^troupe (?=\S)/i, (name) => (text.includes("/") ? "" : name))
    .replace(/^(\w+):/, "$1 ")
    .replace(/ +/g, " ")
    .trim();
}

/** A text is a command only when the whole of it is one. */
export function parseCommand(
  text: string,
  mentions: Person[] = [],
  among: Command[] = TYPED_COMMANDS,
): Given | undefined {
  for (const command of among) {
    const argument = command.parseVerbatim?.(text, mentions);
    if (argument !== undefined) return { ...command, argument, mentions };
  }
  if (text.length > LONGEST_COMMAND) return undefined;
  const [word = "", ...words] = bare(text).split(" ");
  const command = among.find(({ name }) => name === word.toLowerCase());
  const rest = words.join(" ");
  const argument = command?.parse ? command.parse(rest) : rest ? undefined : "";
  return command && argument !== undefined ? { ...command, argument, mentions } : undefined;
}

/** The text of a button, or of a slash command that was sent on to a thread. */
export function parseQueuedCommand({ text, mentions }: QueuedCommand): Given | undefined {
  return parseCommand(text, mentions, COMMANDS);
}

/** The text that gives the command again. */
export function textOf({ name, lead = name, argument }: Given): string {
  return `${lead} ${argument}`.trim();
}

export function isHalt(command: Command | undefined): boolean {
  return command?.about === "run" && command.halts === true;
}
