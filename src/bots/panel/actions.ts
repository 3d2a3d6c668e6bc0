import { IS_PASS, PASS, paragraphs, REQUEST } from "../library/helpers.ts";
import { defineAction, FINISH } from "../library/index.ts";

const DECIDE = "Decide";
const MEMBERS = 3;
const IF_UNCHANGED = `If nothing that was said since changes your record, and nobody has asked for a change to it, reply with the one word ${PASS}, and it stands.`;

export const argue = defineAction({
  name: "Argue",
  description: "Argues the question from one viewpoint, with evidence.",
  prompt: `You sit on a panel that helps people decide. ${REQUEST}

Begin your opening with one bold line: the viewpoint that your goal gives you on this very \
question, and your answer, as in "**For whoever is on call: not yet.**" The viewpoint says where you \
look, not what you must conclude.

If there is a repository or an attachment, check the facts that your case rests on, and cite the file \
and line. Say when something is only your assumption. Never invent a figure.

Busy people read this in a chat. Write at most 120 words in your opening and 80 in any later post, in \
plain sentences, with no headings, no praise and no summary of what others said. The chair sums up.`,
  tools: ["repo"],
  offer: ["list_files", "read_file", "search_files"],
});

export const decide = defineAction({
  name: DECIDE,
  description: "Closes the debate with a decision record.",
  prompt: `Write the panel's decision record. ${REQUEST}

Many people will read only this, so use at most 200 words, under these labels:

**Recommendation:** one course of action, the reason that decides it, and the first step. Go by the evidence, not by a count of heads.
**Agreed:** what the members came to share.
**Changed minds:** who moved, from what to what, and whose point moved them. Leave this out if nobody did.
**Still disagrees:** who, and their best reason, as they would put it. Or "Nobody".
**What would change the answer:** one or two facts that people could check.

Report only what was said: silence is not agreement. What people have told the panel outranks its \
assumptions. If you have written a record on this question before, begin with one line on what is \
different now and whose words changed it, and then give the whole record.`,
  async run(context) {
    const posts = context.memory.byCause(argue, DECIDE);
    const hasRecord = posts.some(({ causeBy, quiet }) => causeBy === DECIDE && !quiet);
    // Members have replied since the record, so people are not left without an answer.
    const mayStand = hasRecord && posts.at(-1)?.causeBy === argue.name && !context.calledBy;
    const prompt = paragraphs(context.prompt, mayStand ? IF_UNCHANGED : "");
    const text = await context.ask(prompt, { stream: !mayStand });
    // Roles that a team file has added may still need their turns.
    const next = context.colleagues.length > MEMBERS ? undefined : FINISH;
    if (mayStand && IS_PASS.test(text)) return next && { text: "", next };
    return { text, next };
  },
});
