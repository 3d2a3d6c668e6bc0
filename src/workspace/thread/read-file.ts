import type { FileContent } from "../../team/message.ts";
import { entryAt } from "../files/disk.ts";
import { fileContent } from "../files/media-type.ts";
import { readRegular, resolveInside } from "../files/paths.ts";
import type { ThreadWorkspace } from "./thread-workspace.ts";

/** Undefined unless a regular file lies there. A path that leads outside is an error. */
export function readWorkspaceFile(
  workspace: ThreadWorkspace,
  path: string,
  signal: AbortSignal,
): Promise<FileContent | undefined> {
  return workspace.read(signal, async () => {
    const place = await resolveInside(workspace, path);
    if (!(await entryAt(place))?.isFile()) return undefined;
    const bytes = await readRegular(place, path);
    return bytes && fileContent(path.split("/").at(-1) ?? path, bytes);
  });
}
