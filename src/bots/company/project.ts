/** The documents. The files are their only copy, so an edit by the engineer counts. */

import { createHash } from "node:crypto";
import { fenced, isRecord, listOf, paragraphs } from "../library/helpers.ts";
import type { ActionContext } from "../library/index.ts";
import { DESIGN, lastWorkOf, notesOf, PRD, postsOf, TASKS } from "./procedure.ts";

export const FILES = { [PRD]: "prd.md", [DESIGN]: "design.md", [TASKS]: "tasks.md" };

export type DocumentStep = keyof typeof FILES;

export function folderOf(context: ActionContext): string | undefined {
  return notesOf(lastWorkOf(context, PRD)).folder;
}

/** A repository's docs/ is its own, so there each piece of work gets a new folder inside it. */
export async function freeFolder(context: ActionContext, title: string): Promise<string> {
  const exists = async (path: string): Promise<boolean> =>
    !(await context.tool("list_files", { path })).failed;
  if (!context.repo && !(await exists("docs"))) return "docs";
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ["change"];
  const folder = `docs/${words.slice(0, 5).join("-").slice(0, 60)}`;
  for (let copy = 1; ; copy++) {
    const candidate = copy === 1 ? folder : `${folder}-${copy}`;
    if (!(await exists(candidate))) return candidate;
  }
}

/** Empty if it has not been written. Of a very long one it gives the start, and how to read on. */
export async function readDocument(context: ActionContext, step: DocumentStep): Promise<string> {
  if (!lastWorkOf(context, step)) return "";
  const path = `${folderOf(context)}/${FILES[step]}`;
  const { data, text, failed } = await context.tool("read_file", { path });
  if (failed) return "";
  return isRecord(data) && typeof data.text === "string" ? data.text : text;
}

/** For a prompt. A role keeps its conversation, so it is shown each version of a document once. */
export async function showDocuments(
  context: ActionContext,
  reader: string,
  steps: DocumentStep[] = [PRD, DESIGN, TASKS],
): Promise<{ documents: string; shown: string[] }> {
  const before = notesOf(postsOf(context, reader).at(-1)).shown ?? [];
  const shown: string[] = [];
  const changed: string[] = [];
  const same: string[] = [];
  for (const step of steps) {
    const markdown = await readDocument(context, step);
    if (!markdown) continue;
    const path = `\`${folderOf(context)}/${FILES[step]}\``;
    const digest = createHash("sha256").update(markdown).digest("hex").slice(0, 12);
    shown.push(digest);
    if (before.includes(digest)) same.push(path);
    else changed.push(`${path} as it stands:\n${fenced(markdown.trimEnd(), "markdown")}`);
  }
  const unchanged = same.length > 0 && `Unchanged since your last turn: ${listOf(same)}.`;
  return { documents: paragraphs(...changed, unchanged), shown };
}
