import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { type RankedChunk, type RankOptions, rank } from "../code/locate/rank.ts";
import { ConfigError } from "../config/config-error.ts";
import { blobOf, folderCorpus } from "./folder-corpus.ts";

interface LocateOptions {
  repo?: string;
  json?: boolean;
  config?: string;
}

interface Found {
  files: { path: string; score: number }[];
  symbols: {
    path: string;
    name: string;
    kind: string;
    line: number;
    endLine: number;
    score: number;
  }[];
}

const IN_JSON = 50;
const IN_TEXT = 10;
const EXAMPLE = "troupe locate --repo . < issue.md";

/** Reads an issue on standard input, and prints where to look. */
export async function locate({ repo = ".", json, config }: LocateOptions): Promise<void> {
  const folder = resolve(repo);
  if (!(await stat(folder).catch(() => undefined))?.isDirectory()) {
    throw new ConfigError(`${repo} is not a folder. Give --repo the folder that holds the code.`);
  }
  const embeddings = config === undefined ? {} : await embeddingsIn(config);
  if (process.stdin.isTTY) console.error("Paste the issue, then press Ctrl-D.");
  const input = await buffer(process.stdin);
  const report = input.toString();
  if (report.trim() === "") {
    throw new ConfigError(`The issue is empty. Give its text on standard input: ${EXAMPLE}`);
  }
  const { signal } = new AbortController();
  const corpus = await folderCorpus(folder, signal);
  // The issue's own file may lie in the folder, and would match best of all.
  const own = blobOf(input);
  const others = corpus.files.filter(({ blob }) => blob !== own);
  const ranking = await rank({ ...corpus, files: others }, report, { ...embeddings, signal });
  if (ranking.warning) console.error(ranking.warning);
  const files = ranking.files.map(({ path, score }) => ({ path, score: rounded(score) }));
  const found = { files: files.slice(0, IN_JSON), symbols: symbolsOf(ranking.chunks) };
  console.log(json ? JSON.stringify(found) : describe(found));
}

/** Reads only a settings file that --config names. One in the checkout could send its code anywhere. */
async function embeddingsIn(file: string): Promise<Pick<RankOptions, "embedder" | "meter">> {
  const { loadSettings } = await import("../app/settings.ts");
  const { createRedactingEmbedder } = await import("../app/embedder.ts");
  const { dayMeter } = await import("../app/day-meter.ts");
  const { settings } = loadSettings({ file, cwd: process.cwd(), env: process.env });
  const embedder = createRedactingEmbedder(settings, {
    wait: true,
    report: (step) => console.error(step),
  });
  return { embedder, meter: dayMeter(settings) };
}

/** A long function or a class is several chunks, and its best one places it. */
function symbolsOf(chunks: RankedChunk[]): Found["symbols"] {
  const found = new Map<string, Found["symbols"][number]>();
  for (const { path, symbol, score } of chunks) {
    const key = `${path}:${symbol?.startLine}:${symbol?.name}`;
    if (!symbol || found.has(key)) continue;
    const { qualifiedName: name, kind, startLine: line, endLine } = symbol;
    found.set(key, { path, name, kind, line, endLine, score: rounded(score) });
  }
  return [...found.values()].slice(0, IN_JSON);
}

function rounded(score: number): number {
  return Number(score.toFixed(2));
}

function describe({ files, symbols }: Found): string {
  if (files.length === 0) return "No file has a word in common with the issue.";
  const list = (heading: string, items: string[]): string => {
    const lines = items.slice(0, IN_TEXT).map((item, index) => {
      // A file's name may hold a terminal's escape codes.
      return `${String(index + 1).padStart(3)}. ${item.replace(/\p{Cc}/gu, "?")}`;
    });
    return [heading, ...lines].join("\n");
  };
  const places = symbols.map(({ path, line, name }) => `${path}:${line}  ${name}`);
  const paths = files.map(({ path }) => path);
  return [list("Files", paths), ...(places.length > 0 ? [list("Symbols", places)] : [])].join(
    "\n\n",
  );
}
