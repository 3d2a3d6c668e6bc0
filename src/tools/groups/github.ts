import type { ToolGroup } from "../../team/tool.ts";
import { GitHubClient } from "../../workspace/github/client.ts";
import { hostedRepo } from "../../workspace/github/target.ts";
import { readGitHubTool } from "../github/read-tool.ts";
import { reviewTools } from "../github/review-tools.ts";
import type { GroupContext } from "./context.ts";

/** Every role that works on a repository has this group, so it is empty and not off where there is no GitHub. */
export async function load(context: GroupContext): Promise<ToolGroup> {
  const { source } = await context.workspace();
  if (source.kind !== "repo" || !hostedRepo(source.settings)) return { tools: [] };
  const connect = (signal: AbortSignal): GitHubClient =>
    GitHubClient.for(source, signal) as GitHubClient;
  return { tools: [readGitHubTool(connect), ...reviewTools(connect)] };
}
