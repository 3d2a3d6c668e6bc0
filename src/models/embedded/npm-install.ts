import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { proxyVariables } from "../../http/proxy.ts";
import { withLock } from "./cache.ts";
import type { Job } from "./progress.ts";

const INSTALL_MS = 15 * 60_000;
/** The runtimes' install scripts would only add GPU libraries. */
const FLAGS = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
/** `npm start` and `npx` pass on settings of their own, which would send the packages elsewhere. */
const HERE = ["--prefix=.", "--global=false"];

interface Install {
  folder: string;
  dependencies: Record<string, string>;
  flags?: string[];
  env: NodeJS.ProcessEnv;
  onStart(): void;
}

/** Has npm fill a folder of the cache, unless it is there. A rejection's message is fit to show. */
export async function installOnce(install: Install, job: Job): Promise<void> {
  const { folder } = install;
  if (existsSync(folder)) return;
  try {
    await withLock(dirname(folder), job, async () => existsSync(folder) || runNpm(install, job));
  } catch (error) {
    throw new Error(reasonOf(error));
  }
}

/** The folder appears only when npm has succeeded. */
async function runNpm(install: Install, { signal }: Job): Promise<void> {
  const { folder, dependencies, flags = [], env, onStart } = install;
  onStart();
  const draft = `${folder}.part`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft);
  await writeFile(join(draft, "package.json"), JSON.stringify({ private: true, dependencies }));
  await promisify(execFile)("npm", ["install", ...FLAGS, ...HERE, ...flags], {
    cwd: draft,
    env: { ...env, ...proxyVariables() },
    signal,
    timeout: INSTALL_MS,
    shell: process.platform === "win32",
  });
  await rename(draft, folder);
}

/** npm's code alone, because its other lines may quote a registry's address with a password. */
function reasonOf(error: unknown): string {
  const { stderr, path, code, message } = error as NodeJS.ErrnoException & { stderr?: string };
  if (path === "npm") return "npm was not found";
  if (stderr === undefined) return message;
  return `npm failed with ${/\bcode (\w+)/.exec(stderr)?.[1] ?? code ?? "a timeout"}`;
}
