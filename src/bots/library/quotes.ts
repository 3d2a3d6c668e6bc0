/** What a role would otherwise spend a call on reading. */
import type { ActionContext } from "../../team/action-context.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { clip, isRecord, paragraphs } from "../../team/text/text.ts";
import type { Changes } from "../../tools/files/show-changes.ts";

const FILE_TOKENS = 2500;

/** For a prompt. A file that cannot be read as text is left out. */
export async function quoteFiles(context: ActionContext, paths: string[]): Promise<string> {
  const quoted: string[] = [];
  for (const path of new Set(paths)) {
    const { data } = await context.tool("read_file", { path });
    if (!isRecord(data) || typeof data.text !== "string") continue;
    quoted.push(`\`${path}\` as it stands:\n${fenced(clip(data.text.trimEnd(), FILE_TOKENS))}`);
  }
  return paragraphs(...quoted);
}

/** The team's diff, all of it or since a checkpoint. Posts hold no code, so this is how a role sees another's work. */
export async function changesOf(
  context: ActionContext,
  since?: string,
): Promise<Partial<Changes> & { quoted: string }> {
  const { text, data, failed } = await context.tool("show_changes", since ? { since } : {});
  if (failed) return { quoted: "The changes cannot be shown." };
  const changes = data as Changes | undefined;
  const heading = changes?.isPartial
    ? "The latest changes, without the work before them"
    : "The changes so far";
  return { ...changes, quoted: `${heading}:\n${fenced(text, "diff")}` };
}
