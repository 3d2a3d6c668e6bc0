import { execFile } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isRecord } from "../../team/text/text.ts";
import { ConfigError } from "../config-error.ts";
import { hideSecrets } from "../secrets.ts";
import { readTextFile } from "../text-file.ts";

export function isTeamModule(file: string): boolean {
  return /\.[cm]?js$/i.test(file);
}

/** Runs the module and returns its default export. */
export async function importTeam(file: string, secrets: string[]): Promise<unknown> {
  // Node's own error for a missing file speaks of the importer, which is us.
  readTextFile(file);
  const path = realpathSync(file);
  // Node keeps a module by its address, and a CommonJS one by its path too.
  const url = `${pathToFileURL(path).href}?saved=${statSync(path).ctimeMs}`;
  delete createRequire(import.meta.url).cache[path];
  let exported: unknown;
  try {
    exported = (await import(url)).default;
  } catch (error) {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    const line = lineIn(stack, url) || lineIn(stack, path) || (await syntaxLine(error, path));
    const reason = error instanceof Error ? error.message : String(error);
    const hint = /Unexpected token 'export'|outside a module/.test(reason)
      ? ". Rename the file to end in .mjs."
      : "";
    const message = `${file}${line}: The module failed to load: ${reason}${hint}`;
    throw new ConfigError(hideSecrets(message, secrets));
  }
  if (isRecord(exported)) return exported;
  throw new ConfigError(
    `${file}: Its default export is not a team. End it with: export default { name, roles };`,
  );
}

/** Such as `:12`. */
function lineIn(trace: string, location: string): string {
  return /^:\d+/.exec(trace.split(location)[1] ?? "")?.[0] ?? "";
}

/** An ES module's syntax error has no position, which Node prints only when it checks the file. */
async function syntaxLine(error: unknown, path: string): Promise<string> {
  if (!(error instanceof SyntaxError)) return "";
  return new Promise((resolve) => {
    execFile(process.execPath, ["--check", path], (_failure, _output, complaint) =>
      resolve(lineIn(complaint, path)),
    );
  });
}
