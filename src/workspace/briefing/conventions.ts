/** How a repository words its commits and pull requests. */
import { setTimeout as sleep } from "node:timers/promises";
import { fenced } from "../../team/text/code-blocks.ts";
import { clip, oneLine, paragraphs } from "../../team/text/text.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { StartingFiles } from "../checkout/starting-files.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";

/** In the order in which GitHub looks. */
const FOLDERS = [".github/", "", "docs/"];
const TEMPLATE = /^pull_request_template(\.md|\.txt)?$/i;
const TEMPLATES = /^pull_request_template\/[^/]+\.md$/i;
const RULES = /^(contributing(\.\w+)?|\.?commitlint[\w.]*|\.gitmessage)$/i;
const TEMPLATE_TOKENS = 1500;
const SUBJECTS = 10;
const SUBJECT_LENGTH = 100;
const HISTORY_WAIT_MS = 1000;

/** It is kept for each base, since a turn that is replayed must send the same prompt. */
export function describeConventions(
  workspace: ThreadWorkspace,
  signal: AbortSignal,
): Promise<string> {
  return workspace.view(signal, async (now) => {
    const note = `conventions-${now.start.checkpoint}`;
    const known = await now.history.readNote<string>(note);
    if (known !== undefined) return known;
    const timeout = sleep(HISTORY_WAIT_MS, false, { ref: false });
    const hasHistory = await Promise.race([workspace.checkout?.history.fetch(), timeout]);
    const text = paragraphs(
      hasHistory ? await describeSubjects(now) : "`git log` shows how commits are worded here.",
      await describeFiles(await StartingFiles.of(now)),
    );
    await now.history.writeNote(note, text);
    return text;
  });
}

async function describeSubjects({ history, start }: Snapshot): Promise<string> {
  const flags = ["-z", "--no-merges", `--max-count=${SUBJECTS}`, "--format=%s"];
  const subjects = await history.git.list(["log", ...flags, start.base?.commit ?? "", "--"]);
  const lines = subjects.map((subject) => oneLine(subject, SUBJECT_LENGTH));
  return `Word the title and the commit as the repository's latest are worded:\n${fenced(lines.join("\n"))}`;
}

async function describeFiles(files: StartingFiles): Promise<string> {
  const find = (name: RegExp): string[] =>
    FOLDERS.flatMap((folder) =>
      files.paths.filter((path) => path.startsWith(folder) && name.test(path.slice(folder.length))),
    );
  const [template] = await files.texts([...find(TEMPLATE), ...find(TEMPLATES)].slice(0, 1));
  const rules = find(RULES).map((path) => files.shown(path));
  return paragraphs(
    template &&
      `Fill in its template for the description, and tick only what is true:\n${fenced(clip(template.trim(), TEMPLATE_TOKENS))}`,
    rules.length > 0 && `It may have rules for them in ${rules.join(", ")}.`,
  );
}
