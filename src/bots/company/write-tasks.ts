import { defineAction } from "../library/index.ts";
import { type Plan, planSchema } from "./documents.ts";
import { planMarkdown } from "./markdown.ts";
import { TASKS, whenDue } from "./procedure.ts";
import { DOCUMENT_TOOLS, writeDocument } from "./write-document.ts";

export const writeTasks = defineAction({
  name: TASKS,
  description: "Orders the work, and names its packages and risks.",
  prompt: `{documents}

Break the design into a few tasks that meet every P0 and P1 requirement between them. One engineer does \
them all, and QA writes the tests. If the design misses a requirement, send it back. Post one short line \
that matters to the people, such as a risk to what they asked for. Notes for the engineer go in the tasks.

{situation}`,
  tools: ["files"],
  offer: DOCUMENT_TOOLS,
  run: (context) =>
    whenDue(context, TASKS, () =>
      writeDocument<Plan>(context, {
        step: TASKS,
        schema: planSchema,
        markdown: planMarkdown,
        situation: "",
      }),
    ),
});
