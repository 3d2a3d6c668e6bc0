/** Finds options that are not written as `name=value` at the start of a task. */
import { respell } from "../../config/spelling.ts";
import { isTypoOf } from "../../team/text/typos.ts";
import type { Options } from "./options.ts";

type Name = keyof Options;

/** What tells an option from words that only look like one. */
export interface Choices {
  teams: string[];
  repos: string[];
  /** The cap that holds if no option changes it. */
  capUsd: number;
}

export interface NearOptions {
  /** Those that were plainly meant. They are cut from `task`. */
  options: Options;
  /** Those that the person must be asked about. */
  doubts: Options;
  task: string;
}

interface Found {
  name: Name;
  value: string;
  start: number;
  end: number;
  /** Spelt right, and with a sign or a currency that no sentence would have. */
  isPlain: boolean;
  hasEquals: boolean;
  /** Its value is one that the option takes. */
  isValid: boolean;
  isInCode: boolean;
  isQuoted: boolean;
  lowersCap: boolean;
}

const NAMES: Name[] = ["team", "repo", "budget", "review", "candidates"];
const ALIASES: Record<string, Name> = { reviewer: "review", repository: "repo", cap: "budget" };
/** With no `=`, a larger budget is that of a trip or a project. */
const LARGEST_LIKELY_USD = 10;

const KEY = `(?:(${[...Object.keys(ALIASES), ...NAMES].join("|")})|([a-z]{3,12})(?= ?=))`;
const SIGN = "[*_`]{0,2}( ?[=＝:：] ?| )[*_`]{0,2} ?";
const PEOPLE = "<@[^<>\\s]+>(?:[ ,]{1,2}<@[^<>\\s]+>){0,9}";
const WORD =
  "(?:[$€£] ?)?(?:\\d+,(?=\\d))?[^\\s*`\"“”'‘’()[\\]]{1,60}?(?: ?(?:usd|dollars?|cents?)\\b)?";
const OPTION = new RegExp(
  `(?<![^\\s,;])([*_\`(["“'‘]{0,3})(--|[—–])?${KEY}${SIGN}["“'‘]?(${PEOPLE}|${WORD})` +
    "[*_`)\\]\"”'’]{0,3}(?:[,;]|[:.!?…]?(?!\\S))",
  "giu",
);
const AMOUNT = /^([$€£] ?)?(\d*[.,]?\d+) ?(usd|dollars?|[$€£]|(cents?|c|¢))?$/i;
const SUM = "(\\$\\d*\\.?\\d+|\\d+ cents)";
const CAP_IN_WORDS = new RegExp(
  `\\b(?:(?:budget|cap)(?: it)? (?:of|is|at|to)|max(?:imum)?[:=]?|spend(?:ing)?(?: [a-z]+){0,3}) ?${SUM}|` +
    `(?<!\\S)${SUM} (?:budget|cap|max)\\b`,
  "i",
);

const CODE_BLOCK = /(```|~~~)[\s\S]*?(?:\1|$)/g;
const QUOTED_OR_INDENTED = /^(?: {0,3}>| {2}|\t).*/gm;
const CALL_OR_OBJECT = /\w\([^()\n]*\)|\{[^{}]*\}/g;
const SPAN = /`[^`\n]*`|(?<![=＝:：] ?|\S)(?:"[^"\n]*"|“[^“”\n]*”|'[^'\n]*'|‘[^‘’\n]*’)/g;
const ONLY_OPTIONS = /^.\w+ ?[=:] ?[^\s=]+(?: \w+ ?[=:] ?[^\s=]+){0,4}$/;
const LINE_OF_CODE = /^([\w.-]{1,60}) ?=|^([a-z_]{1,60}): \S+$|^[\w.]{1,60}\(|^\[[\w.-]+\]$|[;{}]$/;

const GAP = /^(?:[\s,;:—–-]|\b(?:please|and|thanks|thank you)\b|[.!])*$/i;
const USES = /\b(?:use|using|with) $/i;
const JOINT = /(?:[,;—–]|\s-|\b(?:using|with|and)) ?$/i;
/** After these words, or ahead of these, an option is what the sentence is about. */
const LEADS_IN =
  /(?:\b(?:an?|the|of|to|for|from|in|on|at|about|like|than|as|if|when|where|why|that|is|was|does|has|have|holds?|says?|said|wrote|reads?|contains?|sets?|pass(?:es)?|prints?|pars(?:e|es|ing)|explain|handle|make|fix|support|document|remove|accepts?|returns?|line|string|option|flag|setting)|:) *$/i;
const LEADS_ON =
  /^ (?:is|isn['’]t|was|does|doesn['’]t|means|fails|crashes|breaks|gives|should|in)\b/i;

export function findNearOptions(text: string, choices: Choices): NearOptions {
  const prose = withoutCodeAndQuotes(text);
  const found = [...prose.matchAll(OPTION)].flatMap((match) => readOption(match, choices) ?? []);
  const wordsBefore = ({ start }: Found): string => prose.slice(Math.max(0, start - 20), start);
  const isSubject = (option: Found): boolean =>
    LEADS_IN.test(wordsBefore(option)) || LEADS_ON.test(prose.slice(option.end, option.end + 20));
  const isMeantInSentence = (option: Found): boolean => {
    const { isInCode, isQuoted, lowersCap, hasEquals, isValid } = option;
    if (!isValid) return false;
    if (!isInCode && !isQuoted) return lowersCap || (hasEquals && !isSubject(option));
    return !isSubject(option) && (lowersCap || USES.test(wordsBefore(option)));
  };

  const atEdge = new Set<Found>();
  let [start, end] = [0, text.length];
  for (const option of found) {
    if (!GAP.test(prose.slice(start, option.start)) || isSubject(option)) break;
    atEdge.add(option);
    start = option.end;
  }
  for (const option of found.toReversed()) {
    if (atEdge.has(option) || !GAP.test(prose.slice(option.end, end)) || isSubject(option)) break;
    // As in "list the players with team=red".
    if (!option.isValid && USES.test(wordsBefore(option))) break;
    if (!option.isPlain && !option.hasEquals && option.name !== "budget") break;
    atEdge.add(option);
    end = option.start;
  }

  const options: Options = {};
  const doubts: Options = {};
  for (const option of found) {
    const { name, value, isPlain, isQuoted, lowersCap } = option;
    if (atEdge.has(option)) {
      const isSafe = isPlain && !isQuoted && (name !== "budget" || lowersCap);
      (isSafe && !options[name] ? options : doubts)[name] = value;
    } else if (isMeantInSentence(option)) {
      doubts[name] = value;
    }
  }
  const [, before, after] = CAP_IN_WORDS.exec(prose) ?? [];
  const sum = amountOf(before ?? after ?? "");
  if (sum && sum.usd < choices.capUsd) doubts.budget ??= sum.typed;
  const head = end < text.length ? text.slice(start, end).replace(JOINT, "") : text.slice(start);
  return { options, doubts, task: head.trim() };
}

/** The text at the same length, with code and other people's words blanked out. */
function withoutCodeAndQuotes(text: string): string {
  const blank = (part: string): string => part.replace(/[^\n]/g, "#");
  const isCode = (line: string): boolean => {
    const match = LINE_OF_CODE.exec(line.trim());
    return match !== null && !nameOf(match[1] ?? match[2] ?? "");
  };
  return text
    .replace(/[\u00a0\u202f]/g, " ")
    .replace(CODE_BLOCK, blank)
    .replace(QUOTED_OR_INDENTED, blank)
    .replace(SPAN, (span) => (ONLY_OPTIONS.test(span) ? span : blank(span)))
    .split("\n")
    .map((line, index, lines) => {
      // Code is often pasted with no fence. A line that could be an option is known by its neighbours.
      const neighbours = lines.slice(Math.max(0, index - 1), index + 2);
      return /^[\w.-]{1,60} ?[=:]/.test(line) && neighbours.some(isCode) ? blank(line) : line;
    })
    .join("\n")
    .replace(CALL_OR_OBJECT, blank);
}

function nameOf(key: string): Name | undefined {
  const word = key.toLowerCase();
  const alias = Object.hasOwn(ALIASES, word) ? ALIASES[word] : undefined;
  return alias ?? NAMES.find((name) => name === word || isTypoOf(word, name));
}

function readOption(match: RegExpExecArray, choices: Choices): Found | undefined {
  const [whole, opening = "", dashes, known, other, sign = "", typed = ""] = match;
  const key = (known ?? other ?? "").toLowerCase();
  const name = nameOf(key);
  if (!name) return undefined;
  const hasEquals = /[=＝]/.test(sign);
  const hasSign = sign !== " " || dashes !== undefined;
  const amount = name === "budget" ? amountOf(typed) : undefined;
  const takesValue = (): boolean => {
    switch (name) {
      case "budget":
        return amount !== undefined && (hasEquals || amount.usd <= LARGEST_LIKELY_USD);
      case "team":
      case "repo": {
        const names =
          name === "team" ? choices.teams : [...choices.repos, ...(hasEquals ? ["none"] : [])];
        return respell(typed, names) !== undefined;
      }
      case "review":
        return hasSign && (typed.startsWith("<@") || (hasEquals && /^@?me$/i.test(typed)));
      case "candidates":
        return hasSign && /^\d$/.test(typed);
    }
  };
  const isValid = takesValue();
  if (!isValid && !(hasEquals && key === name)) return undefined;
  const isMoney = amount?.isMoney === true;
  return {
    name,
    value: amount?.typed ?? typed,
    start: match.index,
    end: match.index + whole.length,
    isPlain: key === name && (hasSign || isMoney),
    hasEquals,
    isValid,
    isInCode: whole.includes("`"),
    isQuoted: /["“'‘]/.test(opening),
    lowersCap: amount !== undefined && (hasSign || isMoney) && amount.usd <= choices.capUsd,
  };
}

/** `typed` keeps a foreign currency and a decimal comma, so that they are refused and not guessed. */
function amountOf(text: string): { usd: number; typed: string; isMoney: boolean } | undefined {
  const [, sign, digits, unit, cents] = AMOUNT.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const usd = Number(digits.replace(",", ".")) / (cents ? 100 : 1);
  const typed = cents ? String(usd) : text.replace(/usd|dollars?|[$ ]/gi, "");
  return { usd, typed, isMoney: Boolean(sign || unit) || !Number.isInteger(usd) };
}
