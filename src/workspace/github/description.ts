/**
 * A pull request's title and description, which people edit too. Digests of all that Troupe has
 * written there tell its words from theirs.
 */
import { paragraphs } from "../../team/text/text.ts";
import { digest } from "../files/disk.ts";

export interface Texts {
  title: string;
  /** What changed and why. */
  summary: string;
  evidence: string;
}

export interface Page {
  title: string;
  body: string;
}

type Marks = [begins: string, ends: string];

/** GitHub shows none of them. */
const SUMMARY: Marks = ["<!-- troupe:summary -->", "<!-- /troupe:summary -->"];
const EVIDENCE: Marks = ["<!-- troupe -->", "<!-- /troupe -->"];
const MAX_BODY_LENGTH = 65_000;
const MAX_SUMMARY_LENGTH = 30_000;

/** `written` is empty for a pull request of Troupe 0.1.0, whose marked part is all ours. */
export function revise(page: Page | undefined, texts: Texts, written: string[]): Page {
  const known = new Set(written);
  const isOurs = (text: string): boolean => known.has(digestOf(text));
  const summary = marked(SUMMARY, texts.summary, MAX_SUMMARY_LENGTH);
  let body = page?.body ?? summary;

  const oldSummary = split(body, SUMMARY);
  if (oldSummary && isOurs(oldSummary.inside)) body = oldSummary.above + summary + oldSummary.below;
  const { above, inside, below } = split(body, EVIDENCE) ?? {
    above: body && `${body}\n\n`,
    inside: "",
    below: "",
  };
  const lead = known.size === 0 && !oldSummary ? `${above}${summary}\n\n` : above;
  // The evidence must be current, so what people wrote among it moves below it.
  const theirs = known.size === 0 ? [] : linesOf(inside).filter((line) => !isOurs(line));
  const rest = theirs.length > 0 ? `\n\n${paragraphs(theirs.join("\n"), below.trim())}` : below;
  const evidence = marked(EVIDENCE, texts.evidence, MAX_BODY_LENGTH - lead.length - rest.length);
  return {
    title: !page || isOurs(page.title) ? texts.title : page.title,
    body: lead + evidence + rest,
  };
}

/** Of what `revise` has put on the page from these texts. */
export function digestsOf({ body }: Page, texts: Texts): string[] {
  const summary = split(marked(SUMMARY, texts.summary, MAX_SUMMARY_LENGTH), SUMMARY)?.inside ?? "";
  return [texts.title, summary, ...linesOf(split(body, EVIDENCE)?.inside ?? "")].map(digestOf);
}

/** GitHub's editor changes the line ends. */
function digestOf(text: string): string {
  return digest(linesOf(text));
}

function linesOf(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trimEnd() || []);
}

function marked([begins, ends]: Marks, text: string, room: number): string {
  return `${begins}\n${text.slice(0, Math.max(0, room)).toWellFormed()}\n${ends}`;
}

function split(
  body: string,
  [begins, ends]: Marks,
): { above: string; inside: string; below: string } | undefined {
  const [start, end] = [body.indexOf(begins), body.lastIndexOf(ends)];
  if (start === -1 || end < start) return undefined;
  return {
    above: body.slice(0, start),
    inside: body.slice(start + begins.length, end),
    below: body.slice(end + ends.length),
  };
}
