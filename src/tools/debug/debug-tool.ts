import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { commandCall } from "../../workspace/commands/command-call.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { changedLine, commandSchema } from "../commands/shell-tool.ts";
import { defineTool } from "../shared/define-tool.ts";

export function debugTool(workspace: Workspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "debug_run",
    description:
      "Runs a failing script or one test, and shows the lines that ran nearest to the failure. " +
      "In Python and Node they come with their variables' values.",
    schema: z.object({
      command: commandSchema,
      focus: z
        .string()
        .trim()
        .max(300)
        .regex(/^[^\0]*$/, "it holds a NUL character")
        .optional()
        .describe("A function or file to show instead."),
    }),
    repeatable: true,
    async run(request, { signal }) {
      const { debugRun } = await import("./debug-run.ts");
      const call = { workspace, sandbox, signal, description: `Debug ${request.command}` };
      const { result, changed } = await commandCall(call, (run) =>
        debugRun(workspace, request, run),
      );
      return { ...result, text: result.text + changedLine(changed) };
    },
  });
}
