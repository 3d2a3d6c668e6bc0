import { paragraphs } from "../library/helpers.ts";
import { defineAction } from "../library/index.ts";
import { type Prd, prdSchema } from "./documents.ts";
import { bullets, prdMarkdown } from "./markdown.ts";
import { BUILD, lastWorkOf, PRD, TEST, whenDue } from "./procedure.ts";
import { readDocument } from "./project.ts";
import { DOCUMENT_TOOLS, writeDocument } from "./write-document.ts";

const IN_REPOSITORY =
  "The product exists, in the workspace. Read what you need, and write the requirements of this change alone.";

const FIRST_DRAFT =
  "Write the requirements for what the people ask for, in their language: the smallest product that " +
  "would delight them. If they have asked for nothing yet, just reply.";
const REVISION =
  "Bring the requirements into line with what the people have said since, and add nothing else.";

export const writePrd = defineAction({
  name: PRD,
  description: "Turns a request into goals, user stories and prioritised requirements.",
  prompt: `{documents}

{job} All that they asked for is P0, with any limit that they named. Say what happens on wrong input, and \
leave the design to the architect. Where the request is open, choose and go on.

The team writes and tests code in a sandbox with no network, and no screen but a headless browser. Whatever they ask for beyond \
that, such as deploying it, goes under "undone". Post two or three sentences on what is to be built.

{situation}`,
  tools: ["files"],
  offer: DOCUMENT_TOOLS,
  run: (context) =>
    whenDue(context, PRD, async () => {
      const before = await readDocument(context, PRD);
      const shortcut =
        lastWorkOf(context, BUILD) &&
        `When you submit and the design and the tasks still hold, set "next" to ${context.whoDoes(BUILD)}, ` +
          `or to ${context.whoDoes(TEST)} if the change is built already.`;
      return writeDocument<Prd>(context, {
        step: PRD,
        schema: prdSchema,
        markdown: prdMarkdown,
        situation: paragraphs(context.repo && IN_REPOSITORY, shortcut),
        inputs: { job: before ? REVISION : FIRST_DRAFT },
        footnote({ questions }) {
          const open = bullets(questions.filter((question) => !before.includes(question)));
          return open && `Assumed, so reply if you disagree:\n${open}`;
        },
      });
    }),
});
