import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { commandIn } from "../../workspace/commands/command-call.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { judgeTrial } from "../../workspace/trial/judge.ts";
import { runReproduction, runTrial } from "../../workspace/trial/run-trial.ts";
import type { TrialContext } from "../../workspace/trial/sides.ts";
import { defineTool } from "../shared/define-tool.ts";

export const checkpoint = z.string().regex(/^[0-9a-f]{40}$/);

const reproduction = z.object({
  command: z.string(),
  from: checkpoint.optional(),
  outdated: z.array(z.string()).optional(),
});

/** The tools of the `evidence` group that run code. */
export function trialTools(workspace: ThreadWorkspace, sandbox: Sandbox): Tool[] {
  /** The checkpoints may be another worktree's. */
  function withContext<T>(
    checkpoints: (string | undefined)[],
    signal: AbortSignal,
    work: (context: TrialContext) => Promise<T>,
  ): Promise<T> {
    return workspace.read(signal, async (now) => {
      for (const each of checkpoints) {
        if (each && each !== now.checkpoint) await now.history.recover(each, signal);
      }
      const run: TrialContext["run"] = (script, options) =>
        sandbox.run({ ...commandIn(workspace, script, signal), ...options });
      return work({ workspace, now, run, signal });
    });
  }

  return [
    defineTool({
      name: "run_reproduction",
      description: "Runs the reproduction of one checkpoint on a patch, or on the untouched code.",
      schema: reproduction.extend({ on: checkpoint.optional() }),
      run: ({ on, ...script }, { signal }) =>
        withContext([script.from, on], signal, async (context) => {
          const data = await runReproduction(context, script, on ?? context.now.start.checkpoint);
          const text =
            data.exitCode === null ? "It ran into a limit." : `Exit code ${data.exitCode}.`;
          return { text, data };
        }),
    }),
    defineTool({
      name: "run_trial",
      description: "Runs the reproduction and the tests without a patch and with it.",
      schema: z.object({
        after: checkpoint,
        since: checkpoint.optional(),
        reproduction: reproduction.optional(),
        related: z.array(z.string()).optional(),
      }),
      run: (request, { signal }) =>
        withContext(
          [request.since, request.after, request.reproduction?.from],
          signal,
          async (context) => {
            const data = await runTrial(context, request);
            const { outcome, reason } = judgeTrial(data);
            return { text: reason ? `${outcome}: ${reason}` : outcome, data };
          },
        ),
    }),
  ];
}
