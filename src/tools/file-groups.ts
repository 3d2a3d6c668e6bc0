import type { Embedder } from "../code/locate/embeddings.ts";
import type { Settings } from "../config/settings.ts";
import type { FileContent } from "../team/message.ts";
import type { Tool } from "../team/tool.ts";
import { entryAt } from "../workspace/files/disk.ts";
import { fileContent } from "../workspace/files/media-type.ts";
import { readRegular, resolveInside } from "../workspace/files/paths.ts";
import type { SandboxOffer } from "../workspace/sandbox/port.ts";
import type { ThreadWorkspace } from "../workspace/thread/thread-workspace.ts";
import { deleteFileTool, moveFileTool, writeFileTool } from "./editor/change-tools.ts";
import { editFileTool } from "./editor/edit-tool.ts";
import { undoEditTool } from "./editor/undo-tool.ts";
import { listFilesTool, readFileTool } from "./files/read-tools.ts";
import { showChangesTool } from "./files/show-changes.ts";
import { findSymbolTool } from "./repo/find-symbol.ts";
import { findTestsTool } from "./repo/find-tests.ts";
import { outlineTool } from "./repo/outline.ts";
import { searchFilesTool } from "./repo/search.ts";
import { searchByMeaningTool } from "./repo/search-by-meaning.ts";

interface Means {
  settings: Settings;
  embedder?: Embedder | undefined;
}

/** The `repo` group, which changes nothing. */
export function readingTools(workspace: ThreadWorkspace, { settings, embedder }: Means): Tool[] {
  return [
    listFilesTool(workspace),
    readFileTool(workspace),
    searchFilesTool(workspace),
    searchByMeaningTool(workspace, { embedder }),
    outlineTool(workspace, settings.dataDir),
    findSymbolTool(workspace, settings.dataDir),
    findTestsTool(workspace, settings.dataDir),
    showChangesTool(workspace),
  ];
}

export function fileTools(
  workspace: ThreadWorkspace,
  means: Means,
  sandbox: () => Promise<SandboxOffer>,
): Tool[] {
  // A lint command runs the workspace's code, so an edit must not become a way around approval.
  const isGuarded = means.settings.approval.some((group) => group === "shell" || group === "test");
  return [
    ...readingTools(workspace, means),
    writeFileTool(workspace),
    editFileTool(workspace, isGuarded ? undefined : sandbox),
    undoEditTool(workspace),
    deleteFileTool(workspace),
    moveFileTool(workspace),
  ];
}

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
