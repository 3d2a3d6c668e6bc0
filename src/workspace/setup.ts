import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { SandboxSettings } from "../config/settings.ts";
import type { NamedRepo } from "./checkout/source.ts";
import type { Start } from "./checkout/start.ts";
import { digest, entryAt, remove } from "./disk.ts";
import { Git, type TreeEntry } from "./git.ts";
import { isWrittenSince } from "./left-out.ts";
import { withLock } from "./lock.ts";
import type { CommandResult, Sandbox } from "./sandbox/port.ts";
import { foldersOf } from "./scan.ts";
import { removeLeakedSecrets, restoreProducts, storeProducts } from "./setup-cache.ts";
import type { WorkTree } from "./work-tree.ts";

/** The files that decide what an install brings. */
const LOCKFILES = [
  /\.lockb?$|-lock\.(json|yaml)$|\.lockfile$|\.gradle(\.kts)?$|(^|\/)requirements.*\.(txt|in)$/,
  /(^|\/)(package\.json|npm-shrinkwrap\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile)$/,
  /(^|\/)(go\.(mod|sum|work)|Cargo\.toml|pom\.xml|Gemfile|composer\.json)$/,
];

export class SetupError extends Error {}

interface SetupJob {
  repo: NamedRepo;
  script: string;
  start: Start;
  tree: WorkTree;
  sandbox: Sandbox;
  sandboxSettings: SandboxSettings;
  dataDir: string;
  signal: AbortSignal;
}

/**
 * Gives the work tree what the repository's `setup` makes, from the cache or by running it.
 * It runs on the repository's own files, never on the team's: edited install scripts could
 * otherwise read `setupEnv` and poison the cache of other threads.
 */
export async function setUp(job: SetupJob): Promise<void> {
  const { repo, start, tree, signal } = job;
  const entries = await new Git(tree.git.directory).entries(start.checkpoint);
  const key = cacheKey(job, entries);
  const receipt = receiptOf(tree);
  if ((await entryAt(tree.root)) && (await entryAt(receipt))) {
    const done = await readReceipt(tree);
    tree.products = done.products;
    if (done.key === key) return;
  }
  await forgetSetup(tree);
  const cache = join(job.dataDir, "setups", digest([repo.settings.url, start.part]), key);
  tree.products = await withLock(cache, signal, async () => {
    await startAfresh(job);
    const restored = await restoreProducts(cache, tree.root, signal).catch(async () => {
      signal.throwIfAborted();
      await remove(cache);
      await startAfresh(job);
    });
    if (restored) return restored;
    await run(job).catch(async (error) => {
      // What it left half done may hold its secrets.
      await remove(tree.root);
      throw error;
    });
    const secrets = Object.values(repo.settings.setupEnv);
    await removeLeakedSecrets(tree.root, await findProducts(tree.root, entries), secrets);
    const products = await findProducts(tree.root, entries);
    await storeProducts(cache, tree.root, products, signal);
    return products;
  });
  await writeFile(`${receipt}.draft`, JSON.stringify({ key, products: tree.products }));
  await rename(`${receipt}.draft`, receipt);
}

/** The next `setUp` will not trust what is in the work tree. */
export function forgetSetup(tree: WorkTree): Promise<void> {
  return rm(receiptOf(tree), { force: true });
}

/** What `setup` made and the team has since written in. */
export async function changedProducts(tree: WorkTree): Promise<string[]> {
  const receipt = await entryAt(receiptOf(tree));
  if (!receipt) return [];
  const changed: string[] = [];
  for (const path of (await readReceipt(tree)).products) {
    const place = join(tree.root, path);
    if (!(await isWrittenSince(place, receipt.mtimeMs))) continue;
    changed.push((await entryAt(place))?.isDirectory() ? `${path}/` : path);
  }
  return changed;
}

async function readReceipt(tree: WorkTree): Promise<{ key: string; products: string[] }> {
  return JSON.parse(await readFile(receiptOf(tree), "utf8"));
}

function receiptOf(tree: WorkTree): string {
  return join(tree.git.directory, "setup.json");
}

function cacheKey(job: SetupJob, entries: TreeEntry[]): string {
  const { repo, script, start, sandboxSettings } = job;
  const lockfiles = entries.filter(({ path }) => LOCKFILES.some((pattern) => pattern.test(path)));
  // A script that the command names, as in `./scripts/setup.sh`, decides as much as a lockfile.
  const named = new Set(script.split(/[\s;&|"']+/).map((word) => posix.join(start.part, word)));
  const scripts = entries.filter(({ path }) => named.has(path));
  const inputs = lockfiles.length > 0 ? [lockfiles, scripts] : start.checkpoint;
  const machine = [process.platform, process.arch, process.versions.modules];
  const { kind, image } = sandboxSettings;
  const { env, setupEnv } = repo.settings;
  return digest([script, inputs, env, Object.keys(setupEnv), machine, kind, image]);
}

async function startAfresh({ tree, start }: SetupJob): Promise<void> {
  await remove(tree.root);
  await mkdir(tree.root);
  await tree.reset(start.checkpoint);
}

async function run({ repo, script, start, tree, sandbox, signal }: SetupJob): Promise<void> {
  const { env, setupEnv, timeoutMs } = repo.settings;
  const result = await sandbox.run({
    script,
    workspace: tree.root,
    cwd: join(tree.root, start.part),
    env: { ...env, ...setupEnv },
    network: "registries",
    ...(timeoutMs === undefined ? {} : { timeoutMs }),
    signal,
  });
  if (result.exitCode !== 0) throw new SetupError(describeFailure(repo, result));
}

function describeFailure({ name, settings }: NamedRepo, result: CommandResult): string {
  let output = result.output;
  for (const secret of Object.values(settings.setupEnv)) {
    if (secret.length >= 4) output = output.replaceAll(secret, "***");
  }
  const outcome = result.limit
    ? `ran into its ${result.limit} limit`
    : `failed with exit code ${result.exitCode}`;
  const advice =
    result.limit === "time"
      ? `Raise repos.${name}.timeout.`
      : `Check repos.${name}.setup, and that the hosts it needs are in sandbox.registries.`;
  const ending = output.trim().slice(-1500);
  const quoted = ending ? ` Its output ends:\n${ending}` : "";
  return `The setup of "${name}" ${outcome}. ${advice}${quoted}`;
}

/** The topmost paths that are not the repository's. */
async function findProducts(root: string, entries: TreeEntry[]): Promise<string[]> {
  const tracked = new Set(entries.map(({ path }) => path));
  const folders = foldersOf(tracked);
  const products: string[] = [];
  async function visit(folder: string): Promise<void> {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (folders.has(path)) {
        if (entry.isDirectory()) await visit(path);
      } else if (!tracked.has(path) && entry.name.toLowerCase() !== ".git") products.push(path);
    }
  }
  await visit("");
  return products;
}
