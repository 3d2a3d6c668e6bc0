import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { proxyVariables } from "../../http/proxy.ts";

/** Where the machine's toolchains and their settings are looked for. */
export interface Machine {
  env: Record<string, string | undefined>;
  home: string;
}

export function thisMachine(): Machine {
  return { env: { ...process.env, ...proxyVariables() }, home: homedir() };
}

export function pathFolders(machine: Machine): string[] {
  return (machine.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** True for the folder itself too. */
export function isWithin(path: string, folder: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

/** A path that does not exist stays as it is. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

export function textOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
