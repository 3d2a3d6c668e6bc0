import type { ActionContext } from "../team/action-context.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { USER_REQUIREMENT } from "../team/message.ts";
import { isPlanning } from "../team/teams/planning.ts";
import { defineTeam } from "../team/teams/team-faults.ts";

/** Tools that a single agent lacks: the first is never offered to a model, and the second needs teammates. */
const FOR_TEAMS_ONLY: unknown[] = ["evidence", "delegate"];
/** What a planner can give the team that it picks, with the web closed. */
const FOR_DESIGNS = ["files", "shell", "test"];

const WRITE_CODE = `Write the code for this task: {instruction}

Do it by yourself: nobody will answer a question. If you have tools, save the code in a file, run it and \
mend it. If you have none, give it whole in one code block.`;

const CHANGE_REPOSITORY = `Do this task in the repository, by yourself. Nobody will answer a question. Find \
the code that it concerns and read it, change the files with your tools, and check the change by running \
it where you can. End with a few sentences on what you changed.

The task: {instruction}`;

/** What a team is measured against: one role, with its first role's model and all of its tools. */
export function singleAgentFor(team: TeamDefinition): TeamDefinition {
  const agents = team.roles.filter(({ human }) => !human);
  const actions = agents.flatMap((role) => role.actions.filter(({ tools }) => tools?.length));
  const all = actions.flatMap(({ tools = [] }) => tools);
  const isNarrowed = !isPlanning(team) && actions.every(({ offer }) => offer);
  const offer = isNarrowed ? [...new Set(actions.flatMap(({ offer = [] }) => offer))] : undefined;
  const tools = [...new Set([...all, ...(isPlanning(team) ? FOR_DESIGNS : [])])].filter(
    (tool) => !FOR_TEAMS_ONLY.includes(tool),
  );
  return defineTeam({
    name: "single-agent",
    supervisor: "sop",
    roles: [
      {
        name: "Solo",
        goal: "Deliver correct code that does what was asked.",
        model: agents[0]?.model,
        watch: [USER_REQUIREMENT],
        actions: [{ name: "Solve", tools, offer, run: solve }],
      },
    ],
  });
}

function solve(context: ActionContext): Promise<string> {
  return context.ask(context.repo ? CHANGE_REPOSITORY : WRITE_CODE);
}
