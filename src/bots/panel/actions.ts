import { IS_PASS, PASS, paragraphs, REQUEST } from "../library/helpers.ts";
import { defineAction, FINISH } from "../library/index.ts";

const ARGUE = "Argue";
const DECIDE = "Decide";
const MEMBERS = 3;
const OPENING = `Use at most 120 words, and begin with one bold line: the viewpoint that your goal gives you \
on this very question, and your answer, as in "**For whoever is on call: not yet.**" The viewpoint says \
where you look, not what you must conclude.`;
const LATER_POST = "Use at most 80 words.";
const NO_RECORD = "There is no record yet, so you cannot pass. Write it now.";
const IF_UNCHANGED = `If nothing that was said since changes your record, and nobody has objected to it or asked for a change, reply with the one word ${PASS}, and it stands.`;

export const argue = defineAction({
  name: ARGUE,
  description: "Argues the question from one viewpoint, with evidence.",
  prompt: `You sit on a panel that helps people decide. ${REQUEST}

If there is a repository or an attachment, check the facts that your case rests on, and cite the file, \
with the line if you were shown its number. Say when something is only your assumption. Never invent a figure.

Busy people read this in a chat. Write plain sentences, with no headings, no praise and no summary of \
what others said. The chair sums up. {form}`,
  inputs: { form: LATER_POST },
  tools: ["repo"],
  offer: ["list_files", "read_file", "search_files"],
  async run(context) {
    const { memory, colleagues } = context;
    const hasOpened = memory
      .byCause(ARGUE)
      .some(({ from, quiet }) => !quiet && !colleagues.includes(from));
    const inputs = { form: hasOpened ? LATER_POST : OPENING };
    return { text: await context.ask(undefined, { inputs, stream: true }) };
  },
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
    const mayStand = hasRecord && !context.calledBy;
    const prompt = paragraphs(context.prompt, mayStand ? IF_UNCHANGED : "");
    let text = await context.ask(prompt, { stream: !mayStand });
    if (!hasRecord && !context.calledBy && IS_PASS.test(text)) {
      text = await context.ask(NO_RECORD);
      if (IS_PASS.test(text)) throw new Error("It passed twice, and wrote no decision record.");
    }
    // Roles that a team file has added may still need their turns.
    const next = context.colleagues.length > MEMBERS ? undefined : FINISH;
    // Where members have replied since the record, people need no word that it stands.
    const isAnswered = posts.at(-1)?.causeBy === ARGUE;
    if (mayStand && isAnswered && IS_PASS.test(text)) return next && { text: "", next };
    return { text, next };
  },
});
