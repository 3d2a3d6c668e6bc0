import type { Journal } from "../runtime/journal.ts";
import type { PullHead, Tool } from "../tool.ts";
import { THROWAWAY } from "../workbench.ts";
import type { Groups } from "./tool-calls.ts";

/**
 * The tool groups of a new worktree, which starts untouched, as a copy of the thread's files, or with a
 * pull request's. It is named after its step, so a replay finds the same one.
 */
export function forkGroups(journal: Journal, isCopy = false, pull?: PullHead): Promise<Groups> {
  const { runtime, turn } = journal;
  return journal.step(pull ? ["fork", pull] : ["fork"], async (step) => {
    const name = `${isCopy || pull ? THROWAWAY : ""}${step.turn}-${step.key}`;
    const start = isCopy ? runtime.env.state.checkpoint : undefined;
    const toolbox = runtime.toolbox.fork?.(name, turn.forks?.get(name) ?? start, pull);
    if (!toolbox) throw new Error("This workspace cannot be forked.");
    return {
      ...(pull && { briefing: (signal: AbortSignal) => toolbox.briefing(signal) }),
      async group(wanted, signal) {
        const group = await toolbox.group(wanted, signal);
        return "off" in group ? group : { tools: group.tools.map((tool) => inFork(tool, name)) };
      },
    };
  });
}

/** What happens in a fork says nothing of the thread's own files. */
function inFork(tool: Tool, name: string): Tool {
  return {
    ...tool,
    async run(args, options) {
      const output = await tool.run(args, options);
      if (typeof output === "string") return output;
      const {
        checkpoint,
        check: _check,
        evidence: _evidence,
        description: _description,
        ...result
      } = output;
      return checkpoint ? { ...result, fork: { name, checkpoint } } : result;
    },
  };
}
