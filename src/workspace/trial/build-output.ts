/** Keeps what was built from one side's code away from the other side. */
import { mkdir, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isCacheName } from "../checkpoints/scan.ts";
import { entryAt, readText } from "../commands/workspace-files.ts";
import { remove } from "../files/disk.ts";
import { SCRATCH_FOLDER } from "../sandbox/port.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";
import { stepsOf } from "./test-command.ts";
import { packageScripts } from "./test-plan.ts";

const DEPENDENCIES =
  /(^|\/)(node_modules|\.?venv|\.tox|\.nox|vendor|\.yarn|\.pnp\.\w+|\.git)(\/|$)/;
const BUILD_FOLDER =
  /(^|\/)(_?build|dist([\w-]*)|\.?out(put)?|libs?|esm?|cjs|target|\.tshy-build)$/;
const NO_CODE =
  /(^|\/)(coverage|htmlcov|\.tap|\.husky|\.env|.*\.(log|lock)|package-lock\.json)(\/|$)/;
const INSTALL =
  /\b(npm|pnpm|yarn|bun) (ci|i|install|add)\b|^yarn( -|$)|\b(pip3?|poetry|pipenv|pdm|bundle|composer) install\b|\buv sync|venv(?!\/bin)|node_modules(?!\/\.bin)|\bgo (mod|get|install)\b|\bcargo |\bmvnw? |\b(apt|apt-get|corepack|curl|wget) /;

/**
 * Python's bytecode and TypeScript's notes on a build can outlive their sources. Cargo goes by dates,
 * and keeps its `target` for the sake of the dependencies.
 */
const FORGET_CACHES = String.raw`find . \( -name '.?*' -o -name node_modules -o -name target \) -prune \
  -o \( -path '*/__pycache__/*' -o -name '*.tsbuildinfo' \) -type f -exec rm -f {} + \
  -o -name '*.rs' -exec touch {} +`;

/** Only for use while the workspace's lock is held. */
export class BuildOutput {
  readonly #workspace: ThreadWorkspace;
  readonly #changed: Set<string>;
  readonly #aside: string;
  readonly #moved: string[] = [];
  readonly #installed = new Set<string>();
  #hasBegun = false;
  #isNeeded = false;

  /** `changed` are the paths of the code that differs between the sides. */
  constructor(workspace: ThreadWorkspace, changed: string[]) {
    this.#workspace = workspace;
    this.#changed = new Set(changed.map(stemOf));
    this.#aside = join(workspace.root, "..", "set-aside");
  }

  /** Clears the files that lie there of all output, and gives the script that builds it anew. */
  async clear(): Promise<string> {
    if (!this.#hasBegun) await remove(this.#aside);
    for (const path of await this.#outputs()) {
      const place = join(this.#workspace.root, path);
      if (this.#hasBegun) await remove(place);
      else {
        await mkdir(this.#aside, { recursive: true });
        await rename(place, join(this.#aside, String(this.#moved.push(path))));
      }
    }
    this.#hasBegun = true;
    this.#isNeeded ||= [...this.#moved, ...this.#workspace.tree.products].some(mayBeBuilt);
    return [FORGET_CACHES, ...(this.#isNeeded ? await this.#buildSteps() : [])].join(" && ");
  }

  /** For tests that seem to need a build, though no output of one was found. False when that changes nothing. */
  async require(): Promise<boolean> {
    if (this.#isNeeded) return false;
    this.#isNeeded = true;
    return (await this.#buildSteps()).length > 0;
  }

  /** What lies there now was made by an install, and is treated as set-up's products are. */
  keepInstalled(): void {
    for (const path of this.#workspace.tree.leftOut) this.#installed.add(withoutSlash(path));
  }

  /** Returns the output that was there at first, which belongs to the team's own files. */
  async restore(): Promise<void> {
    if (!this.#hasBegun) return;
    const { root } = this.#workspace;
    for (const path of await this.#outputs()) await remove(join(root, path));
    for (const [index, path] of this.#moved.entries()) {
      const place = join(root, path);
      // A test may have left a link where the folder was.
      if (!(await entryAt(root, dirname(place)))?.isDirectory()) continue;
      await remove(place);
      await rename(join(this.#aside, String(index + 1)), place);
    }
    await remove(this.#aside);
  }

  /** All that git ignores, but for dependencies. What set-up made stays, unless the change outdates it. */
  async #outputs(): Promise<string[]> {
    const { root, tree } = this.#workspace;
    const isOutdated = (path: string): boolean =>
      BUILD_FOLDER.test(path) || this.#changed.has(stemOf(path));
    const ignored = tree.leftOut.map(withoutSlash);
    const candidates = [
      ...ignored.filter((path) => !this.#installed.has(path) || isOutdated(path)),
      ...tree.products.filter(isOutdated),
    ];
    const outputs: string[] = [];
    for (const path of new Set(candidates)) {
      const has = (name: string): Promise<unknown> => entryAt(root, join(root, path, name));
      const isCargos = basename(path) === "target" && (await has("../Cargo.toml"));
      if (DEPENDENCIES.test(path) || isCargos || (await has("pyvenv.cfg"))) continue;
      if ((await has("")) && !(await this.#isSubmodule(path))) outputs.push(path);
    }
    return outputs;
  }

  async #isSubmodule(path: string): Promise<boolean> {
    const args = ["ls-files", "-z", "--", `:(literal)${path}`];
    return (await this.#workspace.tree.git.list(args)).length > 0;
  }

  /** What the repository's `setup` does besides installing, or else its package's build script. */
  async #buildSteps(): Promise<string[]> {
    const setup = this.#workspace.setup.configured ?? "";
    const steps = setup.split("\n").flatMap((line) => stepsOf(line, {}));
    const own = steps.filter((step) => !INSTALL.test(step) && !step.startsWith("#"));
    if (own.length > 0) return [`export npm_config_offline=true && {\n${own.join("\n")}\n}`];
    const scripts = await packageScripts(this.#workspace, ".");
    const name = ["build", "compile", "prepare"].find((each) => scripts[each]);
    if (name) return [`npm run ${name}`];
    const { root, cwd } = this.#workspace;
    return /^build *:/m.test((await readText(root, join(cwd, "Makefile"))) ?? "")
      ? ["make build"]
      : [];
  }
}

/** The folders that hold installed packages, from the root. */
export function dependencyFolders({ tree }: ThreadWorkspace): string[] {
  const inHome = [".local", "go/pkg/mod", ".m2/repository", ".cargo/registry/src"];
  const own = [...tree.products, ...tree.leftOut].filter(
    (path) => DEPENDENCIES.test(path) && basename(path) !== ".git",
  );
  return [...own, ...inHome.map((folder) => `${SCRATCH_FOLDER}/home/${folder}`)];
}

/** Cargo and Maven build their `target` when they test. */
function mayBeBuilt(path: string): boolean {
  const name = basename(path);
  return !DEPENDENCIES.test(path) && !NO_CODE.test(path) && !isCacheName(name) && name !== "target";
}

function stemOf(path: string): string {
  return basename(path).replace(/(?<=.)\..*/, "");
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, "");
}
