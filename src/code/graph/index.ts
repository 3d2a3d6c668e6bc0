import { createHash } from "node:crypto";
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { decodeText } from "../../team/text/encoding.ts";
import { Pace } from "../../team/util/pace.ts";
import { extractFacts } from "../parse/extract.ts";
import { FileFacts } from "../parse/facts.ts";
import { type LanguageName, languageOf } from "../parse/grammars.ts";
import { FactCache } from "./cache.ts";
import { MANIFESTS } from "./modules.ts";
import { RepoGraph } from "./repo-graph.ts";

export type { CodeSymbol, FileFacts } from "../parse/facts.ts";
export type { RepoGraph } from "./repo-graph.ts";
export type { Definition } from "./resolver.ts";

interface SourceFile {
  path: string;
  /** A hash of its content. */
  blob: string;
}

interface IndexOptions {
  /** The contents, in the same order. */
  read(blobs: string[]): Promise<Buffer[]>;
  /** Where facts are cached on disk. Without it, nothing is written. */
  cacheDir?: string;
  /** Whether a blob's facts may be written there. By default all may. */
  mayCache?(blob: string): boolean;
  /** An earlier graph, whose facts are taken over where the blobs are the same. */
  previous?: RepoGraph;
  signal?: AbortSignal;
}

interface Job {
  key: string;
  blob: string;
  language: LanguageName;
}

const FILES_PER_READ = 400;

/** For `factsOf`. An entry's size is that of its source text, which its strings keep in memory. */
const recent = new LRUCache<string, FileFacts>({ maxSize: 2 ** 23 });

/** The key includes the language, as the same bytes parse differently in another one. */
function keyOf(language: LanguageName, blob: string | undefined): string {
  return `${blob}.${language}`;
}

/** Parses the files that no cache knows, in slices that leave the event loop free. */
export async function indexFiles(files: SourceFile[], options: IndexOptions): Promise<RepoGraph> {
  const { cacheDir, previous, signal } = options;
  signal?.throwIfAborted();
  const pace = new Pace(signal);
  const cache = cacheDir === undefined ? undefined : new FactCache(cacheDir);
  const known = new Map<string, FileFacts>();
  for (const [path, facts] of previous?.files ?? []) {
    known.set(keyOf(facts.language, previous?.blobs.get(path)), facts);
  }
  const jobs = new Map<string, Job>();
  for (const { path, blob } of files) {
    if (pace.isDue) await pace.rest();
    const language = languageOf(path);
    if (language) jobs.set(path, { key: keyOf(language, blob), blob, language });
  }
  const missing = (): Map<string, Job> =>
    new Map([...jobs.values()].filter(({ key }) => !known.has(key)).map((job) => [job.key, job]));

  await cache?.load([...missing().keys()], known);
  signal?.throwIfAborted();
  const unknown = [...missing().values()];
  let hasGrown = false;
  for (let at = 0; at < unknown.length; at += FILES_PER_READ) {
    const records = await parseAll(unknown.slice(at, at + FILES_PER_READ), known, options, pace);
    await cache?.store(records);
    hasGrown ||= records.size > 0;
  }
  if (hasGrown) await cache?.prune();

  const byPath = new Map<string, FileFacts>();
  for (const [path, { key }] of jobs) {
    const facts = known.get(key);
    if (facts) byPath.set(path, facts);
  }
  const blobs = new Map(files.map(({ path, blob }) => [path, blob]));
  return RepoGraph.build(byPath, blobs, await readProjectNames(files, options), pace);
}

/** One text's facts. Undefined unless the path names a known language. */
export async function factsOf(
  path: string,
  text: string,
  signal: AbortSignal,
): Promise<FileFacts | undefined> {
  const language = languageOf(path);
  if (!language) return undefined;
  const key = keyOf(language, createHash("sha1").update(text).digest("hex"));
  const facts =
    recent.get(key) ?? new FileFacts(await extractFacts(language, text, new Pace(signal)));
  recent.set(key, facts, { size: text.length + 1000 });
  return facts;
}

/** Adds the jobs' facts to `known`, and gives the records to cache. */
async function parseAll(
  jobs: Job[],
  known: Map<string, FileFacts>,
  { read, mayCache }: IndexOptions,
  pace: Pace,
): Promise<Map<string, string>> {
  const contents = await read(jobs.map(({ blob }) => blob));
  const records = new Map<string, string>();
  for (const [index, { key, blob, language }] of jobs.entries()) {
    const packed = await extractFacts(
      language,
      decodeText(contents[index] ?? Buffer.of()).text,
      pace,
    );
    // Going through JSON copies the strings. Slices of the source would keep all of it in memory.
    const record = JSON.stringify(packed);
    known.set(key, new FileFacts(JSON.parse(record)));
    if (mayCache?.(blob) ?? true) records.set(key, record);
  }
  return records;
}

async function readProjectNames(
  files: SourceFile[],
  { read }: IndexOptions,
): Promise<Map<string, string>> {
  const manifests = files.filter(({ path }) => MANIFESTS.has(posix.basename(path)));
  const contents = manifests.length > 0 ? await read(manifests.map(({ blob }) => blob)) : [];
  const names = new Map<string, string>();
  for (const [index, { path }] of manifests.entries()) {
    const head = contents[index]?.toString("utf8", 0, 10_000) ?? "";
    const name = MANIFESTS.get(posix.basename(path))?.exec(head)?.[1];
    if (name) names.set(path, name);
  }
  return names;
}
