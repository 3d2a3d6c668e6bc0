import { z } from "zod";
import { MOST_DESIGNED_ROLES } from "../library/helpers.ts";
import type { HandOff } from "../library/index.ts";
import { consult, type Planning } from "./consult.ts";
import { groupsFor } from "./single-agents.ts";

const DESIGN = `Design the smallest team that will do the task well. One role is enough for a simple \
job, and ${MOST_DESIGNED_ROLES} is the most. Do not do the task yourself. {repo}

- A role acts when the actions that it watches are done. UserRequirement is the task itself. Roles that watch the same thing work at the same time, so let only one of them write files.
- To send work back after a check, have its author watch the check's name with .rejected, as in CheckPost.rejected. Use no other loop.
- Where the work turns on a judgement that people could dispute, put two or three roles with different viewpoints in a debate, and have one other role watch their actions and conclude. Debaters answer each other without watching each other.
- Every role reads the task and the thread, so write prompts that would suit other tasks of this kind too.
- Give an action only the tools that it needs, from: {tools}.{pastRuns}

The task: {instruction}`;

const USES: Record<string, string> = {
  repo: "read and search files",
  files: "read, write and edit files",
  shell: "run commands",
  test: "run tests",
  fetch: "read a web page",
  search: "search the web",
  history:
    "read and search this channel's earlier messages; never in one team with fetch or search",
  ask: "ask a person",
  delegate: "give a colleague a sub-task; a colleague that only helps watches nothing",
};

const action = z.object({
  name: z.string(),
  prompt: z.string().optional(),
  tools: z.array(z.string()).optional(),
});

/** Undefined when the last repair still has faults. */
export async function design(
  planning: Planning,
  repo: string | undefined,
): Promise<HandOff | undefined> {
  const { channel } = planning;
  const { models, pastRuns } = channel;
  const role = z.object({
    name: z.string(),
    goal: z.string().optional(),
    ...(models.length > 1 && { model: z.enum(models).optional() }),
    watch: z.array(z.string()).describe("UserRequirement, or the names of other roles' actions."),
    actions: z.array(action),
  });
  const schema = z.object({
    name: z.string(),
    description: z.string(),
    result: z
      .array(z.string())
      .optional()
      .describe("The actions whose output people asked for. A step that leads to none is removed."),
    roles: z.array(role),
    debate: z
      .object({ roles: z.array(z.string()), rounds: z.number().optional() })
      .optional()
      .describe(
        "Roles that open unseen, then answer each other for 1 to 3 rounds (2 if left out).",
      ),
  });
  const inputs = {
    repo: repo === undefined ? "There is no repository." : "The team works in a repository.",
    tools: groupsFor(channel, repo)
      .map((name) => (USES[name] ? `${name} (${USES[name]})` : name))
      .join(", "),
    pastRuns:
      pastRuns.length > 0
        ? `\n\nTeams that had similar tasks here:\n- ${pastRuns.join("\n- ")}`
        : "",
  };
  const handOffOf = (team: object): HandOff => ({ design: team, repo });
  const team = await consult(planning, { schema, prompt: DESIGN, inputs }, handOffOf);
  return team && handOffOf(team);
}
