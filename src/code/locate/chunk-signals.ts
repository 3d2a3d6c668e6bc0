import { decodeText } from "../../team/text/encoding.ts";
import { Pace } from "../../team/util/pace.ts";
import { indexFiles, type RepoGraph } from "../graph/index.ts";
import { bm25, largest, shares } from "./bm25.ts";
import { type Chunk, chunksOf, withHeading } from "./chunks.ts";
import { PHRASE_WORDS } from "./clues.ts";
import type { Corpus } from "./corpus.ts";
import type { Document } from "./documents.ts";
import { relativeToSource, type Search } from "./file-signals.ts";
import { type Bag, bagOf, countTerms, phrasesIn } from "./terms.ts";

export interface ParseOptions {
  signal: AbortSignal;
  /** The graph's cache. Without it, nothing is written. */
  cacheDir?: string | undefined;
}

export interface ScoredChunk extends Chunk {
  /** Its file's position in the shortlist. */
  file: number;
  /** How well it matches by itself, whatever its file's rank. */
  score: number;
}

/** What being named, quoted or in a trace adds to a chunk, beside 1 for the best match. */
const CLUE_WEIGHT = 0.25;

/** Parses the few best files, for the signals that would cost too much on all of them. */
export async function chunkSignals(
  corpus: Corpus,
  search: Search,
  shortlist: Document[],
  options: ParseOptions,
): Promise<{ signals: Record<string, number[]>; chunks: ScoredChunk[] }> {
  const { clues, query } = search;
  const { graph, texts } = await parse(corpus, shortlist, options);
  const pace = new Pace(options.signal);
  const chunks: (Chunk & { file: number })[] = [];
  const bags: Record<"words" | "names" | "quotes", Bag[]> = { words: [], names: [], quotes: [] };
  for (const [file, { path }] of shortlist.entries()) {
    for (const chunk of chunksOf(texts[file] ?? "", graph.files.get(path)?.symbols ?? [])) {
      if (pace.isDue) await pace.rest();
      const text = withHeading(path, chunk);
      chunks.push({ ...chunk, file });
      bags.words.push(bagOf(countTerms(text)));
      bags.names.push(bagOf(countTerms(chunk.symbol?.qualifiedName ?? "")));
      bags.quotes.push(quotesIn(text, clues.phrases));
    }
  }

  const bestByFile = (values: number[]): number[] => {
    const most = shortlist.map(() => 0);
    for (const [index, { file }] of chunks.entries()) {
      most[file] = Math.max(most[file] ?? 0, values[index] ?? 0);
    }
    return most;
  };
  const matches = bm25(bags.words, query);
  const quoted = shares(bags.quotes, new Map([...clues.phrases].map((phrase) => [phrase, 1])));
  const signals = {
    method: relativeToSource(bestByFile(matches), shortlist),
    names: relativeToSource(bestByFile(bm25(bags.names, query)), shortlist),
    quote: bestByFile(quoted).map((share) => Math.log1p(share)),
    imported: importScores(shortlist, graph),
  };

  const bestMatch = largest(matches) || 1;
  const traced = tracedLines(search, shortlist);
  const scored = chunks.map((chunk, index) => {
    const { file, symbol, startLine, endLine } = chunk;
    const isNamed = symbol !== undefined && clues.names.has(symbol.name);
    const depth = traced.findIndex(
      (frame) => frame.file === file && frame.line >= startLine && frame.line <= endLine,
    );
    const inTrace = depth < 0 ? 0 : 1 / (depth + 1);
    const clueCount = Number(isNamed) + Math.min(1, quoted[index] ?? 0) + inTrace;
    return { ...chunk, score: (matches[index] ?? 0) / bestMatch + CLUE_WEIGHT * clueCount };
  });
  return { signals, chunks: scored };
}

async function parse(
  corpus: Corpus,
  files: Document[],
  { signal, cacheDir }: ParseOptions,
): Promise<{ graph: RepoGraph; texts: string[] }> {
  const contents = await corpus.read(
    files.map(({ blob }) => blob),
    signal,
  );
  const byBlob = new Map(files.map(({ blob }, index) => [blob, contents[index]]));
  const graph = await indexFiles(
    files.filter(({ blob }) => byBlob.get(blob)),
    {
      read: async (blobs) => blobs.map((blob) => byBlob.get(blob) ?? Buffer.of()),
      cacheDir,
      signal,
    },
  );
  return { graph, texts: contents.map((bytes) => (bytes ? decodeText(bytes).text : "")) };
}

function quotesIn(text: string, phrases: Set<number>): Bag {
  const quoted = phrasesIn(text, PHRASE_WORDS).filter((phrase) => phrases.has(phrase));
  return bagOf(new Map(quoted.map((phrase) => [phrase, 1])));
}

/** A fault often lies in what the best match relies on. Each importer counts half the one before. */
function importScores(shortlist: Document[], graph: RepoGraph): number[] {
  const scores = new Map<string, number>();
  for (const [place, importer] of shortlist.entries()) {
    for (const path of graph.importsOf(importer.path)) {
      scores.set(path, (scores.get(path) ?? 0) + 0.5 ** (place + 1));
    }
  }
  return shortlist.map(({ path }) => scores.get(path) ?? 0);
}

/** The frames that lie in the shortlist, innermost first. */
function tracedLines(
  { clues, documents, finder }: Search,
  shortlist: Document[],
): { file: number; line: number }[] {
  const paths = shortlist.map(({ path }) => path);
  return clues.frames
    .flatMap(({ path, line }) =>
      finder.files(path).map((index) => ({
        file: paths.indexOf(documents[index]?.path ?? ""),
        line,
      })),
    )
    .filter(({ file }) => file >= 0);
}
