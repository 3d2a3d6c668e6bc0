import { randomUUID } from "node:crypto";
import { oneLine } from "../../team/text/text.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import type { Git } from "../../workspace/git/git.ts";
import { GitError } from "../../workspace/git/run-git.ts";
import { quote } from "../../workspace/sandbox/shell-words.ts";
import { eraseThreadFolder, ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import type { ExerciseContext } from "../attempt.ts";
import type { Instance } from "../task-file.ts";
import { passedIn } from "./test-log.ts";

export type Tests = NonNullable<Instance["tests"]>;

export interface TestRun {
  passed: Set<string>;
  /** For when the names do not explain it: the limit that it ran into, or its last words. */
  ending: string;
}

export class PatchRefused extends Error {}

/** Runs `work` in a new workspace at the base commit, which has had the repository's `setup`. */
export async function atBase<T>(
  { settings, sandbox, signal }: ExerciseContext,
  work: (workspace: ThreadWorkspace, now: Snapshot) => Promise<T>,
): Promise<T> {
  const kept = new Map<string, Uint8Array>();
  const request = {
    id: randomUUID(),
    repo: Object.keys(settings.repos)[0],
    checkpoint: undefined,
    blobs: {
      put: async (key: string, bytes: Uint8Array) => void kept.set(key, bytes),
      get: async (key: string) => kept.get(key),
    },
  };
  const surroundings = { settings, hidden: [], sandbox: async () => ({ sandbox }) };
  const workspace = new ThreadWorkspace(request, surroundings);
  try {
    await workspace.setUp(signal);
    return await workspace.read(signal, (now) => work(workspace, now));
  } finally {
    await workspace.close();
    await eraseThreadFolder(settings.dataDir, request.id);
  }
}

/** Runs the repository's `test` on the hidden tests' files, with `patch` applied. */
export function runHiddenTests(
  context: ExerciseContext,
  { repo }: Instance,
  tests: Tests,
  patch: string,
): Promise<TestRun> {
  return atBase(context, async (workspace, now) => {
    const { tree, testFiles } = await patchedTree(now, patch, tests.patch);
    const { test, env, timeoutMs } = workspace.commands;
    const { output, limit } = await workspace.visit(now, tree, () =>
      workspace.withGit(context.sandbox).run({
        script: [test?.trim(), ...targetsOf(repo, tests, testFiles).map(quote)].join(" "),
        workspace: workspace.root,
        env: { ...env, PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ""} -rA` },
        timeoutMs,
        signal: context.signal,
      }),
    );
    const lastLine = oneLine(output.trim().split("\n").at(-1) ?? "", 120);
    return { passed: passedIn(output), ending: limit ? `the ${limit} limit stopped it` : lastLine };
  });
}

/** As in the official harness, each file of the test patch replaces whatever the agents made of it. */
async function patchedTree(
  { history: { git }, checkpoint }: Snapshot,
  patch: string,
  testPatch: string,
): Promise<{ tree: string; testFiles: string[] }> {
  const withTests = await git.buildTree((index) => apply(index, checkpoint, testPatch));
  const changed = new Set(await git.changedPaths(checkpoint, withTests));
  const entries = (await git.entries(withTests)).filter(({ path }) => changed.has(path));
  const tree = await git.buildTree(async (index) => {
    await apply(index, checkpoint, patch);
    await index.stage([...changed].map((path) => ({ mode: "0", id: checkpoint, path })));
    await index.stage(entries);
  });
  return { tree, testFiles: entries.map(({ path }) => path) };
}

async function apply(index: Git, base: string, patch: string): Promise<void> {
  await index.bytes(["read-tree", base]);
  if (!patch.trim()) return;
  const input = patch.endsWith("\n") ? patch : `${patch}\n`;
  await index.bytes(["apply", "--cached", "--whitespace=nowarn"], { input }).catch((error) => {
    throw error instanceof GitError ? new PatchRefused(oneLine(error.message, 160)) : error;
  });
}

/** The files that the tests' names give, or else the test patch's. Django's runner takes modules. */
function targetsOf(repo: string, { failToPass, passToPass }: Tests, testFiles: string[]): string[] {
  const named = [...failToPass, ...passToPass].flatMap((name) => /^(\S+?)::/.exec(name)?.[1] ?? []);
  const files =
    named.length > 0 ? [...new Set(named)] : testFiles.filter((path) => path.endsWith(".py"));
  if (repo !== "django/django") return files;
  return files.map((path) => path.replace(/^tests\/|\.py$/g, "").replaceAll("/", "."));
}
