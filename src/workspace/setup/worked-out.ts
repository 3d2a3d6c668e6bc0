import { posix } from "node:path";
import type { Preparer } from "../../team/tool.ts";
import type { StartingFiles } from "../checkout/starting-files.ts";
import { isCacheName } from "../checkpoints/scan.ts";
import { digest } from "../files/disk.ts";
import { withLock } from "../files/lock.ts";
import type { TreeEntry } from "../git/git.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";
import { filesNamedIn, isLockfile, machineOf, restoreProducts, storeProducts } from "./cache.ts";
import { hasConsent, needsApproval, readNote, writeNote } from "./consent.ts";
import { install } from "./install.ts";
import { instructionPaths, questionFor, readAnswer } from "./instructions.ts";
import { cacheFolder, INSTALLING, type Job, runScript } from "./job.ts";
import { firstChoice, type Plan } from "./plan.ts";
import { findProducts, type Outcome, putBack, type Receipt, setAside } from "./products.ts";
import { withheldBecause } from "./words.ts";

/** Products of these names come from the registries. Any other was built from the project's code. */
const INSTALLED = /^(node_modules|\.venv|\.yarn|\.pnp\..*|_|[\w-]+[-.]lock(\.\w+)?)$/;
/** The package managers' own settings decide what an install brings too. */
const MANAGER_SETTINGS =
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pnpm-workspace\.yaml|uv\.toml|rust-toolchain.*|.*\.patch)$/;

/** Downloads that are unpacked by now, and would double each copy. */
const DROP_DOWNLOADS =
  "cd && rm -rf .npm .cache/pip .cache/uv .cache/pypoetry .cache/yarn .cache/pnpm " +
  '.local/share/pnpm/store "$TMPDIR"';

export interface Work extends Job {
  files: StartingFiles;
  plan: Plan;
  preparer: Preparer | undefined;
}

/** Sets the work tree up with no `setup` in the settings. `isNew` when it was not in the cache. */
export async function setUpAsWorkedOut(work: Work): Promise<Receipt & { isNew: boolean }> {
  const { now, tree, plan, signal } = work;
  const entries = await now.history.git.entries(now.start.checkpoint);
  const key = cacheKey(work, entries);
  const nothing = { key, products: tree.products, isNew: false };
  const wantsModel = await questionFor(work.files, lacking(work, {}));
  if (plan.projects.length === 0 && !wantsModel)
    return { ...nothing, outcome: { test: plan.test } };
  const failure = await refusalOf(work, firstChoice(plan));
  if (failure) return { ...nothing, outcome: { test: plan.test, failure } };

  const anyCommit = cacheFolder(work, key);
  const thisCommit = cacheFolder(work, digest([key, now.start.checkpoint]));
  return work.report.during(INSTALLING, () =>
    withLock(anyCommit, signal, async () => {
      for (const cache of [anyCommit, thisCommit]) {
        const restored = await restoreProducts(cache, tree.root, signal);
        if (restored) return { ...nothing, products: restored.products, outcome: restored.outcome };
      }
      await tree.reset(now.start.checkpoint);
      await setAside(tree, entries);
      const outcome = await installUntouched(work);
      const products = await findProducts(tree.root, entries);
      // With nobody to ask the model, as in `troupe doctor`, the result is not all that it could be.
      if (!outcome.failure && (work.preparer || !wantsModel)) {
        // A model's command may read any file, and a second-best install deserves another try.
        const isPlain = !wantsModel && !outcome.isFromModel && !outcome.caveats?.length;
        const isPortable = isPlain && products.every(isInstalled);
        const cache = isPortable ? anyCommit : thisCommit;
        await storeProducts(cache, tree.root, { products, outcome }, signal);
      }
      await putBack(tree, entries);
      return { key, products, outcome, isNew: true };
    }),
  );
}

function isInstalled(path: string): boolean {
  const name = posix.basename(path);
  return name === SCRATCH_FOLDER || isCacheName(name) || INSTALLED.test(name);
}

function cacheKey({ plan, now, files, repo, settings }: Work, entries: TreeEntry[]): string {
  const commands = plan.projects.flat().map(({ fetch }) => fetch);
  const instructions = plan.projects.length > 0 && plan.test ? [] : instructionPaths(files);
  const inputs = entries.filter(
    ({ path }) => isLockfile(path) || MANAGER_SETTINGS.test(path) || instructions.includes(path),
  );
  const named = filesNamedIn(commands.join(" "), now.start.part, entries);
  return digest([plan, inputs, named, repo.env, machineOf(settings.sandbox)]);
}

function lacking(
  { plan, repo }: Work,
  { failure }: Outcome,
): { setup: boolean; test: boolean; failure: string | undefined } {
  return { setup: !plan.hasManifest || Boolean(failure), test: !plan.test && !repo.test, failure };
}

async function refusalOf(work: Work, script: string): Promise<string | undefined> {
  if (await hasConsent(work, script, work.preparer)) return undefined;
  return withheldBecause(needsApproval(work.settings), script);
}

async function installUntouched(work: Work): Promise<Outcome> {
  let outcome: Outcome = { ...(await install(work, work.plan.projects)), test: work.plan.test };
  const lacks = lacking(work, outcome);
  const question = await questionFor(work.files, lacks);
  if (question) {
    // It is kept with the thread, so that another machine neither pays for it again nor gets another.
    let { answer } = await readNote(work);
    if (!answer && work.preparer) {
      answer = readAnswer(await work.preparer.consult(question));
      await writeNote(work, { answer });
    }
    const { setup, test } = answer ?? {};
    outcome.test = test || outcome.test;
    if (setup && lacks.setup) {
      const projects = [[{ fetch: setup }]];
      const failure = await refusalOf(work, firstChoice({ projects }));
      const installed = failure ? { failure } : await install(work, projects);
      outcome = { ...installed, test: outcome.test, isFromModel: true };
    }
  }
  if (outcome.script) await runScript(work, DROP_DOWNLOADS);
  return outcome;
}
