import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import { commandCall } from "../../workspace/commands/command-call.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import { defineTool } from "../shared/define-tool.ts";

export function runTestsTool(workspace: Workspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "run_tests",
    description: "Runs the project's tests, and reports each failure.",
    schema: z.object({
      path: z.string().optional().describe("One test file or folder."),
      framework: z
        .enum(["pytest", "vitest", "jest", "mocha", "node:test", "go", "cargo", "maven"])
        .optional()
        .describe("Only when the wrong runner was chosen."),
    }),
    repeatable: true,
    async run(request, { signal }) {
      const { runTests } = await import("../../workspace/trial/run-tests.ts");
      const call = { workspace, sandbox, signal, description: "Run the tests" };
      return (await commandCall(call, (run) => runTests(workspace, request, run))).result;
    },
  });
}
