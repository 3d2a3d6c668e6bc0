import type { Meter } from "../../team/spend.ts";
import { byRarity } from "./bm25.ts";
import { chunkSignals, type ParseOptions, type ScoredChunk } from "./chunk-signals.ts";
import { type Chunk, withHeading } from "./chunks.ts";
import { cluesOf } from "./clues.ts";
import type { Corpus } from "./corpus.ts";
import { type Document, documentsOf } from "./documents.ts";
import { closeness, type Embedder } from "./embeddings.ts";
import { fileSignals, type Search } from "./file-signals.ts";
import { PathFinder } from "./path-finder.ts";
import { type Signals, scoreOf } from "./weights.ts";

export interface RankedFile {
  path: string;
  score: number;
  signals: Signals;
}

export interface RankedChunk extends Chunk {
  path: string;
  score: number;
}

/** Best first, and without what has nothing in common with the report. */
export interface Ranking {
  files: RankedFile[];
  chunks: RankedChunk[];
  /** Why the embedding model was left out, if it failed. */
  warning?: string;
}

export interface RankOptions extends ParseOptions {
  embedder?: Embedder | undefined;
  /** Pays for the embeddings. */
  meter?: Meter | undefined;
}

interface Candidate {
  document: Document;
  signals: Signals;
}

const SHORTLIST = 20;
/** A repository this small is embedded whole, so that code is found with no word in common. */
const SMALL = { files: 100, chunks: 600 };
const EMBEDDED_CHUNKS = 40;
/** A chunk's own match against its file's score, which spans about ten points. */
const CHUNK_WEIGHT = 10;
/** What the nearest chunk gains. These two are set by judgement, not fitted. */
const MEANING_WEIGHT = { chunk: 10, file: 2 };

/** Ranks a repository's files and chunks for a bug report or a question. */
export async function rank(corpus: Corpus, report: string, options: RankOptions): Promise<Ranking> {
  const { signal, embedder } = options;
  const [documents, history] = await Promise.all([
    documentsOf(corpus, signal),
    corpus.history(signal),
  ]);
  const search = searchOf(report, documents);
  const columns = Object.entries(fileSignals(search, history));
  const everything = documents.map((document, index) => ({
    document,
    signals: Object.fromEntries(columns.map(([name, column]) => [name, column[index] ?? 0])),
  }));
  const isSmall = embedder !== undefined && documents.length <= SMALL.files;
  const candidates = bestFirst(
    (isSmall ? everything : everything.filter(isRelated)).map(withScore),
  );

  const shortlist = candidates.slice(0, isSmall ? SMALL.files : SHORTLIST);
  const parsed = await chunkSignals(
    corpus,
    search,
    shortlist.map(({ document }) => document),
    options,
  );
  for (const [name, column] of Object.entries(parsed.signals)) {
    for (const [index, { signals }] of shortlist.entries()) signals[name] = column[index] ?? 0;
  }

  const files = candidates.map(withScore);
  const related = new Set(files.filter(isRelated).map(({ document }) => document.path));
  const lexical = {
    files: bestFirst(files).map(({ document: { path }, score, signals }) => ({
      path,
      score,
      signals,
    })),
    chunks: bestFirst(parsed.chunks.map((chunk) => placed(chunk, files[chunk.file]))),
  };
  const matching = {
    files: lexical.files.filter(({ path }) => related.has(path)),
    chunks: lexical.chunks.filter(({ isMatch }) => isMatch),
  };
  if (!embedder || lexical.chunks.length === 0) return matching;
  try {
    const count = isSmall ? SMALL.chunks : EMBEDDED_CHUNKS;
    return await withEmbeddings(lexical, count, (texts) =>
      closeness(embedder, report, texts, options),
    );
  } catch (error) {
    signal.throwIfAborted();
    return { ...matching, warning: `Ranked without embeddings. ${(error as Error).message}` };
  }
}

function searchOf(report: string, documents: Document[]): Search {
  const clues = cluesOf(report);
  const words = documents.map((document) => document.words);
  const finder = new PathFinder(documents.map(({ path }) => path));
  return { clues, documents, finder, query: byRarity(clues.words, words) };
}

function isRelated({ signals }: Candidate): boolean {
  return Object.entries(signals).some(([name, value]) => value > 0 && name !== "notSource");
}

function withScore(candidate: Candidate): Candidate & { score: number } {
  return { ...candidate, score: scoreOf(candidate.signals) };
}

function bestFirst<Item extends { score: number }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => b.score - a.score);
}

function placed(
  { file: _position, score, ...chunk }: ScoredChunk,
  file: (Candidate & { score: number }) | undefined,
): RankedChunk & { isMatch: boolean } {
  const total = (file?.score ?? 0) + CHUNK_WEIGHT * score;
  return { ...chunk, path: file?.document.path ?? "", score: total, isMatch: score > 0 };
}

/** Embeds the best chunks, and lifts each of them and its file by how near it is. */
async function withEmbeddings(
  ranking: Ranking,
  count: number,
  measure: (texts: string[]) => Promise<number[]>,
): Promise<Ranking> {
  const embedded = ranking.chunks.slice(0, count);
  const near = await measure(embedded.map((chunk) => withHeading(chunk.path, chunk)));
  const nearest = new Map<string, number>();
  const chunks = embedded.map((chunk, index) => {
    const meaning = near[index] ?? 0;
    nearest.set(chunk.path, Math.max(nearest.get(chunk.path) ?? 0, meaning));
    return { ...chunk, score: chunk.score + MEANING_WEIGHT.chunk * meaning };
  });
  const files = ranking.files.map(({ path, score, signals }) => {
    const meaning = nearest.get(path) ?? 0;
    return { path, score: score + MEANING_WEIGHT.file * meaning, signals: { ...signals, meaning } };
  });
  return { files: bestFirst(files), chunks: bestFirst(chunks) };
}
