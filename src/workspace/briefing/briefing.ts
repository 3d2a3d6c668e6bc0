import { abridged, listOf, paragraphs } from "../../team/text/text.ts";
import type { Missing } from "../checkout/lfs.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { StartingFiles } from "../checkout/starting-files.ts";
import { outline } from "../files/outline.ts";
import { ATTACHMENTS_FOLDER } from "../files/reserved-names.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";
import { describeGuides } from "./guides.ts";
import { describeSkills } from "./skills.ts";

const MAX_LISTED = 60;
const MAX_LEFT_OUT = 20;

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
    // The history arrives while the team reads.
    void workspace.checkout?.history.fetch();
    return paragraphs(
      introduction(now),
      commands(workspace),
      describeMissing(workspace.checkout?.extras.missing ?? [], files),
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
    const uncommitted = " Its uncommitted work is here as the newest commit.";
    lines.push(
      `The workspace is a copy of a checkout.${start.base.hasUncommittedWork ? uncommitted : ""}`,
    );
  } else lines.push("The workspace is a copy of a folder.");
  if (start.leftOut?.length) {
    lines.push(`Left out of the copy: ${listOf(abridged(start.leftOut, MAX_LEFT_OUT))}.`);
  }
  if (start.part) {
    lines.push(`You work in ${start.part}/: paths are relative to it, and commands start there.`);
  }
  lines.push(
    "Changes are recorded for you and handed over as a patch, so git is for reading: " +
      "`git diff` shows the team's changes, and it cannot commit or stash.",
    `Files that people attach are put in ${ATTACHMENTS_FOLDER}/, which stays out of the patch.`,
  );
  return lines.join(" ");
}

function describeMissing(missing: Missing[], files: StartingFiles): string {
  if (missing.length === 0) return "";
  const byReason = new Map<string, string[]>();
  for (const { path, reason } of missing) {
    byReason.set(reason, [...(byReason.get(reason) ?? []), files.shown(path)]);
  }
  const lines = [...byReason].map(
    ([reason, paths]) => `- ${outline(paths, MAX_LEFT_OUT).join(", ")}: ${reason}`,
  );
  return `Missing from the workspace. Say so if the work needs them:\n${lines.join("\n")}`;
}

function commands({ commands: { test, lint }, setup }: ThreadWorkspace): string {
  const lines: string[] = [];
  if (test) lines.push(`Test command: ${test}`);
  if (lint) lines.push(`Lint command: ${lint}`);
  if (setup.isSkipped) lines.push("Dependencies are not installed, as there is no sandbox.");
  return lines.join("\n");
}

function listing(paths: string[]): string {
  if (paths.length === 0) return "It started empty.";
  return `Files before the team's changes:\n${outline(paths, MAX_LISTED).join("\n")}`;
}
