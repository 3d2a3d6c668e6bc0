import { type HintPlace, howTo } from "../../delivery/render/how-to.ts";
/** Reads a message that is nearly a command: polite, mistyped, in other words, or with no mention. */

import type { IncomingMessage } from "../../ports/chat.ts";
import type { InboxItem } from "../../ports/store.ts";
import type { Run } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { isTypoOf } from "../../team/text/typos.ts";
import { isForBot, withoutBot } from "../parsing/mentions.ts";
import type { Difference, Given } from "./command.ts";
import { isHalt, parseCommand, textOf } from "./parse.ts";
import { TYPED_COMMANDS } from "./registry.ts";

const LONGEST_NEAR_MISS = 120;

const EITHER_END =
  "please|pls|plz|ok|okay|now|right now|just|team|everyone|everybody|all|guys|folks|troupe|bot";
const OPENING = new RegExp(
  `^(?:(?:${EITHER_END}|kindly|hey|hi|oh|no|yes|so|and|then|actually|sorry|alright|thanks|whoa|` +
    "(?:can|could|would|will) (?:you|we)|you can|let['’]?s|(?:i want|i need|i['’]d like) you to)[\\s,.!:]+)+",
  "i",
);
const ENDING = new RegExp(
  `(?: (?:${EITHER_END}|thanks|thank you|thx|already|immediately|asap|here|there|for me|` +
    "for (?:now|today|a (?:moment|minute|second|sec|bit|while))|a (?:moment|minute|second|sec)|(?:the|this) run))+$",
  "i",
);

/** "Wait" and "cancel" are everyday words. These ask for the work to stop. */
const HALT_WORD = /sto+p|halt|abort|pause/i;

interface NearMiss {
  command: Given;
  by: Difference;
}

type Reading =
  | { kind: "command"; command: Given }
  /** The message does nothing else. */
  | { kind: "hint"; text: string }
  /** The message is passed on as usual. */
  | { kind: "note"; text: string; once?: string };

/** The command that the whole of a text comes near to, whatever the state of the run. */
export function findNearMiss(text: string, mentions: Person[] = []): NearMiss | undefined {
  if (text.length > LONGEST_NEAR_MISS || /^\s*>|```|~~~/m.test(text)) return undefined;
  const opened = text.replace(/^[\s*_]+/, "").replace(OPENING, "");
  const core = coreOf(text);
  const named = parseCommand(opened, mentions) ?? parseCommand(core, mentions);
  if (named) return { command: named, by: "filler" };
  for (const command of TYPED_COMMANDS) {
    const match = command.near?.phrases?.exec(core);
    if (!match) continue;
    const argument = command.near?.argumentOf?.(match) ?? "";
    return { command: { ...command, argument, mentions }, by: "phrase" };
  }
  const [, word = "", rest = ""] = /^(\w*)(.*)$/.exec(core) ?? [];
  const meant = TYPED_COMMANDS.find(({ name }) => isTypoOf(word.toLowerCase(), name));
  const mistyped = meant && parseCommand(`${meant.name}${rest}`, mentions);
  return mistyped && { command: mistyped, by: "typo" };
}

/** The words alone, without politeness, punctuation, emoji or repetition. */
function coreOf(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/:[\w+-]+:|\p{Cf}/gu, "")
    .replace(/<@[^<>\s]+>|\d*[.,]?\d+|\b[-_](?=\w)|([^\p{L}\p{N}$€£+=@])/gu, (kept, mark) =>
      mark === undefined ? kept : /['’]/.test(mark) ? "" : " ",
    )
    .replace(/ +/g, " ")
    .trim()
    .replace(OPENING, "")
    .replace(ENDING, "")
    .replace(/^(\w+)(?: \1)+$/i, "$1");
}

/** What to do about a message that is no command. `afterRole` follows the role that it names. */
export function readNearMiss(
  place: HintPlace,
  incoming: IncomingMessage,
  run: Run | undefined,
  afterRole: string | undefined,
): Reading | undefined {
  const text = afterRole ?? withoutBot(incoming.text);
  const near = incoming.files.length === 0 ? findNearMiss(text, incoming.mentions) : undefined;
  const isAddressed = afterRole !== undefined || isForBot(incoming);
  if (!near) return haltInside(place, text, run, isAddressed);
  const { command, by } = near;
  const isAnswerDue = [...(run?.questions.values() ?? [])].some(({ kind }) => kind === "answer");
  // "Cancel" and "shop" are good answers to a role's question.
  if (isAnswerDue && by !== "filler") return haltInside(place, text, run, true);
  if (command.near?.when?.(run, { by, text }) === false) return undefined;
  if (afterRole !== undefined) {
    const isIdle = run?.status !== "running" && !isAnswerDue;
    // As a message it would resume the run, request changes or start a follow-up.
    if (isIdle && isPlainHalt(near, text)) return hintAbout(place, command);
    return haltInside(place, text, run, isAddressed);
  }
  if (!isForBot(incoming)) return unaddressed(near, isPlainHalt(near, text), run, isAnswerDue);

  const isQuoted = /["“”„«‘]|(?<!\w)'/.test(text);
  const isMeant = by === "filler" || (by === "phrase" && run !== undefined);
  if (isMeant && !isQuoted && command.near?.isHarmless?.(command.argument, run))
    return { kind: "command", command };
  return hintAbout(place, command);
}

function hintAbout(place: HintPlace, command: Given): Reading {
  const advice = "If you meant it for the team, say it in a full sentence.";
  return { kind: "hint", text: `${didYouMean(command, place)} I have done nothing yet. ${advice}` };
}

/** People talk to each other too, so this is never obeyed. */
function unaddressed(
  { command, by }: NearMiss,
  isUrgent: boolean,
  run: Run | undefined,
  isAnswerDue: boolean,
): Reading | undefined {
  if (command.about !== "run" || by === "typo" || (isAnswerDue && !command.halts)) return undefined;
  if (by === "phrase" && run?.status === "finished") return undefined;
  const text = `${didYouMean(command)} Without a mention it is no command.`;
  // After the run, the starter's next word would be taken for a request.
  if (run?.status === "finished") return { kind: "hint", text };
  const once = by === "phrase" && !isUrgent ? `near-${command.name}` : undefined;
  return { kind: "note", text, once };
}

/** "Stop, that is the wrong file" is for the team to read, but its writer must know that it goes on. */
function haltInside(
  place: HintPlace,
  text: string,
  run: Run | undefined,
  setsTeamGoing: boolean,
): Reading | undefined {
  if (!run || (run.status !== "running" && !setsTeamGoing) || text.includes("```"))
    return undefined;
  const clauses = text.split(/[,.!;:—–](?: |$)|\n| - /).filter((clause) => clause.trim());
  for (const clause of [...clauses.slice(0, 2), ...clauses.slice(-1)]) {
    const near = findNearMiss(clause);
    if (near && isPlainHalt(near, clause))
      return {
        kind: "note",
        text: `The team reads that, and works on. ${didYouMean(near.command, place)}`,
      };
  }
  return undefined;
}

function isPlainHalt({ command, by }: NearMiss, text: string): boolean {
  return isHalt(command) && (by === "filler" || (by === "phrase" && HALT_WORD.test(text)));
}

export function didYouMean(command: Given, place: HintPlace = {}): string {
  const { name, usage = [name], argument, description } = command;
  const form = /^[\w$€£+.,= -]{1,40}$/.test(argument) ? textOf(command) : usage[0];
  return `To ${description.replace(/^./, (first) => first.toLowerCase())}, ${howTo(place, `\`${form}\``)}.`;
}

/** The name of the `stop` or `finish` that an inbox item gives. */
export function haltIn(item: InboxItem): string | undefined {
  const isAddressed = item.kind === "message" && isForBot(item);
  if (!isAddressed && item.kind !== "order") return undefined;
  const text = withoutBot(item.text);
  const near = findNearMiss(text);
  const isObeyed = near?.by === "filler" && near.command.near?.isHarmless?.("", undefined);
  const command = parseCommand(text) ?? (isObeyed ? near.command : undefined);
  return isHalt(command) ? command?.name : undefined;
}
