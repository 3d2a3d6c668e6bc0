import { belongsToTests } from "../test-files.ts";
import type { Bag } from "./terms.ts";

export interface CorpusFile {
  path: string;
  /** Git's hash of the content. */
  blob: string;
}

export interface Commit {
  message: Bag;
  paths: string[];
}

/** The files to rank: a commit, a checkout or a plain folder. */
export interface Corpus {
  files: CorpusFile[];
  /** In the order asked. Undefined for a file that is too large, or gone. */
  read(blobs: string[], signal: AbortSignal): Promise<(Buffer | undefined)[]>;
  /** Newest first, and never a commit later than the files. */
  history(signal: AbortSignal): Promise<Commit[]>;
}

export type FileKind = "source" | "test" | "other";

/** Larger files are data, or written by a program. */
export const MAX_FILE_BYTES = 1024 * 1024;

const CODE =
  /\.(py|pyx|[cm]?[jt]sx?|go|rs|java|kt|scala|c|h|cc|cpp|hpp|cs|rb|php|swift|m|sh|lua|exs?|dart|vue|svelte)$/;
/** Near the root only: deeper down, as in `com/example/`, these are ordinary package names. */
const ASIDE_FOLDER =
  /^([^/]+\/)?(docs?|examples?|samples?|tutorials?|benchmarks?|benches|vendor|third_party|dist)\//;
const NOT_READ =
  /\.(png|jpe?g|gif|ico|webp|svg|pdf|eps|[ot]tf|woff2?|zip|gz|bz2|xz|jar|class|wasm|so|dll|exe|mp[34]|[mp]o|lock|map|min\.js|min\.css)$|(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$/i;
const SECRETS = /(^|\/)\.env($|\.(?!example$|sample$|template$))/;

export function isSearched(path: string): boolean {
  return !NOT_READ.test(path) && !SECRETS.test(path);
}

export function kindOf(path: string): FileKind {
  if (!CODE.test(path)) return "other";
  if (belongsToTests(path)) return "test";
  return ASIDE_FOLDER.test(path) ? "other" : "source";
}
