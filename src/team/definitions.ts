import type { ActionContext, ActionResult } from "./action-context.ts";
import type { Memory, Message } from "./message.ts";
import type { LangChainTool, Tool } from "./tool.ts";

export const THINK_MODES = ["react", "byOrder", "planAndAct"] as const;
export const SUPERVISOR_MODES = ["auto", "llm", "sop"] as const;
export const DEFAULT_MAX_TURNS = 30;
export const DEFAULT_DEBATE_ROUNDS = 2;
export const DEFAULT_MODEL = "default";
export const SUPERVISOR = "Supervisor";

export type ThinkMode = (typeof THINK_MODES)[number];
export type SupervisorMode = (typeof SUPERVISOR_MODES)[number];

export interface Action {
  name: string;
  /** Tells a role with several actions, and the supervisor, what this one is for. */
  description?: string;
  /** `{instruction}` is the task, `{context}` the role's memory, and `inputs` fill their own names. */
  prompt?: string;
  inputs?: Record<string, string | number | boolean>;
  /** Groups such as `files` or `mcp:tracker`, and tools of your own. */
  tools?: (string | Tool | LangChainTool)[];
  /** Of the tools that work on the workspace, the model is offered only these. Code can call them all. */
  offer?: string[];
  /** Its tools work in a copy of the files, which is thrown away when the turn ends. */
  throwaway?: boolean;
  /** Its job is to hand the run to another team. Designs may be used where its team may. */
  plans?: boolean;
  /** Chooses what the model is shown. The task and people's messages in this run are always added. */
  memory?: (memory: Memory) => Message[];
  /** Replaces the default, which is to ask the model with `prompt` and publish its reply. */
  run?: (context: ActionContext) => Promise<string | ActionResult | undefined>;
}

export interface Role {
  name: string;
  profile: string;
  goal: string;
  /** An emoji, its `:name:`, or an image address. */
  avatar?: string;
  model: string;
  /** Tokens of the role's own bot accounts, by the platform's name. */
  account?: Record<string, string | undefined>;
  think: ThinkMode;
  /** Causes, such as `UserRequirement`, `WriteCode` or `Review.rejected`. */
  watch: string[];
  actions: Action[];
  /** A person holds this seat: anyone, or one of these user ids. */
  human: boolean | string[];
  /**
   * Independent roles never see each other's replies to the same message, and in `auto` they act
   * together when woken together. In `auto` and `sop`, one such role makes the team wait at its joins.
   */
  independent: boolean;
}

export interface Supervisor {
  mode: SupervisorMode;
  model: string;
  /** Added to the supervisor's instructions. */
  prompt?: string;
  /** A role reads what people wrote during its last call before its turn ends, and no routing call follows. */
  hearsFirst?: boolean;
}

export interface Debate {
  /** They open together, each without seeing the others, once any of them is woken. */
  roles: string[];
  /** The most rounds of answers after the openings. */
  rounds: number;
}

export interface TeamDefinition {
  name: string;
  description: string;
  supervisor: Supervisor;
  maxTurns: number;
  roles: Role[];
  debate?: Debate;
}

export interface RoleInput extends Partial<Omit<Role, "watch">> {
  name: string;
  actions: Action[];
  watch?: (string | Action)[];
}

export interface TeamInput {
  name: string;
  description?: string;
  supervisor?: SupervisorMode | Partial<Supervisor>;
  maxTurns?: number;
  roles: RoleInput[];
  debate?: { roles: string[]; rounds?: number };
}

export function isDebater({ debate }: Pick<TeamDefinition, "debate">, role: string): boolean {
  return debate?.roles.includes(role) ?? false;
}

/** No role wakes itself. Debaters do not wake each other, since the rounds decide when they speak. */
export function canWake(team: Pick<TeamDefinition, "debate">, from: string, to: string): boolean {
  return from !== to && !(isDebater(team, from) && isDebater(team, to));
}

export function defineAction(action: Action): Action {
  return action;
}

export function defineRole(role: RoleInput): Role {
  return {
    ...role,
    profile: role.profile ?? role.name,
    goal: role.goal ?? "",
    model: role.model ?? DEFAULT_MODEL,
    think: role.think ?? "react",
    watch: (role.watch ?? []).map((cause) => (typeof cause === "string" ? cause : cause.name)),
    human: role.human ?? false,
    independent: role.independent ?? false,
  };
}

/** Fills in the defaults. `findTeamFaults` says whether the result can run. */
export function withDefaults(team: TeamInput): TeamDefinition {
  const supervisor =
    typeof team.supervisor === "string" ? { mode: team.supervisor } : (team.supervisor ?? {});
  return {
    name: team.name,
    description: team.description ?? "",
    supervisor: {
      // A post that ignores what a person has just said would mislead the other debaters.
      ...(team.debate && { hearsFirst: true }),
      ...supervisor,
      mode: supervisor.mode ?? "auto",
      model: supervisor.model ?? DEFAULT_MODEL,
    },
    maxTurns: team.maxTurns ?? DEFAULT_MAX_TURNS,
    roles: team.roles.map(defineRole),
    ...(team.debate && {
      debate: { roles: team.debate.roles, rounds: team.debate.rounds ?? DEFAULT_DEBATE_ROUNDS },
    }),
  };
}
