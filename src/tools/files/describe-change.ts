import { z } from "zod";
import { DESCRIBE_CHANGE } from "../../team/branch.ts";
import { paragraphs } from "../../team/text/text.ts";
import type { Tool } from "../../team/tool.ts";
import { describeConventions } from "../../workspace/briefing/conventions.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { defineTool } from "../shared/define-tool.ts";

const GUIDE = `If you change files, call ${DESCRIBE_CHANGE} in the same reply as your last edit. It words \
the pull request, for a reviewer who has not seen this thread and may not be allowed to: quote none of \
it and name nobody. The test results and a link to the thread are added for you.`;

const words = z.string().trim().min(1);

export function describeChangeTool(workspace: ThreadWorkspace): Tool {
  const tool = defineTool({
    name: DESCRIBE_CHANGE,
    description:
      "Words the commit and the pull request. A later call keeps the title and description that it leaves out.",
    schema: z.object({
      commit: words.describe(
        "The commit message for all the work on the newest request: a subject, and why if that is not plain.",
      ),
      title: words.optional().describe("Of the whole pull request, earlier requests included."),
      description: words
        .optional()
        .describe("What the whole pull request changes and why, in Markdown."),
      closes: z
        .number()
        .int()
        .min(0)
        .optional()
        .describe(
          "The number of the issue that was asked about and that this resolves in full, or 0.",
        ),
    }),
    repeatable: true,
    run: async ({ commit, title, description, closes }) => ({
      text: "Noted.",
      description: {
        commit: { text: commit },
        ...(title && { title: { text: title } }),
        ...(description && { body: { text: description } }),
        ...(closes !== undefined && { closes }),
      },
    }),
  });
  const guide = async (signal: AbortSignal): Promise<string> =>
    paragraphs(GUIDE, await describeConventions(workspace, signal));
  return { ...tool, guide };
}
