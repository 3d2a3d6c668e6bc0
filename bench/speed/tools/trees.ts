/** The repositories that the tools are timed on. */
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

export const SIZES = ["small", "large", "huge", "node"] as const;
export type Size = (typeof SIZES)[number];

const OWN_FOLDER = resolve(import.meta.dirname, "../../..");
/** Django has about this many files, two to a folder, of 6 KB each. */
const LARGE_FILES = 7000;
const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null" };
const AUTHOR = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"];

/** Every tree has this file, for the tools that need a known name. */
export const PROBE = "probe/pricing.py";
export const PROBE_TEXT = `RATE = 0\n\n\ndef probe_price(amount):\n    return amount * RATE\n`;

export function run(cwd: string, program: string, ...args: string[]) {
  return promisify(execFile)(program, args, { cwd, env: GIT_ENV, maxBuffer: 2 ** 28 });
}

export async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await run(cwd, "git", ...AUTHOR, "-c", "gc.auto=0", ...args)).stdout.trimEnd();
}

/** A repository with one packed commit. `large` is a repository whose files stand in for generated ones. */
export async function makeTree(folder: string, size: Size, large: string | undefined) {
  const fillLarge = (place: string, seed: number) =>
    large ? copyHead(large, place) : generate(place, LARGE_FILES, seed);
  if (size === "small") generate(folder, 19, 0);
  if (size === "large") await fillLarge(folder, 0);
  if (size === "node") await copyHead(OWN_FOLDER, folder);
  for (let copy = 0; size === "huge" && copy < 10; copy++) {
    await fillLarge(join(folder, `copy${copy}`), copy);
  }
  write(join(folder, PROBE), PROBE_TEXT);
  await git(folder, "init", "--quiet", "--initial-branch=main");
  await git(folder, "add", "--all", "--force");
  await git(folder, "commit", "--quiet", "--message=Start");
  // Looking for deltas among so many similar files would take minutes.
  await git(folder, "repack", "-adq", "--window=0");
}

/** Gives a checkout of the `node` tree its dependencies, as an install would. */
export async function addDependencies(checkout: string): Promise<void> {
  await run(checkout, "cp", "-a", join(OWN_FOLDER, "node_modules"), ".");
}

async function copyHead(repository: string, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  await run(folder, "sh", "-c", 'git -C "$0" archive HEAD | tar -x', repository);
}

function generate(folder: string, files: number, seed: number): void {
  for (let file = 0; file < files; file++) {
    const path = `app${file % 20}/part${Math.floor(file / 200)}/unit${file % 100}/module${file}`;
    const functions = Array.from({ length: 60 }, (_, at) => {
      const name = `step_${seed}_${file}_${at}`;
      return `def ${name}(order):\n    """Adds ${at} to the order."""\n    return order.total + ${at}\n`;
    });
    write(join(folder, `${path}.${file % 5 < 2 ? "py" : "txt"}`), functions.join("\n\n"));
  }
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
