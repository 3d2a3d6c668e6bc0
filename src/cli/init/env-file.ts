import { randomUUID } from "node:crypto";
import { existsSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { parse } from "dotenv";
import { ConfigError } from "../../config/config-error.ts";
import type { Env } from "../../config/field.ts";
import { readTextFile } from "../../config/text-file.ts";

/** `undefined` turns a variable's line into a comment, so that its value is not lost. */
export type Changes = Record<string, string | undefined>;

export interface Setup {
  env: Env;
  /** Writes to `.env` at once. */
  save(changes: Changes): void;
}

/** A whole assignment, as a quoted value may span lines that look like assignments themselves. */
const ASSIGNMENT =
  /^([ \t]*(?:export[ \t]+)?)([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*('(?:\\'|[^'])*'|"(?:\\"|[^"])*"|`(?:\\`|[^`])*`|[^#\n]*?)([ \t]*(?:#.*)?)$/gm;

export function readEnvFile(file: string): string {
  return existsSync(file) ? readTextFile(file) : "";
}

/** Replaces the file in one step, so that it is never half written or readable by others. */
export function saveEnvFile(file: string, changes: Changes): void {
  const text = applyChanges(readEnvFile(file), changes);
  const target = existsSync(file) ? realpathSync(file) : file;
  const draft = `${target}.${randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx" });
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      `${file} cannot be written (${code}). Run troupe init in a folder of your own.`,
    );
  }
}

export function applyChanges(text: string, changes: Changes): string {
  const written = new Set<string>();
  const edited = text.replace(ASSIGNMENT, (whole, start, key: string, old, comment) => {
    const name = key.toUpperCase();
    if (!Object.hasOwn(changes, name)) return whole;
    written.add(name);
    const value = changes[name];
    if (value === undefined) return old ? whole.replace(/^/gm, "# ") : whole;
    return `${start}${name}=${quoted(name, value)}${comment.replace(/^#/, " #")}`;
  });
  const added = Object.entries(changes).flatMap(([name, value]) =>
    value === undefined || written.has(name) ? [] : [`${name}=${quoted(name, value)}\n`],
  );
  return (/[^\n]$/.test(edited) ? `${edited}\n` : edited) + added.join("");
}

function quoted(name: string, value: string): string {
  if (/^[\w@%+=:,./-]*$/.test(value)) return value;
  // A backslash before the closing quote would join the following lines to this one.
  const forms = value.endsWith("\\") ? [value] : [`'${value}'`, `"${value}"`, `\`${value}\``];
  const form = forms.find(
    (text) => !text.slice(1, -1).includes(text.charAt(0)) && parse(`A=${text}`).A === value,
  );
  if (form === undefined) {
    throw new ConfigError(`.env cannot hold this value of ${name}. Set it in the environment.`);
  }
  return form;
}
