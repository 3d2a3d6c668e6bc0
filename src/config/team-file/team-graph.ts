import {
  type Action,
  canWake,
  isDebater,
  type Role,
  type TeamDefinition,
} from "../../team/definitions.ts";
import { USER_REQUIREMENT } from "../../team/message.ts";

/** A step with one of these does its work whether or not anyone reads its message. */
const EFFECTS = /^(files|shell|test|delegate|mcp:.+)$/;

export function actionOf(cause: string): string {
  return cause.replace(/\.(approved|rejected)$/, "");
}

/** A rejection leads back. */
function isForward(cause: string): boolean {
  return !cause.endsWith(".rejected");
}

function delegates({ tools }: Action): boolean {
  return tools?.includes("delegate") ?? false;
}

/** A role that watches nothing is there for sub-tasks. */
function isHelper({ watch }: Role): boolean {
  return watch.length === 0;
}

/** The role, and those that it debates with. They wake as one, and read each other. */
function sideOf(role: Role, team: TeamDefinition): Role[] {
  return team.roles.filter(({ name }) => !canWake(team, name, role.name));
}

function watchOf(role: Role, team: TeamDefinition): string[] {
  return isDebater(team, role.name) ? sideOf(role, team).flatMap(({ watch }) => watch) : role.watch;
}

/** The roles whose work wakes this one when no review rejects anything. Its own work never does. */
function sourcesOf(role: Role, team: TeamDefinition): Role[] {
  const watched = new Set(watchOf(role, team).filter(isForward).map(actionOf));
  return team.roles.filter(
    (other) =>
      canWake(team, other.name, role.name) && other.actions.some(({ name }) => watched.has(name)),
  );
}

/** The roles that no chain of watches or sub-tasks leads to from one of the `starts`. */
export function neverWoken(team: TeamDefinition, starts: readonly string[]): Role[] {
  const published = new Set(starts);
  const asleep = new Set(team.roles);
  const watched = new Map(
    team.roles.map((role) => [role, new Set(watchOf(role, team).map(actionOf))]),
  );
  let hasSubtasks = false;
  // A set's iterator also visits what is added on the way.
  for (const cause of published) {
    for (const role of asleep) {
      if (!watched.get(role)?.has(cause)) continue;
      asleep.delete(role);
      hasSubtasks ||= role.actions.some(delegates);
      for (const action of role.actions) published.add(action.name);
    }
  }
  return [...asleep].filter((role) => !(hasSubtasks && isHelper(role)));
}

/** The roles that keep waking one another even when every review approves. */
export function endlessLoop(team: TeamDefinition): Role[] {
  const sources = new Map(team.roles.map((role) => [role, sourcesOf(role, team)]));
  return team.roles.filter((role) => {
    const upstream = new Set(sources.get(role));
    for (const each of upstream) {
      if (upstream.has(role)) return true;
      for (const source of sources.get(each) ?? []) upstream.add(source);
    }
    return false;
  });
}

/** The reviews whose approval a role waits for, and whose rejection wakes nobody. */
export function unheededReviews({ roles }: TeamDefinition): string[] {
  const watched = new Set(roles.flatMap(({ watch }) => watch));
  return [...watched]
    .filter((cause) => cause.endsWith(".approved"))
    .map(actionOf)
    .filter((review) => !watched.has(`${review}.rejected`) && !watched.has(review));
}

/**
 * The roles that act when no review rejects anything, in the order of their turns. Those in one stage
 * do not depend on each other.
 */
export function stagesOf(team: TeamDefinition): Role[][] {
  const roles = team.roles.map((role) => ({ ...role, watch: role.watch.filter(isForward) }));
  const onCall = neverWoken({ ...team, roles }, [USER_REQUIREMENT]).map(({ name }) => name);
  let waiting = team.roles.filter(
    (role) => watchOf(role, team).some(isForward) && !onCall.includes(role.name),
  );
  const stages: Role[][] = [];
  for (;;) {
    const stage = waiting.filter(
      (role) => !sourcesOf(role, team).some((source) => waiting.includes(source)),
    );
    if (stage.length === 0) return stages;
    stages.push(stage);
    waiting = waiting.filter((role) => !stage.includes(role));
  }
}

/** The actions that lead neither to one of the `results`, which people read, nor to any effect. */
export function unreadActions(team: TeamDefinition, results: string[]): Action[] {
  const { roles } = team;
  const all = roles.flatMap(({ actions }) => actions);
  const hasEffect = ({ tools = [] }: Action): boolean =>
    tools.some((tool) => typeof tool !== "string" || EFFECTS.test(tool));
  const read = new Set(all.filter((action) => results.includes(action.name) || hasEffect(action)));
  for (const action of read) {
    const role = roles.find(({ actions }) => actions.includes(action));
    if (!role) continue;
    const { watch, actions } = role;
    const inputs = [
      ...sideOf(role, team).flatMap((other) => (other === role ? [] : other.actions)),
      ...all.filter(({ name }) => watch.some((cause) => actionOf(cause) === name)),
      ...actions.slice(0, actions.indexOf(action)),
      ...(delegates(action) ? roles.filter(isHelper).flatMap((helper) => helper.actions) : []),
    ];
    for (const input of inputs) read.add(input);
  }
  return all.filter((action) => !read.has(action));
}
