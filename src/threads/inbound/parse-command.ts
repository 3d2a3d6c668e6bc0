import { BOT_MENTION } from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { withNames } from "./parse-message.ts";
import { quoted } from "./quoted.ts";

const PLAIN_COMMANDS = [
  "finish",
  "stop",
  "resume",
  "approve",
  "status",
  "log",
  "mute",
  "unmute",
  "teams",
  "memory",
  "help",
] as const;

export type Command =
  | { name: (typeof PLAIN_COMMANDS)[number] }
  /** `amount` is as typed, so that a wrong one can be named. */
  | { name: "budget"; amount: string }
  | { name: "default"; options: Options }
  | { name: "remember"; text: string }
  | { name: "forget"; number: string }
  | { name: "save" | "drop"; team: string };

/** As typed. */
export type Options = Partial<Record<"team" | "repo" | "budget" | "review" | "candidates", string>>;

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
    .replace(/^(budget|default|forget):/i, "$1 ")
    .replace(/ +/g, " ");
}

const LONGEST_COMMAND = 300;

/** A text is a command only when the whole of it is one. In an instruction, `mentions` become names. */
export function parseCommand(text: string, mentions: Person[] = []): Command | undefined {
  const instruction = instructionIn(text);
  if (instruction !== undefined) {
    return { name: "remember", text: withNames(instruction, { mentions }) };
  }
  if (text.length > LONGEST_COMMAND) return undefined;
  const [word = "", ...rest] = bare(text).split(" ");
  const name = word.toLowerCase();
  const argument = rest.join(" ");
  const plain = PLAIN_COMMANDS.find((command) => command === name);
  if (plain) return argument ? undefined : { name: plain };
  if (name === "budget" && /^[-+$€£\d.,\s]*(usd|dollars?)?$/i.test(argument)) {
    return { name, amount: argument };
  }
  if (name === "remember" && !argument) return { name, text: "" };
  if (name === "forget") return parseForget(argument);
  if (name === "save") return parseSave(argument);
  if (name !== "default") return undefined;
  const { options, task } = parseOptions(argument);
  return task ? undefined : { name, options };
}

const REMEMBER = /^[\s\p{Cf}]*(?:\/troupe\s+)?([*_`]{0,3})remember([*_`]{0,3})\s?[:：]/iu;

/** As typed. The colon makes the command, since `remember to add tests` is a task. */
function instructionIn(text: string): string | undefined {
  const [lead, opened = "", closed] = REMEMBER.exec(text) ?? [];
  if (lead === undefined) return undefined;
  const rest = text.slice(lead.length).trim();
  if (!opened || closed) return rest;
  // The emphasis ends after the colon, or after the whole command.
  if (rest.startsWith(opened)) return rest.slice(opened.length).trim();
  return rest.endsWith(opened) ? rest.slice(0, -opened.length).trim() : rest;
}

/** `forget the cache` is for the team to read. A wrong number is kept, so that it can be named. */
function parseForget(argument: string): Command | undefined {
  const team = /^team[ =]["'`*_“”„‘’«]*(\S+)$/i.exec(argument)?.[1];
  if (team) return { name: "drop", team };
  const number = argument.replace(/^(?:(?:instruction|number|no\.?) ?)?#? ?(?=[-\d])/i, "");
  return /^[-#\d.,\s]*$/.test(number) ? { name: "forget", number } : undefined;
}

/** `save as a CSV file` is a task. */
function parseSave(argument: string): Command | undefined {
  const match = /^as(?::? ["'`*_“”„‘’«]*(\S+))?$/i.exec(argument);
  return match ? { name: "save", team: match[1] ?? "" } : undefined;
}

const OPTION =
  /^\s*(?:(review)\s*=\s*((?:<@[^<>\s]+>[\s,]*)+)|(team|repo|budget|review|candidates)=(?:["“”„'‘]([^"“”'’\n]*)["“”'’]|(\S*)))/i;

/** Splits the options that lead a task from the task. */
export function parseOptions(text: string): { options: Options; task: string } {
  const options: Options = {};
  let task = text;
  for (let match = OPTION.exec(task); match; match = OPTION.exec(task)) {
    const key = (match[1] ?? match[3] ?? "").toLowerCase() as keyof Options;
    const value = (match[2] ?? match[4] ?? match[5] ?? "").trim().replace(/[,;:]$/, "");
    options[key] = key === "review" && options.review ? `${options.review} ${value}` : value;
    task = task.slice(match[0].length);
  }
  return { options, task: task.trim() };
}

/** A person's mistake. Its message goes back to them. */
export class Refusal extends Error {}

const LARGEST_CAP = 1_000_000;

export function parseDollars(amount: string): number {
  const digits = amount
    .normalize("NFKC")
    .replace(/usd|dollars?|\$/gi, "")
    .trim();
  const usd = /^(\d+(\.\d*)?|\.\d+)$/.test(digits) ? Number(digits) : 0;
  if (usd > 0 && usd <= LARGEST_CAP) return usd;
  throw new Refusal(
    `${quoted(amount)} is not a budget. Give dollars above zero, with a point for cents: \`2\` or \`2.50\`.`,
  );
}

const MOST_CANDIDATES = 8;

export function parseCandidates(count: string): number {
  if (/^\d+$/.test(count) && Number(count) >= 1 && Number(count) <= MOST_CANDIDATES) {
    return Number(count);
  }
  throw new Refusal(
    `${quoted(count)} is not a number of candidates. Give 1 to ${MOST_CANDIDATES}, as in \`candidates=3\`.`,
  );
}
