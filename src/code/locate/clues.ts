import { countTerms, phrasesIn, type Query } from "./terms.ts";

export interface Frame {
  path: string;
  line: number;
}

/** The words, names, paths and stack frames in a report. */
export interface Clues {
  /** Every word, the title's too. */
  words: Query;
  title: Query;
  /** The words that are written as code. */
  names: Set<string>;
  /** Innermost first. */
  frames: Frame[];
  /** Paths and dotted names outside the frames. */
  mentions: string[];
  /** Runs of words, which find quoted messages and pasted code. */
  phrases: Set<number>;
}

export const PHRASE_WORDS = 4;
const TITLE_WEIGHT = 2;
const MAX_TITLE = 300;
const MAX_LINE = 2000;
const MAX_TEXT = 100_000;

const STOP_WORDS = countTerms(
  "a about after also am an and any are as at be because been before being but by can could did " +
    "do does doesn don for from had has have here how however if in into is isn it its just like " +
    "me might my no not now of on or our please seems should so some such than thanks that the " +
    "their them then there these they think this those to too us ve very was we were what when " +
    "where which while who why will with would you your",
);

const PYTHON_FRAME = /File "([^"]+)", line (\d+)/;
/** As IPython prints one. */
const NOTEBOOK_FRAME = /^(?:File )?(\S+\.py)(?::(\d+),)? in \S/;
const JAVA_FRAME = /\bat (?:[\w.@]+\/+)?((?:\w+\.)*)[\w$]+\.[\w$<>]+\((\w+\.\w+):(\d+)\)/;
/** Node, Go, Rust and pytest. */
const PLAIN_FRAME = /(?:^\s*|\bat |\(|@|--> )(?:file:\/\/)?((?:\w:)?[\w./\\@~+-]+\.[a-z]+):(\d+)/;
const MENTION = /(?<![\w-])[\w-]+(?:(?:[./\\]|::)[\w-]+)+/g;
const IDENTIFIER = /[A-Za-z_]\w*/g;

export function cluesOf(report: string): Clues {
  const lines = withoutComments(report.slice(0, MAX_TEXT))
    .trim()
    .split(/\r?\n/)
    .map((line) => line.slice(0, MAX_LINE));
  const text = lines.join("\n");
  const heading = (lines[0] ?? "").slice(0, MAX_TITLE);
  const title = queryOf(heading);
  const words = queryOf(text);
  for (const term of title.keys()) words.set(term, (words.get(term) ?? 0) + TITLE_WEIGHT);
  const phrases = new Set(lines.flatMap((line) => phrasesIn(line, PHRASE_WORDS)));
  const { frames, rest } = splitFrames(lines);
  return {
    words,
    title,
    names: new Set(codeNames(rest.join("\n"))),
    frames,
    mentions: [...new Set(rest.join("\n").match(MENTION))],
    phrases,
  };
}

/** HTML comments hold an issue template's instructions, which the reporter did not write. */
function withoutComments(text: string): string {
  return text.replace(/<!--[\s\S]{0,2000}?-->/g, "").trim() || text;
}

function queryOf(text: string): Query {
  const query: Query = new Map();
  for (const [term, count] of countTerms(text)) {
    if (!STOP_WORDS.has(term)) query.set(term, 1 + Math.log(count));
  }
  return query;
}

/** The words that look like code: `a_b`, `aB`, `f(`, `.f`, or a word after a backtick. */
function codeNames(text: string): string[] {
  return [...text.matchAll(IDENTIFIER)]
    .filter(({ 0: word, index }) => {
      const isShaped = /_|.[A-Z]/.test(word) && /[a-z]|_/.test(word);
      const isPlaced = /[.`]/.test(text[index - 1] ?? "") || text[index + word.length] === "(";
      return word.length > 2 && (isShaped || isPlaced);
    })
    .map(([word]) => word);
}

function splitFrames(lines: string[]): { frames: Frame[]; rest: string[] } {
  const frames: Frame[] = [];
  const rest: string[] = [];
  for (const line of lines) {
    const frame = frameOf(line);
    if (!frame) rest.push(line);
    // Python alone prints the innermost frame last.
    else if (frame.path.endsWith(".py")) frames.unshift(frame);
    else frames.push(frame);
  }
  return { frames, rest };
}

function frameOf(text: string): Frame | undefined {
  const java = JAVA_FRAME.exec(text);
  if (java) return { path: `${java[1]?.replaceAll(".", "/")}${java[2]}`, line: Number(java[3]) };
  const [, path, line] =
    PYTHON_FRAME.exec(text) ?? NOTEBOOK_FRAME.exec(text) ?? PLAIN_FRAME.exec(text) ?? [];
  return path === undefined ? undefined : { path, line: Number(line ?? 0) };
}
