import type { ToolResult } from "../../team/tool.ts";
import { describeError } from "../../team/util/errors.ts";
import { TooLarge } from "../checkpoints/size-limit.ts";
import type { CommandResult, Sandbox, SandboxCommand } from "../sandbox/port.ts";
import { keepingIgnoredFiles } from "./ignored-files.ts";
import type { Workspace } from "./port.ts";

/** Runs a script in the call's workspace, with the repository's variables and time limit. */
export type RunCommand = (
  script: string,
  options?: Pick<SandboxCommand, "network" | "cwd" | "env">,
) => Promise<CommandResult>;

interface Call {
  workspace: Workspace;
  sandbox: Sandbox;
  signal: AbortSignal;
  description: string;
  /** Undo what the commands did to the project's files. */
  discard?: boolean;
}

const DESCRIPTION_LENGTH = 72;

class Discarded extends Error {}

/** A script in the working folder, with the repository's variables and time limit. */
export function commandIn(
  { root, cwd, commands: { env, timeoutMs } }: Workspace,
  script: string,
  signal: AbortSignal,
): SandboxCommand {
  return { script, workspace: root, cwd, env, timeoutMs, signal };
}

/** One tool call's commands, as one change of the workspace. */
export async function commandCall(
  { workspace, sandbox, signal, description, discard }: Call,
  work: (run: RunCommand) => Promise<ToolResult>,
): Promise<{ result: ToolResult; changed: string[] }> {
  let filledDisk = false;
  const run: RunCommand = async (script, options) => {
    const result = await sandbox.run({ ...commandIn(workspace, script, signal), ...options });
    filledDisk ||= result.limit === "disk";
    return result;
  };
  const subject = description.replace(/\s+/g, " ").slice(0, DESCRIPTION_LENGTH).toWellFormed();
  let result: ToolResult | undefined;
  try {
    const change = await workspace.change(subject, async () => {
      result = await (discard ? keepingIgnoredFiles(workspace, () => work(run)) : work(run));
      // Throwing undoes the change.
      if (filledDisk || discard) throw new Discarded();
      return result;
    });
    const { value, checkpoint, changed, undone } = change;
    return { result: { ...withUndone(value, undone), checkpoint }, changed };
  } catch (error) {
    if (!result) throw error;
    if (error instanceof Discarded) {
      return { result: filledDisk ? { ...result, failed: true } : result, changed: [] };
    }
    if (error instanceof TooLarge)
      return { result: withUndone(result, error.message), changed: [] };
    const undone = `All its changes to the project's files were undone. ${describeError(error)}`;
    throw new Error(`${undone}\nIts output was:\n${result.text}`, { cause: error });
  }
}

function withUndone(result: ToolResult, undone: string | undefined): ToolResult {
  return undone ? { ...result, text: `${result.text}\n${undone}`, failed: true } : result;
}
