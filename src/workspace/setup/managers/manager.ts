/** One way to install a project. */
export interface Install {
  /** Runs with the package registries in reach. */
  fetch: string;
  /** Installs the project itself, with no network. */
  build?: string;
  /** The packages' own scripts, with no network. The packages are kept if these fail. */
  scripts?: string;
  /** Removes what would be in the way after a failure. */
  undo?: string;
  /** What this way leaves out, as a sentence. */
  caveat?: string;
}

export interface Project {
  /** Tried in order until one works. Empty when there is nothing to install. */
  installs: Install[];
  /** Where to install, from the repository's root, if not in the project's own folder. */
  installFolder?: string;
  test?: string;
}

/** The folder of a manifest in the untouched repository. Names are relative to it. */
export interface Folder {
  /** From the repository's root, which is "". */
  path: string;
  /** Every file at or under it. */
  files: string[];
  has(name: string): boolean;
  /** Empty for a file that is missing. */
  text(name: string): Promise<string>;
  /** This folder or the closest above it that has one of the files. */
  nearest(names: string[]): Folder | undefined;
}

export interface Manager {
  manifests: RegExp;
  /** Files in its language. */
  sources: RegExp;
  /** Undefined when the manifest describes no project, as one that only configures a linter. */
  read(folder: Folder): Promise<Project | undefined>;
}

export function chain(...commands: (string | false | undefined)[]): string {
  return commands.filter(Boolean).join(" && ");
}

/** A broken manifest is for its package manager to report. */
export function parsed(parse: (text: string) => unknown, text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => new Map(Object.entries(inner ?? {})).get(key), value);
}

export function keysOf(value: unknown): string[] {
  return Object.keys(value ?? {});
}

export function stringsOf(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}
