import { LRUCache } from "lru-cache";
import { decodeText } from "../../team/text/encoding.ts";
import { Pace } from "../../team/util/pace.ts";
import { getOrMake } from "./cached.ts";
import { type Corpus, type CorpusFile, type FileKind, kindOf } from "./corpus.ts";
import { type Bag, bagOf, countTerms } from "./terms.ts";

export interface Document extends CorpusFile {
  kind: FileKind;
  words: Bag;
  pathWords: Bag;
}

/** No file is over a megabyte, so this keeps under the limit on git's output. */
const BATCH = 240;
const MAX_CACHED = 40_000;
/** A long text is counted in pieces, cut between words, so that other work can run in between. */
const PIECE = /[\s\S]{1,20000}[^\s,;]*/g;

/** False for a file that is binary or too large. */
const wordsByBlob = new LRUCache<string, Bag | false>({ max: MAX_CACHED });
const wordsByPath = new LRUCache<string, Bag>({ max: MAX_CACHED });

/** The corpus's text files. Only content that has not been seen before is read. */
export async function documentsOf(corpus: Corpus, signal: AbortSignal): Promise<Document[]> {
  const { files } = corpus;
  const contents = await getOrMake(
    wordsByBlob,
    files.map(({ blob }) => blob),
    BATCH,
    async (blobs) => wordsOf(await corpus.read(blobs, signal), new Pace(signal)),
  );
  const names = await getOrMake(
    wordsByPath,
    files.map(({ path }) => path),
    BATCH,
    async (paths) => paths.map((path) => bagOf(countTerms(path.replace(/\.\w+$/, "")))),
  );
  return files.flatMap(({ path, blob }, index) => {
    const [words, pathWords] = [contents[index], names[index]];
    return words && pathWords ? { path, blob, kind: kindOf(path), words, pathWords } : [];
  });
}

async function wordsOf(contents: (Buffer | undefined)[], pace: Pace): Promise<(Bag | false)[]> {
  const bags: (Bag | false)[] = [];
  for (const bytes of contents) {
    const isText = bytes && !bytes.subarray(0, 8000).includes(0);
    bags.push(isText ? await bagOfText(decodeText(bytes).text, pace) : false);
  }
  return bags;
}

async function bagOfText(text: string, pace: Pace): Promise<Bag> {
  const counts = new Map<number, number>();
  for (const [piece] of text.matchAll(PIECE)) {
    if (pace.isDue) await pace.rest();
    countTerms(piece, counts);
  }
  return bagOf(counts);
}
