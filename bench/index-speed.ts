/**
 * What indexing a repository costs, beside just parsing it:
 *   npx tsx bench/index-speed.ts REPOSITORY [COMMIT] [ROUNDS]
 * Each measurement is a fresh process. Times are its CPU time, all threads included.
 */
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { indexFiles } from "../src/code/graph/index.ts";
import { createParser, isParseable, languageOf } from "../src/code/parse/grammars.ts";
import { Git } from "../src/workspace/git/git.ts";
import { runGit } from "../src/workspace/git/run-git.ts";

const MODES = ["parse", "cold", "warm"] as const;
type Mode = (typeof MODES)[number];

interface Measurement {
  files: number;
  cpuMs: number;
  peakMb: number;
  /** The most CPU time that passed between two turns of the event loop. */
  longestTurnMs: number;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function justParse(files: { path: string; blob: string }[], git: Git): Promise<void> {
  const languages = new Set(files.flatMap(({ path }) => languageOf(path) ?? []));
  for (const language of languages) {
    const parser = await createParser(language);
    const blobs = files.filter(({ path }) => languageOf(path) === language).map(({ blob }) => blob);
    // The index parses equal files once, so the baseline does too.
    for (const bytes of await git.blobs([...new Set(blobs)])) {
      const text = bytes.toString();
      if (isParseable(text)) parser.parse(text)?.delete();
    }
  }
}

async function measure(
  mode: string,
  gitDir = "",
  commit = "",
  cacheDir = "",
): Promise<Measurement> {
  const git = new Git(gitDir);
  const entries = (await git.entries(commit)).filter((entry) => entry.mode.startsWith("100"));
  const files = entries.map(({ path, id }) => ({ path, blob: id }));
  const start = cpuMs();
  let lastTurn = start;
  let longestTurnMs = 0;
  const turn = (): void => {
    longestTurnMs = Math.max(longestTurnMs, cpuMs() - lastTurn);
    lastTurn = cpuMs();
  };
  const timer = setInterval(turn, 5);
  if (mode === "parse") await justParse(files, git);
  else await indexFiles(files, { read: (blobs) => git.blobs(blobs), cacheDir });
  turn();
  clearInterval(timer);
  return {
    files: files.filter(({ path }) => languageOf(path)).length,
    cpuMs: lastTurn - start,
    peakMb: process.resourceUsage().maxRSS / 1024,
    longestTurnMs,
  };
}

async function compare(repository: string, commit = "HEAD", rounds = "3"): Promise<void> {
  const where = await runGit(["-C", resolve(repository), "rev-parse", "--absolute-git-dir"]);
  const script = [...process.execArgv, fileURLToPath(import.meta.url), "--measure"];
  const runs: Record<Mode, Measurement[]> = { parse: [], cold: [], warm: [] };
  let cacheBytes = 0;
  for (let round = 0; round < Number(rounds); round++) {
    const cacheDir = mkdtempSync(join(tmpdir(), "troupe-index-"));
    try {
      const run = async (mode: Mode): Promise<number> => {
        const args = [...script, mode, where.toString().trim(), commit, cacheDir];
        const { stdout } = await promisify(execFile)(process.execPath, args);
        const measurement = JSON.parse(stdout) as Measurement;
        runs[mode].push(measurement);
        return Math.round(measurement.cpuMs);
      };
      // At the same time, so that whatever else the machine does weighs on both alike.
      const [parse, cold] = await Promise.all([run("parse"), run("cold")]);
      console.log(`CPU ms: parse ${parse}, cold ${cold}, warm ${await run("warm")}`);
      const sizes = readdirSync(cacheDir).map((name) => statSync(join(cacheDir, name)).size);
      cacheBytes = sizes.reduce((sum, size) => sum + size, 0);
    } finally {
      rmSync(cacheDir, { recursive: true });
    }
  }
  const median = (mode: Mode, key: keyof Measurement): number => {
    const values = runs[mode].map((run) => run[key]).sort((a, b) => a - b);
    return Math.round(values[Math.floor(values.length / 2)] ?? 0);
  };
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
  console.log(`${median("cold", "files")} files, ${(cacheBytes / 2 ** 20).toFixed(1)} MB of cache`);
  console.table(
    MODES.map((mode) => ({
      mode,
      "CPU ms": median(mode, "cpuMs"),
      "× parse": (median(mode, "cpuMs") / median("parse", "cpuMs")).toFixed(3),
      "peak MB": median(mode, "peakMb"),
      "longest turn ms": median(mode, "longestTurnMs"),
    })),
  );
}

const [first, ...rest] = process.argv.slice(2);
if (first === "--measure") {
  const [mode = "", ...args] = rest;
  console.log(JSON.stringify(await measure(mode, ...args)));
} else if (first) {
  await compare(first, ...rest);
} else {
  console.error("Usage: npx tsx bench/index-speed.ts REPOSITORY [COMMIT] [ROUNDS]");
  process.exitCode = 2;
}
