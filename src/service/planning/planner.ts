import { type Design, readDesign } from "../../config/read-design.ts";
import type { ActionContext } from "../../team/action-context.ts";
import type { Action, TeamDefinition } from "../../team/definitions.ts";
import type { TeamChosen } from "../../team/events.ts";
import { type PinnedTeam, pinTeam } from "../../team/pinned-team.ts";
import { chooseTeam } from "../../team/planning.ts";
import type { StagePorts } from "../../team/stage.ts";
import type { Brief } from "./brief.ts";
import { type Candidate, freeName, namedTeams, survey } from "./candidates.ts";
import { ANSWER, ASK, choose, clarify, DESIGN } from "./choose.ts";
import { describeDesign, describePick } from "./describe-plan.ts";
import { ATTEMPTS, design } from "./design.ts";
import { answerer, generalist } from "./single-agents.ts";
import { shelveTeam } from "./team-attachment.ts";
import { savedTeams } from "./team-shelf.ts";
import { designGroups } from "./tool-groups.ts";

type Plan = Omit<TeamChosen, "type">;

/** After these, the team that is chosen hears whatever else people say. */
const MOST_REPLANS = 2;

/** The team with its `ChooseTeam` at work on this run. The plan is logged as that turn ends. */
export function withPlanner(
  team: TeamDefinition,
  brief: Brief,
): Pick<StagePorts, "team" | "withTurnEnd"> {
  let plan: Plan | undefined;
  const run: Action["run"] = async (context) => {
    plan = await settlePlan(brief, context);
    return undefined;
  };
  const roles = team.roles.map((role) => ({
    ...role,
    actions: role.actions.map((each) => (each.run === chooseTeam.run ? { ...each, run } : each)),
  }));
  return {
    team: { ...team, roles },
    withTurnEnd: () => (plan ? [{ type: "team.chosen", ...plan }] : []),
  };
}

/** Asks people at most once, and plans again when one of them has written meanwhile. */
async function settlePlan(brief: Brief, context: ActionContext): Promise<Plan> {
  const { env } = brief;
  const lastWord = (): Promise<number> =>
    context.step("people", async () => {
      await env.drain();
      return env.state.peopleSeq;
    });
  let mayAsk = true;
  for (let replans = 0; ; ) {
    const heard = await lastWord();
    const { candidates, lessons } = await context.step("survey", () =>
      survey(brief, context.signal),
    );
    const choice = await choose(brief, context, candidates, mayAsk);
    const isOvertaken = async (): Promise<boolean> =>
      replans < MOST_REPLANS && (await lastWord()) > heard;
    if (await isOvertaken()) {
      replans++;
    } else if (choice === ASK) {
      mayAsk = false;
      await clarify(brief, context);
    } else if (choice !== DESIGN) {
      return planFor(brief, context, choice, candidates);
    } else {
      const designed = await design(brief, context, lessons);
      if (!(await isOvertaken())) return planDesign(brief, context, designed);
      replans++;
    }
  }
}

async function planFor(
  brief: Brief,
  { signal }: ActionContext,
  choice: string | undefined,
  candidates: Candidate[],
): Promise<Plan> {
  // The answer follows at once, and needs no announcement.
  if (choice === ANSWER)
    return { team: await named(brief, await answerer(brief, signal)), text: "" };
  const candidate = candidates.find(({ name }) => name === choice);
  if (!candidate) return fallBack(brief, signal, "I could not decide on a team for this");
  const { name, file, good, bad } = candidate;
  if (file) {
    const allowed = { tools: await designGroups(brief, signal), settings: brief.host.settings };
    return announce(brief, readDesign(file, allowed), true);
  }
  const team = (await namedTeams(brief)).find((each) => each.name === name);
  if (!team) return fallBack(brief, signal, "The team that I chose is no longer there");
  return { team, text: describePick(team, good > bad) };
}

function planDesign(
  brief: Brief,
  { signal }: ActionContext,
  made: Design | undefined,
): Promise<Plan> {
  if (made) return announce(brief, made, false);
  return fallBack(brief, signal, `I could not design a team that works in ${ATTEMPTS} tries`);
}

async function announce(brief: Brief, made: Design, isReused: boolean): Promise<Plan> {
  const team = await named(brief, { ...pinTeam(made.team), origin: "designed" });
  const canSave = !brief.host.chat.local;
  const text = describeDesign(
    { ...made.team, name: team.name },
    { isReused, removed: made.removed, canSave },
  );
  return { team, text, files: [await shelveTeam(brief.shelf, team)] };
}

async function fallBack(brief: Brief, signal: AbortSignal, why: string): Promise<Plan> {
  const team = await named(brief, await generalist(brief, signal));
  const text = `${why}, so one agent will do the task. To choose a team yourself, lead a task with \`team=NAME\`.`;
  return { team, text };
}

/** The thread and the list of runs show the name, so it must be no other team's. */
async function named({ host, thread }: Brief, team: PinnedTeam): Promise<PinnedTeam> {
  const saved = await savedTeams(host, thread.address);
  const taken = [...host.teams.keys(), ...saved.map(({ name }) => name)];
  return { ...team, name: freeName(team.name, taken) };
}
