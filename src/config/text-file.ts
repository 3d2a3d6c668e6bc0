import { readFileSync, statSync } from "node:fs";
import { decodeUnicode } from "../team/text/encoding.ts";
import { ConfigError } from "./config-error.ts";

const MAX_BYTES = 1024 * 1024;

/** The text of a settings, team or `.env` file, with plain line ends. */
export function readTextFile(path: string): string {
  const bytes = readBytes(path);
  const text = decodeUnicode(bytes);
  if (text === undefined || text.includes("\0")) {
    throw new ConfigError(`${path} is not UTF-8 text. Save it again as UTF-8.`);
  }
  return text.replace(/\r\n?/g, "\n");
}

function readBytes(path: string): Buffer {
  let problem: string;
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) problem = "is a folder, not a file";
    else if (stats.size > MAX_BYTES) problem = "is larger than the limit of 1 MB";
    else return readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
  }
  throw new ConfigError(`${path} ${problem}.`);
}
