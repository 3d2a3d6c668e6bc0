import { paragraphs } from "../library/helpers.ts";
import { defineAction } from "../library/index.ts";
import { type Design, designSchema } from "./documents.ts";
import { designMarkdown } from "./markdown.ts";
import { BUILD, DESIGN, lastWorkOf, TASKS, whenDue } from "./procedure.ts";
import { DOCUMENT_TOOLS, writeDocument } from "./write-document.ts";

const IN_REPOSITORY =
  "Read the code that this work touches, and keep to its language, layout and libraries. List only the files to add or change.";

const NEW_PROJECT =
  "Use the language that was asked for, or else plain JavaScript for a page and Python for the rest, and the standard library unless a well-known package saves real work.";

export const writeDesign = defineAction({
  name: DESIGN,
  description: "Chooses the approach, the files, their interfaces and the call flow.",
  prompt: `{documents}

Design the simplest program that meets the P0 and P1 requirements, with its interfaces and call flow. \
Keep the rules apart from the screen, the keyboard, the clock and chance, so that tests can drive them. \
Post a sentence or two on the choices that matter.

{situation}`,
  tools: ["files"],
  offer: DOCUMENT_TOOLS,
  run: (context) =>
    whenDue(context, DESIGN, () =>
      writeDocument<Design>(context, {
        step: DESIGN,
        schema: designSchema,
        markdown: designMarkdown,
        situation: paragraphs(
          context.repo ? IN_REPOSITORY : NEW_PROJECT,
          lastWorkOf(context, TASKS) &&
            `If a change needs no new plan, set "next" to ${context.whoDoes(BUILD)}.`,
        ),
      }),
    ),
});
