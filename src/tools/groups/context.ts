import type { Embedder } from "../../code/locate/embeddings.ts";
import type { Settings } from "../../config/settings.ts";
import type { ToolGroup } from "../../team/tool.ts";
import type { History } from "../../team/workbench.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";

/** What a group's tools are made from. */
export interface GroupContext {
  settings: Settings;
  embedder: Embedder | undefined;
  history: History | undefined;
  /** The thread's files. Nothing is fetched until a tool uses them. */
  workspace(): Promise<ThreadWorkspace>;
}

/** What the file of each group exports. */
export interface GroupModule {
  load(context: GroupContext): ToolGroup | Promise<ToolGroup>;
}
