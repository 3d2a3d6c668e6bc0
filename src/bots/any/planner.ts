import type { ActionContext, ActionResult } from "../library/index.ts";
import { defineAction } from "../library/index.ts";
import { ANSWER, ASK, type Choice, choose, DESIGN, pickOf, repoOf } from "./choose.ts";
import type { Planning } from "./consult.ts";
import { design } from "./design.ts";
import { answerer, generalist } from "./single-agents.ts";

/** After these, the team that is chosen hears whatever else people say. */
const MOST_REPLANS = 2;

export const chooseTeam = defineAction({
  name: "ChooseTeam",
  description: "Picks or designs the team that does the task.",
  plans: true,
  run: plan,
});

/** Asks people at most once, and plans again when one of them has written meanwhile. */
async function plan(context: ActionContext): Promise<ActionResult> {
  let asked: string | undefined;
  let replans = 0;
  const isOvertaken = async (): Promise<boolean> =>
    (await context.hasNewMessages()) && replans++ < MOST_REPLANS;
  for (;;) {
    const planning = { context, channel: await context.channel(), asked };
    const choice = await choose(planning);
    if (await isOvertaken()) continue;
    if (choice?.team === ASK) {
      asked = choice.question ?? "";
      // The question is a message, so that the team will know what the answer answers.
      await context.post(asked);
      await context.askPerson("");
    } else if (choice?.team === DESIGN) {
      const result = await planDesign(planning, choice.repo);
      if (!(await isOvertaken())) return result;
    } else {
      return planPick(planning, choice);
    }
  }
}

/** The card shows a pick, and an answer follows at once, so neither is announced. */
function planPick(planning: Planning, choice: Choice | undefined): ActionResult {
  const { channel } = planning;
  if (choice?.team === ANSWER) return { text: "", handTo: answerer(channel, choice.repo) };
  const handTo = choice && pickOf(choice, channel);
  if (!handTo) return fallBack(planning, repoOf({}, channel), "decide on a team for this");
  const isReused = "design" in handTo;
  return {
    text: isReused ? "I am bringing back a team that did well on a task like this." : "",
    handTo,
  };
}

async function planDesign(planning: Planning, repo: string | undefined): Promise<ActionResult> {
  const handTo = await design(planning, repo);
  if (handTo) return { text: "I have put a team together for this.", handTo };
  return fallBack(planning, repo, "design a team that works");
}

/** In a repository the task may change code, which `dev` puts through the trial and one agent would not. */
function fallBack({ channel }: Planning, repo: string | undefined, failed: string): ActionResult {
  const dev = repo === undefined ? undefined : pickOf({ team: "dev", repo }, channel);
  return {
    text: `I could not ${failed}, so ${dev ? "the dev team" : "one agent"} will do the task. To choose a team yourself, lead a task with \`team=NAME\`.`,
    handTo: dev ?? generalist(channel, repo),
  };
}
