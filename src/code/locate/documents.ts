import { Pace } from "../../team/pace.ts";
import { Recent } from "./cached.ts";
import { type Corpus, type CorpusFile, type FileKind, kindOf } from "./corpus.ts";
import { type Bag, bagOf, countTerms } from "./terms.ts";

export interface Document extends CorpusFile {
  kind: FileKind;
  words: Bag;
  pathWords: Bag;
}

/** No file is over a megabyte, so this keeps under the limit on git's output. */
const BATCH = 240;
const REMEMBERED = 40_000;

/** Null for what is binary or too large. */
const wordsByBlob = new Recent<Bag | null>(REMEMBERED);
const wordsByPath = new Recent<Bag>(REMEMBERED);

/** The corpus's text files. Only content that has not been seen before is read. */
export async function documentsOf(corpus: Corpus, signal: AbortSignal): Promise<Document[]> {
  const { files } = corpus;
  const contents = await wordsByBlob.fill(
    files.map(({ blob }) => blob),
    BATCH,
    async (blobs) => wordsOf(await corpus.read(blobs, signal), new Pace(signal)),
  );
  const names = await wordsByPath.fill(
    files.map(({ path }) => path),
    BATCH,
    async (paths) => paths.map((path) => bagOf(countTerms(path.replace(/\.\w+$/, "")))),
  );
  return files.flatMap(({ path, blob }, index) => {
    const [words, pathWords] = [contents[index], names[index]];
    return words && pathWords ? { path, blob, kind: kindOf(path), words, pathWords } : [];
  });
}

async function wordsOf(contents: (Buffer | undefined)[], pace: Pace): Promise<(Bag | null)[]> {
  const bags: (Bag | null)[] = [];
  for (const bytes of contents) {
    if (pace.isDue) await pace.rest();
    const isText = bytes && !bytes.subarray(0, 8000).includes(0);
    bags.push(isText ? bagOf(countTerms(bytes)) : null);
  }
  return bags;
}
