import { posix } from "node:path";
import { best, bm25, byRarity, largest } from "./bm25.ts";
import type { Clues } from "./clues.ts";
import type { Commit } from "./corpus.ts";
import type { Document } from "./documents.ts";
import type { PathFinder } from "./path-finder.ts";
import type { Query } from "./terms.ts";

const SIMILAR_COMMITS = 30;
const SIMILAR_TESTS = 10;

export interface Search {
  clues: Clues;
  documents: Document[];
  finder: PathFinder;
  /** The report's words, weighted by their rarity in the repository. */
  query: Query;
}

/** The signals that are cheap enough for every file: a column each, in the documents' order. */
export function fileSignals(search: Search, history: Commit[]): Record<string, number[]> {
  const { clues, documents, finder, query } = search;
  const words = documents.map((document) => document.words);
  const pathWords = documents.map((document) => document.pathWords);
  const text = bm25(words, query);
  const relative = (scores: number[]): number[] => relativeToSource(scores, documents);
  return {
    text: relative(text),
    title: relative(bm25(words, byRarity(clues.title, words))),
    pathWords: relative(bm25(pathWords, byRarity(clues.words, pathWords))),
    path: mentionScores(search, (mention) => finder.files(mention)),
    module: mentionScores(search, (mention) => finder.modules(mention)),
    frame: frameScores(search),
    tests: relative(testScores(search, text)),
    commits: relative(commitScores(search, history)),
    notSource: documents.map(({ kind }) => Number(kind !== "source")),
  };
}

/** The best source file gets 1. A page or a test that matches far better can still overtake it. */
export function relativeToSource(scores: number[], documents: Document[]): number[] {
  const inSource = scores.filter((_, index) => documents[index]?.kind === "source");
  const scale = Math.max(largest(inSource), largest(scores) / 3) || 1;
  return scores.map((score) => score / scale);
}

function mentionScores({ clues, documents }: Search, find: (text: string) => number[]): number[] {
  const scores = documents.map(() => 0);
  for (const mention of clues.mentions) {
    const found = find(mention);
    for (const index of found) scores[index] = Math.max(scores[index] ?? 0, 1 / found.length);
  }
  return scores;
}

/** The innermost source file of a trace gets 1, the next a half, then a third. */
function frameScores({ clues, documents, finder }: Search): number[] {
  const scores = documents.map(() => 0);
  let depth = 1;
  for (const frame of clues.frames) {
    const found = finder.files(frame.path).filter((index) => scores[index] === 0);
    for (const index of found) scores[index] = 1 / depth / found.length;
    if (found.some((index) => documents[index]?.kind === "source")) depth++;
  }
  return scores;
}

/** Tests use the words of users, and are named after the file that they test. */
function testScores({ documents }: Search, text: number[]): number[] {
  const inTests = text.map((score, index) => (documents[index]?.kind === "test" ? score : 0));
  const subjects = new Map<string, number>();
  for (const [rank, index] of best(inTests, SIMILAR_TESTS).entries()) {
    const subject = subjectOf(documents[index]?.path ?? "");
    if (!subjects.has(subject)) subjects.set(subject, 1 / (rank + 1));
  }
  return documents.map(({ path, kind }) =>
    kind === "source" ? (subjects.get(subjectOf(path)) ?? 0) : 0,
  );
}

function subjectOf(path: string): string {
  const { name, dir } = posix.parse(path);
  const subject = name.replace(/^_*(test_)?|([._](test|spec)|Tests?)$/g, "");
  return /^(tests?|init__|index|mod)$/.test(subject) ? posix.basename(dir) : subject;
}

/** The source files that were changed by the commits that read most like the report. */
function commitScores({ clues, documents }: Search, history: Commit[]): number[] {
  const messages = history.map((commit) => commit.message);
  const likeness = bm25(messages, byRarity(clues.words, messages));
  const sources = new Set(
    documents.filter(({ kind }) => kind === "source").map(({ path }) => path),
  );
  // Summed as squares, so that one close commit outweighs several loose ones.
  const totals = new Map<string, number>();
  for (const index of best(likeness, SIMILAR_COMMITS)) {
    const paths = history[index]?.paths.filter((path) => sources.has(path)) ?? [];
    const share = (likeness[index] ?? 0) ** 2 / paths.length;
    for (const path of paths) totals.set(path, (totals.get(path) ?? 0) + share);
  }
  return documents.map(({ path }) => Math.sqrt(totals.get(path) ?? 0));
}
