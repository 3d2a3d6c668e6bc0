import {
  type Action,
  DEFAULT_MODEL,
  isDebater,
  type Role,
  type TeamDefinition,
} from "../../team/definitions.ts";
import { BUILT_IN_CAUSES, USER_REQUIREMENT } from "../../team/message.ts";
import { abridged, listOf, plural } from "../../team/text/text.ts";
import { HIDDEN } from "../secrets.ts";
import { actionOf, endlessLoop, neverWoken } from "./team-graph.ts";

/** Who reacts to what, for a person to read. */
export function describeTeam(team: TeamDefinition): string {
  const { mode, model } = team.supervisor;
  const withModel = model === DEFAULT_MODEL ? "" : ` on model ${model}`;
  const authors = new Map<string, string[]>();
  for (const role of team.roles) {
    for (const { name } of role.actions)
      authors.set(name, [...(authors.get(name) ?? []), role.name]);
  }
  const lines = [
    `Team ${team.name}${team.description ? `: ${team.description}` : ""}`,
    `  Supervisor: ${mode}${withModel}, at most ${team.maxTurns} turns`,
    ...team.roles.flatMap((role) => describeRole(role, authors, isDebater(team, role.name))),
    ...describeDebate(team),
    ...findWarnings(team).map((warning) => `  Warning: ${warning}`),
  ];
  return lines.join("\n");
}

function describeDebate({ debate, maxTurns }: TeamDefinition): string[] {
  if (!debate) return [];
  const turns = debate.roles.length * (debate.rounds + 1);
  const line = `  Debate: ${listOf(debate.roles)}, with at most ${plural(debate.rounds, "round")} of answers`;
  const warning = `  Warning: the debate can take ${turns} turns, so maxTurns may pause the run before its result.`;
  return turns < maxTurns ? [line] : [line, warning];
}

function describeRole(role: Role, authors: Map<string, string[]>, debates: boolean): string[] {
  const traits = [
    role.profile !== role.name && role.profile,
    role.human && "a person",
    role.independent && "independent",
    role.model !== DEFAULT_MODEL && `model ${role.model}`,
    role.actions.length > 1 && `thinks ${role.think}`,
  ].filter(Boolean);
  const causes = role.watch.map((cause) => `${cause} (${sourceOf(cause, authors)})`);
  if (debates) causes.push("the debate");
  return [
    `  ${role.name}${traits.length > 0 ? ` (${traits.join(", ")})` : ""}`,
    `    reacts to  ${causes.join(", ") || "being called on"}`,
    ...role.actions.map((action) => {
      const tools = toolNames(action) ?? [];
      return `    does       ${action.name}${tools.length > 0 ? ` with ${tools.join(", ")}` : ""}`;
    }),
  ];
}

function toolNames(action: Action): string[] | undefined {
  return action.tools?.map((tool) => (typeof tool === "string" ? tool : tool.name));
}

function sourceOf(cause: string, authors: Map<string, string[]>): string {
  if (cause === USER_REQUIREMENT) return "the task";
  return `from ${abridged(authors.get(actionOf(cause)) ?? ["a person"], 10).join(" or ")}`;
}

function findWarnings(team: TeamDefinition): string[] {
  const { mode } = team.supervisor;
  // In this mode the supervisor picks every speaker, whatever they watch.
  if (mode === "llm") return [];
  const callers = mode === "sop" ? "a person" : "a person or the supervisor";
  const warnings = neverWoken(team, BUILT_IN_CAUSES).map(
    (role) => `nothing wakes ${role.name}, who speaks only when called on by ${callers}.`,
  );
  // The supervisor, a person or an action's code can each end a loop.
  const loop = mode === "sop" ? endlessLoop(team) : [];
  const canEnd = loop.some(({ human, actions }) => human || actions.some(({ run }) => run));
  if (loop.length === 0 || canEnd) return warnings;
  const names = listOf(loop.map(({ name }) => name));
  return [...warnings, `${names} wake one another until a limit pauses the run.`];
}

/** The team as plain data: tools by name, and no code or tokens. */
export function teamAsData(team: TeamDefinition): object {
  const roles = team.roles.map((role) => ({
    ...role,
    account: role.account && hideValues(role.account),
    actions: role.actions.map((action) => ({ ...action, tools: toolNames(action) })),
  }));
  return { ...team, roles };
}

export function hideValues(record: object): Record<string, string> {
  return Object.fromEntries(Object.keys(record).map((key) => [key, HIDDEN]));
}
