/** A repository's skills: folders of instructions for one kind of job each. */
import { posix } from "node:path";
import { parseDocument } from "yaml";
import { oneLine } from "../../team/text/text.ts";
import type { StartingFiles } from "../checkout/starting-files.ts";

const HOMES = [".agents", ".claude"];
const NAME_LENGTH = 100;
const DESCRIPTION_LENGTH = 1024;
const MAX_CHARACTERS = 16_000;
const FRONT_MATTER = /^\s*---[ \t]*\n([\s\S]*?)(?:^(?:---|\.\.\.)[ \t]*$|(?![\s\S]))/gmy;

export async function describeSkills(files: StartingFiles): Promise<string> {
  const homes = files.folders
    .flatMap((folder) => HOMES.map((home) => posix.join(folder, home)))
    .filter((home) => files.paths.some((path) => `${path}/`.startsWith(`${home}/`)))
    .map((home) => `${home}/skills`);
  const paths: string[] = [];
  for (const home of homes) paths.push(...(await skillFiles(files, home)));
  const texts = await files.texts(paths);
  const lines = new Map<string, string>();
  for (const [index, path] of paths.entries()) {
    const text = texts[index];
    if (!text?.trim()) continue;
    const { name, description } = readSkill(text, posix.basename(posix.dirname(path)));
    // One folder is often a link to the other, or a copy of it.
    if (!lines.has(name)) lines.set(name, `- ${name} (${files.shown(path)}): ${description}`);
  }
  if (lines.size === 0) return "";
  let room = MAX_CHARACTERS;
  const shown = [...lines.values()].filter((line) => {
    room -= line.length;
    return room >= 0;
  });
  const where = homes.map((home) => files.shown(home)).join(" and ");
  const rest = lines.size - shown.length;
  return [
    "The repository has these skills. When one fits your job, read its file first and follow it.",
    ...shown,
    ...(rest > 0 ? [`… and ${rest} more, in ${where}.`] : []),
  ].join("\n");
}

/** The commit's own list misses whatever lies behind a link, and a folder's list whatever lies deeper. */
async function skillFiles(files: StartingFiles, home: string): Promise<string[]> {
  const direct = (await files.namesIn(home)).map((name) => `${home}/${name}/SKILL.md`);
  const listed = files.paths.filter(
    (path) => path.startsWith(`${home}/`) && /\/skill\.md$/i.test(path),
  );
  return [...new Set([...direct, ...listed])].sort();
}

function readSkill(text: string, folder: string): { name: string; description: string } {
  const [whole = "", header = ""] = [...text.matchAll(FRONT_MATTER)][0] ?? [];
  const firstLine = /^[^#\s].*/m.exec(text.slice(whole.length))?.[0] ?? "";
  const isOnRequest = readKey(header, "disable-model-invocation") === "true";
  const description = oneLine(readKey(header, "description") || firstLine, DESCRIPTION_LENGTH);
  return {
    name: oneLine(readKey(header, "name") || folder, NAME_LENGTH),
    description: isOnRequest ? `${description} (Only when a person asks for it.)` : description,
  };
}

/** Each key is read alone, and an unquoted value as written, since many headers are not valid YAML. */
function readKey(header: string, key: string): string {
  const [entry, value = ""] =
    new RegExp(`^${key}[ \\t]*:(.*(?:\\n(?:[ \\t].*)?$)*)`, "im").exec(header) ?? [];
  if (!entry || !/^\s*["'|>]/.test(value)) return value.trim();
  const document = parseDocument(`key: ${value}`);
  return document.errors.length > 0 ? value.trim() : String(document.get("key"));
}
