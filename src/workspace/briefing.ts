import { paragraphs } from "../team/text/text.ts";
import { ATTACHMENTS_FOLDER } from "./attachments.ts";
import { describeGuides } from "./guides.ts";
import { describeSkills } from "./skills.ts";
import { StartingFiles } from "./starting-files.ts";
import type { Snapshot, ThreadWorkspace } from "./thread-workspace.ts";

const MAX_LISTED = 60;

const OWN_FOLDER =
  "The team shares a workspace folder, and the files left in it are handed to the people at the " +
  "end. Files that people attach are put there. It was empty when the thread began.";

/**
 * What roles should know of the workspace. It heads every request, so it is made from the starting
 * commit alone: any change to it would lose the provider's cache.
 */
export async function brief(workspace: ThreadWorkspace, signal: AbortSignal): Promise<string> {
  if (workspace.source.kind === "empty") return OWN_FOLDER;
  return workspace.read(signal, async (now) => {
    const files = await StartingFiles.of(now);
    return paragraphs(
      introduction(now),
      commands(workspace),
      await describeGuides(files),
      await describeSkills(files),
      listing(files.inPart.map((path) => files.shown(path))),
    );
  });
}

function introduction({ source, start }: Snapshot): string {
  const lines: string[] = [];
  if (source.kind === "repo") {
    lines.push(
      `The workspace is a copy of the repository "${source.name}", from ${start.base?.branch}.`,
    );
  } else if (start.base) {
    lines.push(
      "The workspace is a copy of a checkout's last commit, without its uncommitted work.",
    );
  } else lines.push("The workspace is a copy of a folder.");
  if (start.part) {
    lines.push(`You work in ${start.part}/: paths are relative to it, and commands start there.`);
  }
  lines.push(
    "Changes are recorded for you and handed over as a patch, so there is no .git and no need to commit.",
    `Files that people attach are put in ${ATTACHMENTS_FOLDER}/, which stays out of the patch.`,
  );
  return lines.join(" ");
}

function commands({ commands: { test, lint }, setupSkipped }: ThreadWorkspace): string {
  const lines: string[] = [];
  if (test) lines.push(`Test command: ${test}`);
  if (lint) lines.push(`Lint command: ${lint}`);
  if (setupSkipped) lines.push("Dependencies are not installed, as there is no sandbox.");
  return lines.join("\n");
}

function listing(paths: string[]): string {
  if (paths.length === 0) return "It started empty.";
  return `Files before the team's changes:\n${outline(paths, MAX_LISTED).join("\n")}`;
}

/** At most `limit` lines and a note: the paths, with folders summed up as deep as there is room. */
export function outline(paths: string[], limit: number): string[] {
  if (paths.length <= limit) return paths;
  let lines = summary(paths, 1);
  for (let depth = 2; ; depth++) {
    const deeper = summary(paths, depth);
    if (deeper.length > limit) break;
    lines = deeper;
  }
  if (lines.length <= limit) return lines;
  const foldersFirst = lines.toSorted((a, b) => Number(b.includes("/")) - Number(a.includes("/")));
  return [...foldersFirst.slice(0, limit), `… and ${lines.length - limit} more`];
}

function summary(paths: string[], depth: number): string[] {
  const groups = new Map<string, { first: string; count: number }>();
  for (const path of paths) {
    const key = path.split("/", depth).join("/");
    const group = groups.get(key) ?? { first: path, count: 0 };
    group.count++;
    groups.set(key, group);
  }
  return [...groups].map(([key, { first, count }]) =>
    count === 1 ? first : `${key}/ (${count} files)`,
  );
}
