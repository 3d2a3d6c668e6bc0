import { decodeLines } from "../../team/text/encoding.ts";
import type { Snapshot } from "../../workspace/checkout/snapshot.ts";
import { PathError } from "../../workspace/files/paths.ts";
import { Git } from "../../workspace/git/git.ts";
import { GitError } from "../../workspace/git/run-git.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { isAtOrUnder, isCwd, lookUp } from "../files/read-tools.ts";
import { utf8Copies } from "./utf8-copies.ts";

export interface Match {
  /** From the root. */
  path: string;
  line: number;
  text: string;
}

const MAX_OUTPUT_BYTES = 2 ** 22;
const GREP = ["--literal-pathspecs", "grep", "-I", "-n", "-z"];

/** Only for use inside `view`. */
export async function grep(
  workspace: ThreadWorkspace,
  now: Snapshot,
  { pattern, path }: { pattern: string; path: string },
  signal: AbortSignal,
): Promise<{ matches: Match[]; note: string }> {
  if (pattern.includes("\0")) throw new PathError("A pattern cannot hold a NUL character.");
  const { top, files } = await lookUp(workspace, path);
  const notes = new Set<string>();

  async function run(git: Git, command: string[], within: string): Promise<Match[]> {
    // In a process of its own, a pattern that backtracks without end cannot hold up the service.
    const options = { accept: [1], enoughBytes: MAX_OUTPUT_BYTES, timeoutMs: 60_000, signal };
    const attempt = (syntax: string): Promise<Buffer> =>
      git.bytes([...command, syntax, "-e", pattern, "--", within || "."], options);
    const output = await attempt("--perl-regexp").catch((error) => {
      if (!(error instanceof GitError)) throw error;
      notes.add(
        "The pattern failed as a regular expression, so it was searched for as plain text.",
      );
      return attempt("--fixed-strings");
    });
    if (output.length >= MAX_OUTPUT_BYTES) notes.add("There were too many matches to count all.");
    const found = decodeLines(output).matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n?/gy);
    return [...found].map(([, path = "", line, text = ""]) => ({ path, line: Number(line), text }));
  }

  // With no work tree, git opens no .gitattributes, which in an ignored folder could be a pipe.
  const inFolder = (folder: string, within: string): Promise<Match[]> =>
    run(new Git(workspace.tree.git.directory), ["-C", folder, ...GREP, "--no-index"], within);

  async function inRecorded(): Promise<Match[]> {
    const [direct, copies] = await Promise.all([
      run(workspace.tree.git, GREP, top),
      utf8Copies(workspace, now, signal),
    ]);
    const copied = new Set([...copies.paths].filter((each) => isAtOrUnder(each, top)));
    if (copied.size === 0) return direct;
    const inCopies = await inFolder(copies.folder, top);
    return [...direct.filter((match) => !copied.has(match.path)), ...inCopies];
  }

  const isRecorded = files.length > 0 || isCwd(workspace, top);
  const matches = await (isRecorded ? inRecorded() : inFolder(workspace.root, top));
  return { matches, note: [...notes].map((note) => `\n[${note}]`).join("") };
}
