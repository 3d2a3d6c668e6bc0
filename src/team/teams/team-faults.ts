import {
  type Role,
  SUPERVISOR,
  SUPERVISOR_MODES,
  type TeamDefinition,
  type TeamInput,
  THINK_MODES,
  withDefaults,
} from "../definitions.ts";
import { BUILT_IN_CAUSES, USER_REQUIREMENT } from "../message.ts";
import { abridged } from "../text/text.ts";
import { TOOL_GROUPS } from "../tool.ts";

export interface TeamFault {
  /** Where in the definition, so that a team file can name the line. */
  path: (string | number)[];
  message: string;
}

const RESERVED_NAMES = ["HUMAN", "FINISH", SUPERVISOR];
const MAX_NAME_LENGTH = 60;
const MAX_FAULTS = 100;
const MAX_CHOICES_SHOWN = 50;

export function defineTeam(input: TeamInput): TeamDefinition {
  const team = withDefaults(input);
  const faults = findTeamFaults(team);
  if (faults.length > 0) {
    throw new Error(`Team "${team.name}": ${faults.map((fault) => fault.message).join(" ")}`);
  }
  return team;
}

export function findTeamFaults(team: TeamDefinition): TeamFault[] {
  if (team.roles.length === 0) {
    return [{ path: ["roles"], message: "A team needs at least one role." }];
  }
  return firstFaults(allFaults(team));
}

/** A large team can have a fault for every name in it, and nobody reads that many. */
export function firstFaults(faults: Iterable<TeamFault>): TeamFault[] {
  const first: TeamFault[] = [];
  for (const fault of faults) if (first.push(fault) === MAX_FAULTS) break;
  return first;
}

function* allFaults(team: TeamDefinition): Iterable<TeamFault> {
  yield* settingFaults(team);
  yield* debateFaults(team);
  const actions = team.roles.flatMap((role) => (role.actions ?? []).map(({ name }) => name));
  const causes = new Set([...BUILT_IN_CAUSES, ...actions]);
  for (const [index, role] of team.roles.entries()) {
    for (const faults of [
      nameFaults(team, role, index),
      actionFaults(role),
      watchFaults(role, causes),
    ]) {
      for (const { path, message } of faults) yield { path: ["roles", index, ...path], message };
    }
  }
}

function* settingFaults(team: TeamDefinition): Iterable<TeamFault> {
  const { mode } = team.supervisor;
  if (!SUPERVISOR_MODES.includes(mode)) {
    yield { path: ["supervisor"], message: notOneOf("supervisor", mode, SUPERVISOR_MODES) };
  }
  if (!Number.isInteger(team.maxTurns) || team.maxTurns < 1) {
    const message = `maxTurns is ${team.maxTurns}. Use a whole number from 1 up.`;
    yield { path: ["maxTurns"], message };
  }
  if (mode === "sop" && !team.roles.some((role) => role.watch.includes(USER_REQUIREMENT))) {
    const message = `In sop mode nobody would start: add ${USER_REQUIREMENT} to a role's watch.`;
    yield { path: ["roles"], message };
  }
}

function* debateFaults({ debate, roles }: TeamDefinition): Iterable<TeamFault> {
  if (!debate) return;
  if (!Number.isInteger(debate.rounds) || debate.rounds < 1) {
    const message = `debate.rounds is ${debate.rounds}. Use a whole number from 1 up.`;
    yield { path: ["debate", "rounds"], message };
  }
  const agents = roles.filter(({ human }) => !human).map(({ name }) => name);
  const choices = abridged(agents, MAX_CHOICES_SHOWN);
  const listed = Array.isArray(debate.roles) ? debate.roles : [];
  if (listed.length < 2) {
    const message = `A debate needs at least two roles. List their names under debate.roles, from ${choices.join(", ")}.`;
    yield { path: ["debate", "roles"], message };
  }
  for (const [index, name] of listed.entries()) {
    const path = ["debate", "roles", index];
    if (listed.indexOf(name) < index) {
      yield { path, message: `debate.roles has "${name}" twice. Keep one.` };
    } else if (roles.some((role) => role.name === name && role.human)) {
      const message = `${name} is a person's seat, and only agents debate. Take it out of debate.roles: people can write at any time.`;
      yield { path, message };
    } else if (!agents.includes(name)) {
      yield { path, message: notOneOf("A name in debate.roles", name, choices) };
    }
  }
}

function* nameFaults(team: TeamDefinition, role: Role, index: number): Iterable<TeamFault> {
  const own = role.name.toLowerCase();
  const isSame = (name: string): boolean => name.toLowerCase() === own;
  const path = ["name"];
  if (!role.name.trim() || role.name.length > MAX_NAME_LENGTH || /[\r\n]/.test(role.name)) {
    const message = `A role is called "${role.name}". Use 1 to ${MAX_NAME_LENGTH} characters on one line.`;
    yield { path, message };
  } else if (RESERVED_NAMES.some(isSame)) {
    const message = `A role cannot be called "${role.name}": ${RESERVED_NAMES.join(", ")} are taken.`;
    yield { path, message };
  } else if (team.roles.slice(0, index).some((other) => isSame(other.name))) {
    yield { path, message: `Two roles are called "${role.name}". Give each its own name.` };
  }
}

function* actionFaults(role: Role): Iterable<TeamFault> {
  if (!THINK_MODES.includes(role.think)) {
    yield { path: ["think"], message: notOneOf(`${role.name}'s think`, role.think, THINK_MODES) };
  }
  if (!role.actions?.length) {
    yield { path: ["actions"], message: `${role.name} needs at least one action.` };
    return;
  }
  for (const [index, action] of role.actions.entries()) {
    const path = ["actions", index, "name"];
    if (
      !action.name?.trim() ||
      action.name.includes(".") ||
      BUILT_IN_CAUSES.includes(action.name)
    ) {
      const message = `${role.name} has an action called "${action.name}". Use a name with no dot, other than ${BUILT_IN_CAUSES.join(", ")}.`;
      yield { path, message };
    } else if (role.actions.slice(0, index).some((other) => other.name === action.name)) {
      yield { path, message: `${role.name} has two actions called "${action.name}".` };
    }
    for (const [position, tool] of (action.tools ?? []).entries()) {
      if (typeof tool !== "string" || /^mcp:./.test(tool)) continue;
      if (TOOL_GROUPS.some((group) => group === tool)) continue;
      const message = notOneOf(`A tool of ${action.name}`, tool, [...TOOL_GROUPS, "mcp:NAME"]);
      yield { path: ["actions", index, "tools", position], message };
    }
  }
}

function* watchFaults(role: Role, causes: Set<string>): Iterable<TeamFault> {
  for (const [index, cause] of role.watch.entries()) {
    if (causes.has(cause.replace(/\.(approved|rejected)$/, ""))) continue;
    yield {
      path: ["watch", index],
      message:
        `${role.name} watches "${cause}", which nobody on this team does. ` +
        `Choose one of ${abridged([...causes], MAX_CHOICES_SHOWN).join(", ")}; a review may end in .approved or .rejected.`,
    };
  }
}

function notOneOf(subject: string, value: string, valid: readonly string[]): string {
  return `${subject} is "${value}". Choose one of ${valid.join(", ")}.`;
}
