import { clip } from "../../team/text/text.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { digest } from "../files/disk.ts";
import { isReproduction } from "../files/reserved-names.ts";
import { SUBMODULE_MODE } from "../git/git.ts";
import { readableDiff } from "../git/readable-diff.ts";
import { unresolvedPaths } from "../hand-over/conflicts.ts";
import { normalizedCode } from "./code-text.ts";
import { fromPart, partsOf } from "./trees.ts";
import type { Patch } from "./trial.ts";

const DIFF_TOKENS = 6000;
const FLAGS = ["--patch", "--no-renames", "--no-ext-diff", "--no-textconv"];

type Description = Omit<Patch, "canRun">;

/** Actions ask before and after each step, and most steps change nothing. */
const latest = new WeakMap<Snapshot["history"], Description>();

/** What a checkpoint changes in the untouched repository. */
export async function describePatch(now: Snapshot): Promise<Description> {
  const last = latest.get(now.history);
  const description = last?.checkpoint === now.checkpoint ? last : await describe(now);
  latest.set(now.history, description);
  return description;
}

async function describe(now: Snapshot): Promise<Description> {
  const { git } = now.history;
  const { checkpoint } = now;
  const { untouched: start, codeOnly, whole } = await partsOf(now, checkpoint);
  const codePaths = await git.changedPaths(start, codeOnly);
  const testDiff = await readableDiff(git, FLAGS, [codeOnly, whole]);
  const codeDiff = await readableDiff(git, FLAGS, [start, codeOnly]);
  const diff = [codeDiff, testDiff].filter(Boolean).join("\n");
  const shown = (paths: string[]): string[] => paths.map((path) => fromPart(now, path));
  const files = filesOf(diff);
  const unresolved = shown(await unresolvedPaths(now));
  return {
    checkpoint,
    diff: clip(diff.replace(/^index .*\n/gm, "").replaceAll("\0", ""), DIFF_TOKENS),
    code: shown(codePaths),
    tests: shown(await git.changedPaths(codeOnly, whole)),
    added: files.flatMap((file) => linesOf(file, "+")).length,
    removed: files.flatMap((file) => linesOf(file, "-")).length,
    fingerprint: await fingerprintOf(now, codeOnly, codePaths),
    reproduction: shown((await git.changedPaths(whole, checkpoint)).filter(isReproduction)),
    ...(unresolved.length > 0 && { unresolved }),
  };
}

function filesOf(diff: string): string[] {
  return diff.split(/^diff --git /m).slice(1);
}

function linesOf(file: string, sign: "+" | "-"): string[] {
  const hunks = file.slice(file.search(/^@@/m)).split("\n");
  return hunks.filter((line) => line.startsWith(sign)).map((line) => line.slice(1).trim());
}

async function fingerprintOf(now: Snapshot, tree: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return "";
  const { git } = now.history;
  const changed = new Set(paths);
  const entries = (await git.entries(tree)).filter(
    ({ path, mode }) => changed.has(path) && mode !== SUBMODULE_MODE,
  );
  const contents = await git.blobs(entries.map(({ id }) => id));
  const essences = entries.map(({ path, id }, index) => [
    path,
    normalizedCode(path, String(contents[index])) ?? id,
  ]);
  return digest([paths, essences]);
}
