import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { defineTool } from "../define-tool.ts";
import type { Sandbox } from "../sandbox/port.ts";
import type { Workspace } from "../workspace/port.ts";
import { commandCall } from "./command-call.ts";
import { endingOf, filesLine, shownOutput } from "./output.ts";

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
      "Runs a bash command in the project's folder and returns its output and exit code. " +
      "Each call starts afresh: files stay, but the directory, variables and background " +
      "processes do not. There is no keyboard, screen or network; use install_packages for " +
      "dependencies. To try a server, start it with & and call it in the same command.",
    schema: z.object({
      command: commandSchema.describe("For example: python main.py --help"),
      discard: z
        .boolean()
        .optional()
        .describe("Undo its changes to the project's files afterwards."),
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
