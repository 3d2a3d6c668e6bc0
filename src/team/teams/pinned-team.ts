import type { Action, Role, TeamDefinition } from "../definitions.ts";

type PinnedAction = Pick<
  Action,
  "name" | "description" | "prompt" | "inputs" | "offer" | "throwaway"
> & {
  tools?: string[];
  /** It has parts that cannot be stored, which come from the team as it is loaded now. */
  code?: boolean;
};

export type PinnedRole = Omit<Role, "account" | "actions"> & { actions: PinnedAction[] };

/** A team as its run stores it, so that a later change to the file leaves the run alone. */
export type PinnedTeam = Omit<TeamDefinition, "roles"> & {
  roles: PinnedRole[];
  /** Set when the planner made it: by a model's design, or as one agent for one task. */
  origin?: "designed" | "single";
};

export function pinTeam(team: TeamDefinition): PinnedTeam {
  return {
    ...team,
    roles: team.roles.map(({ account: _tokens, actions, ...role }) => ({
      ...role,
      actions: actions.map(pinAction),
    })),
  };
}

function pinAction({
  name,
  description,
  prompt,
  inputs,
  tools,
  offer,
  throwaway,
  run,
  memory,
}: Action): PinnedAction {
  const groups = tools?.filter((tool) => typeof tool === "string");
  const code = Boolean(run || memory || groups?.length !== tools?.length);
  return {
    name,
    description,
    prompt,
    inputs,
    tools: groups,
    offer,
    throwaway,
    ...(code && { code }),
  };
}

export function restoreTeam(
  pinned: PinnedTeam,
  loaded: TeamDefinition | undefined,
): TeamDefinition {
  const restoreAction = (role: string, { code, ...action }: PinnedAction): Action => {
    if (!code) return action;
    const current = loaded?.roles
      .find(({ name }) => name === role)
      ?.actions.find(({ name }) => name === action.name);
    if (!current) {
      throw new Error(
        `This run needs the code of ${role}'s ${action.name} from the team "${pinned.name}", ` +
          "which is no longer loaded. Put it back under `teams` in the settings.",
      );
    }
    const ownTools = current.tools?.filter((tool) => typeof tool !== "string") ?? [];
    const tools = [...(action.tools ?? []), ...ownTools];
    return { ...action, tools, run: current.run, memory: current.memory };
  };
  return {
    ...pinned,
    roles: pinned.roles.map((role) => ({
      ...role,
      actions: role.actions.map((action) => restoreAction(role.name, action)),
    })),
  };
}

/** Such a team works on a repository, and what it has not proved is called unverified. */
export function givesEvidence({ roles }: PinnedTeam): boolean {
  return roles.some(({ actions }) => actions.some(({ tools }) => tools?.includes("evidence")));
}

/** Whether it names the `github` tools, as a team that reviews pull requests does. */
export function worksOnGitHub({ roles }: PinnedTeam): boolean {
  return roles.some(({ actions }) => actions.some(({ tools }) => tools?.includes("github")));
}

export function needsRepo(team: PinnedTeam): boolean {
  return givesEvidence(team) || worksOnGitHub(team);
}
