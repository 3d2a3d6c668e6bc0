/** A repository's instructions for agents. */
import { posix } from "node:path";
import { abridged, paragraphs } from "../../team/text/text.ts";
import type { StartingFiles } from "../checkout/starting-files.ts";

/** In each folder, the first of these that has any text counts. */
const NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MAX_CHARACTERS = 20_000;
const MAX_NESTED = 50;
const MAX_INCLUDED = 20;
/** A guide this short that names another guide is taken to point to it. */
const POINTER_LENGTH = 400;
const IMPORT = /(?<=(?:^|\s)@)[\w./-]+\.md\b/gi;
/** A link that was committed on Windows is a file that holds only its target. */
const POINTER = /^[\w./-]+\.md$|[\w./-]*\b(?:AGENTS|CLAUDE)\.md\b/g;

interface Guide {
  path: string;
  text: string;
}

export async function describeGuides(files: StartingFiles): Promise<string> {
  const sections: string[] = [];
  const seen = new Set<string>();
  let room = MAX_CHARACTERS;
  // The nearest guide gets its share of the length first, and is shown last.
  for (const folder of files.folders) {
    const own: string[] = [];
    for (const { path, text } of await guidesOf(files, folder, seen)) {
      own.push(quote(files.shown(path), text, room));
      room = Math.max(0, room - text.length);
    }
    sections.unshift(...own);
  }
  const nested = nestedGuides(files);
  if (sections.length + nested.length === 0) return "";
  return paragraphs(
    "Follow the repository's instructions. Where they differ, those nearest to a file count for it, " +
      "and what a person asks in the thread comes before them all.",
    ...sections,
    nested.length > 0 &&
      `Before you work in one of these folders, read its instructions:\n${nested.join("\n")}`,
  );
}

/** A folder's guide and the files that it points to, but for the texts in `seen`. */
async function guidesOf(files: StartingFiles, folder: string, seen: Set<string>): Promise<Guide[]> {
  const names = NAMES.map((name) => posix.join(folder, name));
  const queue = (await read(files, names)).slice(0, 1);
  const guides: Guide[] = [];
  for (const guide of queue) {
    if (seen.has(guide.text)) continue;
    seen.add(guide.text);
    guides.push(guide);
    if (queue.length < MAX_INCLUDED) queue.push(...(await read(files, targetsOf(guide))));
  }
  return guides;
}

async function read(files: StartingFiles, paths: string[]): Promise<Guide[]> {
  const texts = await files.texts(paths);
  return paths.flatMap((path, index) => {
    const text = texts[index]?.trimEnd();
    return text ? { path, text } : [];
  });
}

function targetsOf({ path, text }: Guide): string[] {
  const pointers = (text.length <= POINTER_LENGTH && text.match(POINTER)) || [];
  return [...new Set([...pointers, ...(text.match(IMPORT) ?? [])])]
    .slice(0, MAX_INCLUDED)
    .map((name) => posix.join(name.startsWith("/") ? "." : posix.dirname(path), name))
    .filter((target) => !target.startsWith("../"));
}

function quote(path: string, text: string, room: number): string {
  if (text.length <= room) return `The repository's ${path} says:\n${text}`;
  const shown = text.slice(0, text.lastIndexOf("\n", room) + 1);
  const line = shown.split("\n").length;
  return `The repository's ${path} says:\n${shown}[Cut here. Read ${path} for the rest, from line ${line}, before you begin.]`;
}

/** The guides of folders further down, of which most tasks need none. */
function nestedGuides(files: StartingFiles): string[] {
  const byFolder = new Map<string, string>();
  for (const name of NAMES) {
    for (const path of files.inPart.filter((each) => each.endsWith(`/${name}`))) {
      const folder = path.slice(0, -name.length - 1).replace(/(^|\/)\.claude$/, "");
      const isNew = !files.folders.includes(folder) && !byFolder.has(folder);
      if (isNew) byFolder.set(folder, files.shown(path));
    }
  }
  const depth = (path: string): number => path.split("/").length;
  const paths = [...byFolder.values()].sort((a, b) => depth(a) - depth(b));
  return abridged(paths, MAX_NESTED, "… and ");
}
