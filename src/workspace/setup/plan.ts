import { posix } from "node:path";
import { isTestFile } from "../../code/test-files.ts";
import type { StartingFiles } from "../checkout/starting-files.ts";
import { foldersOf } from "../checkpoints/scan.ts";
import { quote } from "../sandbox/shell-words.ts";
import { cargo, go, maven } from "./managers/compiled.ts";
import type { Folder, Install, Manager } from "./managers/manager.ts";
import { node } from "./managers/node.ts";
import { python } from "./managers/python.ts";

/** How to set a repository up. Every command starts in the working folder. */
export interface Plan {
  /** For each project that needs installing, the ways to try in order. */
  projects: Install[][];
  hasManifest: boolean;
  test?: string | undefined;
}

const MANAGERS = [python, node, go, cargo, maven];
const NOT_A_PROJECT =
  /(^|\/)(\.[^/]*|docs?|website|examples?|samples?|demos?|bench\w*|fuzz|tests?|testdata|fixtures|vendor|third_party|node_modules|scripts|tools)(\/|$)/;
const DEEPEST_PROJECT = 2;
const MOST_PROJECTS = 4;

/** What the manifests and lock files of the untouched repository call for. */
export async function planFromManifests(files: StartingFiles): Promise<Plan> {
  const found = [];
  for (const manager of MANAGERS) {
    for (const folder of projectFolders(files, manager)) {
      const project = await manager.read(folder);
      const tests = folder.files.filter((file) => manager.sources.test(file) && isTestFile(file));
      const isBelow = !files.folders.includes(folder.path);
      if (project) found.push({ ...project, folder: folder.path, tests: tests.length, isBelow });
    }
  }
  // A package.json that only brings a formatter to a Python project is not worth an install.
  const tested = found.filter(({ tests, isBelow }) => tests > 0 && !isBelow);
  const atTop = found.filter(({ isBelow }) => !isBelow);
  const below = found.filter(({ tests, isBelow }) => tests > 0 && isBelow);
  const chosen = [tested, [...atTop, ...below], found].find(({ length }) => length > 0) ?? [];
  const projects = chosen.sort((a, b) => b.tests - a.tests).slice(0, MOST_PROJECTS);
  const from = (folder: string, script: string | undefined): string | undefined => {
    const path = files.shown(folder);
    return path && script ? `cd ${quote(`./${path}`)} && ${script}` : script;
  };
  const main = projects.find(({ test }) => test);
  return {
    hasManifest: projects.length > 0,
    projects: projects
      .filter(({ installs }) => installs.length > 0)
      .map(({ installs, folder, installFolder = folder }) =>
        installs.map(({ fetch, build, scripts, undo, caveat }) => ({
          fetch: from(installFolder, fetch) ?? fetch,
          build: from(installFolder, build),
          scripts: from(installFolder, scripts),
          undo: from(installFolder, undo),
          caveat,
        })),
      ),
    // From a part of a larger project, the runners test only that part.
    test: main?.isBelow ? from(main.folder, main.test) : main?.test,
  };
}

/** As one command, for the `setup` key. */
export function scriptOf(installs: Install[]): string {
  const steps = installs.flatMap(({ fetch, build, scripts }) =>
    [fetch, build, scripts].flatMap((step) => step ?? []),
  );
  return steps.map((step) => (step.startsWith("cd ") ? `(${step})` : step)).join(" &&\n");
}

/** What runs unless it fails. */
export function firstChoice({ projects }: Pick<Plan, "projects">): string {
  return scriptOf(projects.flatMap((ways) => ways.slice(0, 1)));
}

/** The nearest folder at or above the working folder that has a manifest, or else those just below. */
function projectFolders(files: StartingFiles, { manifests }: Manager): Folder[] {
  const withManifest = new Set(
    files.paths.filter((path) => manifests.test(posix.basename(path))).map(parentOf),
  );
  const above = files.folders.find((folder) => withManifest.has(folder));
  const below = [...withManifest].filter((folder) => {
    const path = files.shown(folder);
    const isNested = [...foldersOf([folder])].some((outer) => withManifest.has(outer));
    return !isNested && !NOT_A_PROJECT.test(path) && path.split("/").length <= DEEPEST_PROJECT;
  });
  const paths = above === undefined ? below.slice(0, MOST_PROJECTS) : [above];
  return paths.map((path) => folderAt(files, path));
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

function folderAt(files: StartingFiles, path: string): Folder {
  const prefix = path && `${path}/`;
  const own = files.paths.flatMap((file) =>
    file.startsWith(prefix) ? [file.slice(prefix.length)] : [],
  );
  const names = new Set(own);
  const folder: Folder = {
    path,
    files: own,
    has: (name) => names.has(name),
    text: async (name) => (names.has(name) && (await files.texts([prefix + name]))[0]) || "",
    nearest(wanted) {
      if (wanted.some(folder.has)) return folder;
      return path ? folderAt(files, parentOf(path)).nearest(wanted) : undefined;
    },
  };
  return folder;
}
