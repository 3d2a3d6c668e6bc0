import type { Patch, Reproduction, ScriptRun } from "../library/helpers.ts";
import { REPRODUCTION_NAME, whyNoProof } from "../library/helpers.ts";
import type { ActionContext } from "../library/index.ts";

/** `isFinal` says that another try would fare no better. */
export type ScriptCheck =
  | { reproduction: Reproduction; files: string[] }
  | { fault: string; output?: string; isFinal?: boolean };

/** Runs the script on the untouched repository, and says whether it shows the reported bug. */
export async function checkScript(
  context: ActionContext,
  { checkpoint, reproduction: files }: Patch,
  command: string,
  report: string,
): Promise<ScriptCheck> {
  if (files.length === 0) return { fault: "there is no file whose name begins troupe_repro" };
  if (!command) return { fault: "no command that runs the script was submitted" };
  const { data, text } = await context.tool("run_reproduction", { command, from: checkpoint });
  if (!data) return { fault: `the script was not run (${text})`, isFinal: true };
  const run = data as ScriptRun;
  const fault = whyNoProof(run, report);
  if (fault) return { fault: `I wrote a script, but ${fault}`, output: run.output };
  // Some commands find the script by themselves, as `go test -run TestEmpty` does.
  if (!REPRODUCTION_NAME.test(command) && !(await succeeds(context, command))) {
    return { fault: "the command does not name the script, and fails without it too" };
  }
  return { reproduction: { command, checkpoint }, files };
}

async function succeeds(context: ActionContext, command: string): Promise<boolean> {
  const { data } = await context.tool("run_reproduction", { command });
  return (data as ScriptRun | undefined)?.exitCode === 0;
}
