import { type Prompt, withoutLeadingThought } from "./leading-thought.ts";
import { bareName } from "./prices.ts";

/** How a thought begins, and how it ends. */
const PAIRS: [string, string][] = [
  ...["think", "thinking", "seed:think", "mm:think"].map(element),
  ...["reasoning", "reason", "thought", "thoughts", "reflection", "scratchpad"].map(element),
  ["[think]", "[/think]"],
  ["[thinking]", "[/thinking]"],
  ["[reasoning]", "[/reasoning]"],
  ["◁think▷", "◁/think▷"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|start_thinking|>", "<|end_thinking|>"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
  ["<|channel>thought", "<channel|>"],
];
/** What some models put round the answer that follows a thought. */
const ANSWER_TOKENS = [
  "<|begin_of_solution|>",
  "<|end_of_solution|>",
  "<|start_response|>",
  "<|end_response|>",
];
const TAGS = PAIRS.flat();
const CLOSER_OF = new Map(PAIRS);
const LONGEST_TAG = 32;
const MARK = anyOf(["```", ...TAGS]);
const ANSWER_TOKEN = anyOf(ANSWER_TOKENS);
/** A tag in any brackets that begins a text, and its name. It may have attributes. */
const FIRST_TAG = /^\s*(?:<\|?|\[)([\w:-]{1,40})(?:\]|(?:\s[^<>]{0,200}|\|)?>)(?! tags? )/;
const UNFINISHED_FIRST_TAG = /^\s*(<[^<>\n]{0,240}|\[[\w:-]{0,40})$/;
const THOUGHT_NAME = /think|thought|reasoning|monologue|scratch/i;
const QUOTES = ["`", '"', "'"];

/** Services that never write their reasoning into the text without an opening tag. */
const OPENS_ITS_TAGS = /^(gpt-\d|chatgpt|o\d|claude-|gemini-)/;
/** Open families that do not reason, but for the retrained ones among them. */
const NEVER_REASONS =
  /^((meta-|code|tiny)?llama|gemma|mi[sx]tral|ministral|codestral|devstral|qwen-?2|qwen3-coder|phi-?[34]|smollm2)/;
const RETRAINED = /think|reason|distill|nemotron|r1/;
/** Models whose chat template writes the opening tag for them. */
const STARTS_IN_THOUGHT = /deepseek-r1|qwq|thinking/;

interface Split {
  answer: string;
  /** The text began with a thought's opening tag. */
  opened: boolean;
  /** The text began in mid-thought, and a closing tag ended that. */
  unopened: boolean;
  /** A thought that has not been closed, with its tag. */
  unclosed: string;
}

function anyOf(tags: string[]): RegExp {
  return new RegExp(tags.map((tag) => tag.replace(/[|[\]]/g, "\\$&")).join("|"), "gi");
}

function element(name: string): [string, string] {
  return [`<${name}>`, `</${name}>`];
}

/** Models mix up these two. */
function sameTag(a: string, b: string): boolean {
  return a.replace("thinking", "think") === b.replace("thinking", "think");
}

/** A thought may well end on a quotation, so a closing tag needs a quote on both sides. */
function isQuoted(raw: string, index: number, tag: string): boolean {
  const before = raw.charAt(index - 1);
  return QUOTES.includes(before) && (CLOSER_OF.has(tag) || raw[index + tag.length] === before);
}

function followsWords(raw: string, index: number): boolean {
  return /([\p{L}\p{N},:|*-] |\(|\*\*)$/u.test(raw.slice(Math.max(0, index - 3), index));
}

/** The stretch stands inside one line, in a sentence that goes on after it. */
function isInSentence(raw: string, start: number, end: number): boolean {
  return (
    followsWords(raw, start) &&
    /^( [\p{Ll}(|]|[.…,;:)?*])/u.test(raw.slice(end, end + 2)) &&
    !raw.slice(start, end).includes("\n")
  );
}

/** `kept` is the answer up to the tag. */
function isOpenerInAnswer(raw: string, index: number, tag: string, kept: string): boolean {
  const end = index + tag.length;
  const isSubject = /^ ((tags?|blocks?|elements?) |(and|or) [<[])/.test(raw.slice(end, end + 10));
  if (isSubject || isQuoted(raw, index, tag) || isInSentence(raw, index, end)) return true;
  if (tag.includes("think")) return false;
  // Tags such as <reason> are ordinary elements too.
  const isInXml = /[>\n][ \t]*$/.test(kept.slice(-LONGEST_TAG)) && /^[ \t]*<[a-z]/im.test(kept);
  return isInXml || followsWords(raw, index);
}

/** No list has every model's tags, so an unlisted one counts too when it begins the text and is named for thinking. */
function split(raw: string, isComplete: boolean): Split {
  const [opener = "", name = ""] = FIRST_TAG.exec(raw) ?? [];
  let rest = raw;
  if (THOUGHT_NAME.test(name) && !CLOSER_OF.has(opener.trim().toLowerCase())) {
    const closer = new RegExp(`[<[]\\|?/${name}\\s*\\|?[>\\]]\\s*`, "i").exec(raw);
    if (closer) rest = raw.slice(closer.index + closer[0].length);
    else if (!isComplete) rest = "";
  }
  const parts = splitAtListedTags(rest);
  if (rest === raw && !parts.opened) return parts;
  const answer = parts.answer.replace(ANSWER_TOKEN, "").trimStart();
  return { ...parts, answer, opened: true };
}

/** A tag in quotes, in a code block or in the middle of a sentence is something that the answer talks about. */
function splitAtListedTags(raw: string): Split {
  let answer = "";
  let from = 0;
  let closer: string | undefined;
  let fenced = false;
  let opened = false;
  let unopened = false;
  let hasOpener = false;
  for (const { 0: mark, index } of raw.matchAll(MARK)) {
    const tag = mark.toLowerCase();
    const end = index + mark.length;
    if (closer) {
      if (!sameTag(tag, closer) || isQuoted(raw, index, tag)) continue;
      closer = undefined;
      if (isInSentence(raw, from, end)) answer += raw.slice(from, end);
      from = end;
    } else if (mark === "```") {
      fenced = !fenced;
    } else if (CLOSER_OF.has(tag)) {
      const kept = answer + raw.slice(from, index);
      const isText = fenced || isOpenerInAnswer(raw, index, tag, kept);
      hasOpener = true;
      if (isText) continue;
      opened ||= kept.trim() === "";
      answer = kept;
      from = index;
      closer = CLOSER_OF.get(tag);
    } else if (from === 0 && !fenced && !isQuoted(raw, index, tag)) {
      // After an opening tag that was only mentioned, a thought's end has its line to itself.
      if (hasOpener ? !isThoughtEnd(raw, index, tag) : isInSentence(raw, index, end)) continue;
      unopened = true;
      from = end;
    }
  }
  const rest = raw.slice(from);
  answer += closer ? "" : rest;
  return {
    answer: from > 0 ? answer.trimStart() : answer,
    opened,
    unopened,
    unclosed: closer ? rest : "",
  };
}

function isThoughtEnd(raw: string, index: number, tag: string): boolean {
  return tag.includes("think") && raw[index - 1] === "\n";
}

/** Holds back an ending that the next piece may turn into one of the tags. */
export function withoutPartialTag(text: string, tags: string[]): string {
  for (let at = Math.max(0, text.length - LONGEST_TAG); at < text.length; at++) {
    const ending = text.slice(at).toLowerCase();
    if (tags.some((tag) => tag.toLowerCase().startsWith(ending))) return text.slice(0, at);
  }
  return text;
}

/**
 * Takes one model's inline reasoning out of its text. A thought with no opening tag looks like an
 * answer until it ends, and a model may skip it in one reply and not in the next. So an unknown
 * model's text is held back until it has been seen to mark a thought's beginning.
 */
export class ReasoningFilter {
  #startsInThought: boolean | undefined;

  readonly #isVouchedFor: boolean;

  /** For a model that the operator vouches for, one reply with no thought is proof enough. */
  constructor(model: string, isVouchedFor = false) {
    this.#isVouchedFor = isVouchedFor;
    const name = bareName(model);
    if (OPENS_ITS_TAGS.test(name)) this.#startsInThought = false;
    else if (STARTS_IN_THOUGHT.test(name)) this.#startsInThought = true;
    else if (NEVER_REASONS.test(name) && !RETRAINED.test(name)) this.#startsInThought = false;
  }

  /** What may be shown of a reply that is still arriving. */
  soFar(raw: string, prompt: Prompt, reasonedApart: boolean): string {
    if (UNFINISHED_FIRST_TAG.test(raw)) return "";
    const { answer, opened, unopened } = split(raw, false);
    const safe = this.#startsInThought === false || opened || unopened || reasonedApart;
    if (!safe || UNFINISHED_FIRST_TAG.test(answer)) return "";
    return withoutPartialTag(withoutLeadingThought(answer, prompt, false), [
      ...TAGS,
      ...ANSWER_TOKENS,
    ]);
  }

  final(raw: string, prompt: Prompt, reasonedApart: boolean, cutOff: boolean): string {
    const { answer, opened, unopened, unclosed } = split(raw, !cutOff);
    if (unopened) this.#startsInThought = true;
    else if (opened || reasonedApart || (this.#isVouchedFor && raw && !cutOff))
      this.#startsInThought ??= false;
    const untagged = answer === raw && !reasonedApart;
    if (cutOff)
      return this.#startsInThought && untagged ? "" : withoutLeadingThought(answer, prompt, false);
    // In a finished reply, a lone tag in the middle of a sentence was only mentioned.
    const whole = /\S[ \t]*$/.test(answer) ? answer + unclosed : answer;
    return withoutLeadingThought(whole, prompt, true);
  }
}
