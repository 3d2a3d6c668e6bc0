import { posix, relative } from "node:path";
import type { ToolResult } from "../../team/tool.ts";
import { errorCode } from "../../workspace/files/disk.ts";
import { PathError } from "../../workspace/files/paths.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";

const FILE_IN_THE_WAY = "A part of that path is a file, not a folder. Use another path.";

/** The system's own messages would show paths of this machine. */
const ADVICE = new Map([
  ["ENOTDIR", FILE_IN_THE_WAY],
  ["EEXIST", FILE_IN_THE_WAY],
  ["ENAMETOOLONG", "That path is too long. Use a shorter one."],
  ["EACCES", "Permission was denied. Run `chmod u+rw` on the file, or use another path."],
]);

/** Turns what a model can put right into a failed result, and throws anything else on. */
export function asFailure(error: unknown): ToolResult {
  const text = error instanceof PathError ? error.message : ADVICE.get(errorCode(error) ?? "");
  if (text === undefined) throw error;
  return { failed: true, text };
}

export async function notFound(workspace: ThreadWorkspace, path: string): Promise<PathError> {
  const name = posix.basename(path).toLowerCase();
  const namesakes = (await workspace.tree.tracked())
    .filter((tracked) => posix.basename(tracked).toLowerCase() === name)
    .slice(0, 5)
    .map((tracked) => fromCwd(workspace, tracked));
  const advice =
    namesakes.length > 0
      ? `Did you mean ${namesakes.join(" or ")}?`
      : "Call list_files to see what there is.";
  return new PathError(`${path} does not exist. ${advice}`);
}

/** A path from the root, as models are shown it. */
export function fromCwd({ root, cwd }: ThreadWorkspace, path: string): string {
  if (root === cwd) return path;
  return relative(cwd, posix.join(root, path)) + (path.endsWith("/") ? "/" : "");
}
