import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { commandCall } from "../../workspace/commands/command-call.ts";
import { endingOf, filesLine, shownOutput } from "../../workspace/commands/output.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { defineTool } from "../shared/define-tool.ts";

const OUTPUT_LENGTH = 12_000;

const NEEDED_NETWORK =
  /name resolution|resolve host|EAI_AGAIN|ENOTFOUND|network is unreachable|from versions: none|GOPROXY=off|offline mode|--offline/i;

export const commandSchema = z
  .string()
  .regex(/\S/, "it is empty")
  .refine((command) => !command.includes("\0"), "it holds a NUL character");

export function shellTool(workspace: Workspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "shell",
    description:
      "Runs bash in the project's folder, with no network or terminal. Only files last from one " +
      "call to the next, so start a server with & in the command that tries it.",
    schema: z.object({
      command: commandSchema,
      discard: z
        .boolean()
        .optional()
        .describe("Undo its changes to files. Caches and installed packages stay."),
    }),
    repeatable: true,
    async run({ command, discard }, { signal }) {
      const call = { workspace, sandbox, signal, discard, description: `Run ${command}` };
      let exitCode: number | null = null;
      const { result, changed } = await commandCall(call, async (run) => {
        const ran = await run(command);
        exitCode = ran.exitCode;
        const output = await shownOutput(workspace, ran.output, OUTPUT_LENGTH);
        const lines = [output || "(no output)", endingOf(ran)];
        if (exitCode !== 0 && NEEDED_NETWORK.test(output)) {
          lines.push("Commands have no network. Get dependencies with install_packages.");
        }
        return { text: lines.join("\n"), ...(ran.limit ? { failed: true } : {}) };
      });
      return { ...result, text: result.text + changedLine(changed), data: { exitCode, changed } };
    },
  });
}

export function changedLine(changed: string[]): string {
  return filesLine("Changed", changed);
}
