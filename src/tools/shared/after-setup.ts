import type { Tool } from "../../team/tool.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";

/** For a tool that runs commands: the dependencies are installed before its first call. */
export function afterSetup(tool: Tool, workspace: ThreadWorkspace): Tool {
  return {
    ...tool,
    prepare: workspace.preparation,
    async run(args, options) {
      // The first use clones and installs, which the call's own signal must be able to stop.
      await workspace.setUp(options.signal);
      return tool.run(args, options);
    },
  };
}
