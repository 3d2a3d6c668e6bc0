import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { digest, entryAt, remove } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import type { TreeEntry } from "../git/git.ts";
import type { CommandResult } from "../sandbox/port.ts";
import { filesNamedIn, isLockfile, machineOf, restoreProducts, storeProducts } from "./cache.ts";
import { cacheFolder, endingOf, INSTALLING, type Job, runScript, tailOf } from "./job.ts";
import { findProducts, readReceipt, removeReceipt, writeReceipt } from "./products.ts";

const MAX_TEXT_BYTES = 2 ** 20;
const MIN_SECRET_LENGTH = 8;

/** Where package managers write down credentials. */
const CREDENTIAL_FILE =
  /^(\..*rc(\.yml)?|\.env.*|.*credentials.*|auth\.\w+|settings\.xml|.*\.(conf|log))$/;

export class SetupError extends Error {}

/**
 * Gives the work tree what the repository's `setup` makes, from the cache or by running it.
 * It runs on the repository's own files, never on the team's: edited install scripts could
 * otherwise read `setupEnv` and poison the cache of other threads.
 */
export async function setUpAsConfigured(job: Job, script: string): Promise<void> {
  const { now, tree, signal } = job;
  const entries = await now.history.git.entries(now.start.checkpoint);
  const key = cacheKey(job, script, entries);
  const done = await readReceipt(tree);
  tree.products = done?.products ?? [];
  if (done?.key === key) return;
  await removeReceipt(tree);
  const cache = cacheFolder(job, key);
  const products = await job.report.during(INSTALLING, () =>
    withLock(cache, signal, async () => {
      await remove(tree.root);
      await mkdir(tree.root);
      tree.products = [];
      const checkOut = (): Promise<void> => tree.reset(now.start.checkpoint);
      const restored = await restoreProducts(cache, tree.root, signal, checkOut);
      if (restored) return restored.products;
      await run(job, script).catch(async (error) => {
        // What it left half done may hold its secrets.
        await remove(tree.root);
        throw error;
      });
      const secrets = Object.values(job.repo.setupEnv).filter(
        (value) => value.length >= MIN_SECRET_LENGTH,
      );
      for (const path of secrets.length > 0 ? await findProducts(tree.root, entries) : []) {
        await removeLeaks(join(tree.root, path), secrets);
      }
      const products = await findProducts(tree.root, entries);
      await storeProducts(cache, tree.root, { products }, signal);
      return products;
    }),
  );
  await writeReceipt(tree, { key, products });
}

function cacheKey({ repo, now, settings }: Job, script: string, entries: TreeEntry[]): string {
  const { part, checkpoint } = now.start;
  const lockfiles = entries.filter(({ path }) => isLockfile(path));
  const inputs =
    lockfiles.length > 0 ? [lockfiles, filesNamedIn(script, part, entries)] : checkpoint;
  const { env, setupEnv } = repo;
  return digest([script, inputs, env, Object.keys(setupEnv), ...machineOf(settings.sandbox)]);
}

async function run(job: Job, script: string): Promise<void> {
  const { env, setupEnv } = job.repo;
  const repo = { ...job.repo, env: { ...env, ...setupEnv } };
  const result = await runScript({ ...job, repo }, script, { network: "registries" });
  if (result.exitCode !== 0) throw new SetupError(describeFailure(job, result));
}

function describeFailure({ now: { source }, repo, settings }: Job, result: CommandResult): string {
  let output = result.output;
  for (const secret of Object.values(repo.setupEnv)) {
    if (secret.length >= 4) output = output.replaceAll(secret, "***");
  }
  const name = source.kind === "repo" ? source.name : undefined;
  const key = settings.commands?.setup ? "--setup" : `repos.${name}.setup`;
  const advice =
    result.limit === "time"
      ? `Raise ${name ? `repos.${name}` : "sandbox"}.timeout.`
      : `Check ${key}, and that the hosts it needs are in sandbox.registries.`;
  const quoted = tailOf(output) && ` Its output ends:\n${tailOf(output)}`;
  return `The setup${name ? ` of "${name}"` : ""} ${endingOf(result)}. ${advice}${quoted}`;
}

/** Links are not followed. */
async function removeLeaks(place: string, secrets: string[]): Promise<void> {
  const entry = await entryAt(place);
  if (entry?.isDirectory()) {
    for (const name of await readdir(place)) await removeLeaks(join(place, name), secrets);
  } else if (entry?.isFile() && entry.size <= MAX_TEXT_BYTES) {
    const bytes = CREDENTIAL_FILE.test(basename(place)) ? await readFile(place) : undefined;
    if (secrets.some((secret) => bytes?.includes(secret))) await rm(place);
  }
}
