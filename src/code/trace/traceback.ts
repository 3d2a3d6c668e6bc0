import { isAbsolute, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { numbered, type Sources } from "./sources.ts";

const MOST_FRAMES = 8;
const MOST_MENTIONS = 400;
const LONGEST_LINE = 1000;
const LINES_BEFORE = 4;
const LINES_AFTER = 2;

const PYTHON_FRAME = /File "([^"]+)", line (\d+)/;
const JAVA_FRAME = /\bat (?:\S*\/)?((?:[\w$]+\.)*)[\w$]+\.[\w$<>]+\(([\w$]+\.(?:java|kt)):(\d+)\)/;
const PLACE = /(?:^|[\s("'])([^\s("':]+\.[a-z]{1,4})(?::\[?|\()(\d+)/;
const LIBRARIES = new Set(["node_modules", "site-packages", "vendor"]);

interface Mention {
  path: string;
  line: number;
}

/** The project's code at each place that a traceback, a panic or a compiler names. */
export async function mapTraceback(output: string, sources: Sources): Promise<string> {
  const files = await sources.project.list();
  const blocks = new Map<string, string>();
  for (const { path, line } of mentionsIn(output, sources.project.root)) {
    const file = await fileFor(path, files, sources);
    const lines = file && (await sources.lines(file));
    if (!file || !lines || line < 1 || line > lines.length) continue;
    const first = Math.max(1, line - LINES_BEFORE);
    const code = lines
      .slice(first - 1, line + LINES_AFTER)
      .map((text, index) => numbered(first + index, text, first + index === line));
    blocks.set(`${sources.shownPath(file)}:${line}`, code.join("\n"));
  }
  const all = [...blocks].map(([place, code]) => `${place}\n${code}`);
  // Python ends with the innermost frame, and the others start with it.
  const hidden = all.length - MOST_FRAMES;
  if (hidden > 0) all.splice(MOST_FRAMES / 2, hidden, `… ${hidden} more places`);
  return all.join("\n\n");
}

function mentionsIn(output: string, root: string): Mention[] {
  const mentions = new Map<string, Mention>();
  for (const text of output.split("\n")) {
    const mention = mentionIn(text.slice(0, LONGEST_LINE), root);
    if (mention) mentions.set(`${mention.path}:${mention.line}`, mention);
    if (mentions.size === MOST_MENTIONS) break;
  }
  return [...mentions.values()];
}

function mentionIn(text: string, root: string): Mention | undefined {
  const java = JAVA_FRAME.exec(text);
  if (java) return { path: `${java[1]?.replaceAll(".", "/")}${java[2]}`, line: Number(java[3]) };
  const python = PYTHON_FRAME.exec(text);
  if (python?.[1]) return { path: python[1], line: Number(python[2]) };
  // The root's own path may hold spaces, so it is taken out first.
  const plain = text.replace(/file:\/\/[^\s:)]+/, pathOfUrl).replace(`${root}/`, "\0");
  const [, path, line] = PLACE.exec(plain) ?? [];
  return path ? { path: path.replace("\0", `${root}/`), line: Number(line) } : undefined;
}

function pathOfUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    return url;
  }
}

/** Go's tests and Java give only the end of a path, which counts when just one file has it. */
async function fileFor(
  path: string,
  files: string[],
  sources: Sources,
): Promise<string | undefined> {
  const exact = relative(sources.project.root, resolve(sources.project.cwd, path));
  const isForeign = (part: string): boolean =>
    LIBRARIES.has(part) || part === sources.project.scratchFolder;
  if (path.includes("\0") || exact.split("/").some(isForeign)) return undefined;
  if (await sources.lines(exact)) return exact;
  if (isAbsolute(path)) return undefined;
  const matches = files.filter((file) => `/${file}`.endsWith(`/${path.replace(/^\.\//, "")}`));
  const near = matches.filter((file) => !sources.shownPath(file).startsWith("../"));
  return [near, matches].find((found) => found.length === 1)?.[0];
}
