import { z } from "zod";
import { plural } from "../../team/text/text.ts";
import type { GitHubClient } from "./client.ts";
import { optionalText } from "./remarks.ts";

/** GitHub lists no more files of one pull request. */
const MOST_FILES = 3000;
const HUNK = /^@@ -\S+ \+(\d+)(?:,(\d+))? @@/;

const fileSchema = z.object({
  filename: z.string(),
  previous_filename: optionalText,
  status: z.string(),
  additions: z.number(),
  deletions: z.number(),
  /** Missing for a file that is binary, only renamed, or too large. */
  patch: optionalText,
});

export type ChangedFile = z.output<typeof fileSchema>;

export function readChangedFiles(github: GitHubClient, number: number): Promise<ChangedFile[]> {
  return github.list(fileSchema, `pulls/${number}/files`, "Pull requests: read");
}

/** Each line that the new file has is led by its number there, so that a model need not count. */
export function numberedDiff(files: ChangedFile[]): string {
  const lines: string[] = [];
  for (const { filename, previous_filename: from, status, additions, deletions, patch } of files) {
    lines.push(
      `=== ${filename} (${status}${from && ` from ${from}`}, +${additions} -${deletions})`,
    );
    if (!patch && additions + deletions > 0)
      lines.push("GitHub gives no diff, as it is too large.");
    let next = 0;
    for (const line of patch ? patch.split("\n") : []) {
      next = Number(HUNK.exec(line)?.[1] ?? next);
      lines.push(/^[ +]/.test(line) ? `${next++} ${line}` : line);
    }
  }
  if (files.length >= MOST_FILES) {
    lines.push(`GitHub lists only the first ${plural(MOST_FILES, "file")}, so there may be more.`);
  }
  return lines.join("\n") || "No file is changed.";
}

/** GitHub takes an inline comment only on a line that the diff shows. */
export function showsLine(files: ChangedFile[], path: string, line: number): boolean {
  const patch = files.find(({ filename }) => filename === path)?.patch ?? "";
  return [...patch.matchAll(new RegExp(HUNK, "gm"))].some(
    ([, start, length = "1"]) => line >= Number(start) && line < Number(start) + Number(length),
  );
}
