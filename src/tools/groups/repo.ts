import type { Tool } from "../../team/tool.ts";
import { attachFileTool } from "../files/attach-tool.ts";
import { listFilesTool, readFileTool } from "../files/read-tools.ts";
import { showChangesTool } from "../files/show-changes.ts";
import { findSymbolTool } from "../repo/find-symbol.ts";
import { findTestsTool } from "../repo/find-tests.ts";
import { outlineTool } from "../repo/outline.ts";
import { searchFilesTool } from "../repo/search.ts";
import { searchByMeaningTool } from "../repo/search-by-meaning.ts";
import type { GroupContext } from "./context.ts";

/** The tools that read the workspace and change nothing. */
export async function load(context: GroupContext): Promise<{ tools: Tool[] }> {
  const { settings, embedder } = context;
  const workspace = await context.workspace();
  const tools = [
    listFilesTool(workspace),
    readFileTool(workspace),
    searchFilesTool(workspace),
    searchByMeaningTool(workspace, { embedder }),
    outlineTool(workspace, settings.dataDir),
    findSymbolTool(workspace, settings.dataDir),
    findTestsTool(workspace, settings.dataDir),
    showChangesTool(workspace),
    attachFileTool(workspace),
  ];
  return { tools };
}
