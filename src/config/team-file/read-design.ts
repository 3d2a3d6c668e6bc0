import type { Action, TeamDefinition } from "../../team/definitions.ts";
import { MOST_DESIGNED_ROLES } from "../../team/hand-off.ts";
import { USER_REQUIREMENT } from "../../team/message.ts";
import { PLANNER } from "../../team/planning.ts";
import { listOf } from "../../team/text/text.ts";
import { ConfigError } from "../config-error.ts";
import type { Field } from "../field.ts";
import { Findings } from "../findings.ts";
import { respell, suggest } from "../spelling.ts";
import { isWebAddress, texts, wholeNumber } from "../values.ts";
import { readYaml } from "../yaml-file.ts";
import { modelNames, type Named, teamFrom, teamRoot } from "./build-team.ts";
import { endlessLoop, neverWoken, unheededReviews, unreadActions } from "./team-graph.ts";

const MOST_ACTIONS = 3;
const MOST_DEBATE_ROUNDS = 3;
const MOST_CHARACTERS = 12_000;
/** Leaves room for two rounds of rework, and for a person's remark. */
const TURNS_PER_ROLE = 4;
const TURNS_FOR_SUBTASKS = 12;
const NAME = /^\p{L}[\p{L}\p{M}\p{N} _-]{0,39}$/u;

// Left out are the keys that reach beyond the file: `extends`, `replaces`, `account` and `human`.
const TEAM_KEYS = [
  "name",
  "description",
  "result",
  "supervisor",
  "maxTurns",
  "roles",
  "debate",
] as const;
const ROLE_KEYS = [
  "name",
  "profile",
  "goal",
  "avatar",
  "model",
  "think",
  "independent",
  "watch",
  "actions",
] as const;
const ACTION_KEYS = ["name", "description", "prompt", "tools"] as const;
/** They only narrow what an action can do, but a design that is kept must fit in a team file. */
const ONCE_KEYS = ["offer", "throwaway"] as const;

/** What a design may name. */
export interface Allowed {
  tools: string[];
  settings: Named;
  /** The design is for one task, and will not be kept. */
  once?: boolean | undefined;
}

export interface Design {
  team: TeamDefinition;
  /** The steps that were taken out because nobody would have read them. */
  removed: string[];
}

/**
 * Reads a design, as text or data. Its `result` names the actions whose output is for people.
 * Throws a `ConfigError` with the faults, worded for the model to repair.
 */
export function readDesign(design: string | object, allowed: Allowed): Design {
  const isText = typeof design === "string";
  checkLength(isText ? design : JSON.stringify(design));
  const { data, place } = isText
    ? readYaml(design, "team.yaml")
    : { data: design, place: () => "The design" };
  const findings = new Findings();
  const keys = teamRoot(data, { place, findings }).keys(TEAM_KEYS);
  const confined = {
    name: keys.name.text() ?? "team",
    description: keys.description.value,
    // The watches alone decide who speaks, which is what lets the graph be checked.
    supervisor: "sop",
    roles: keys.roles.names(MOST_DESIGNED_ROLES).map((role) => confineRole(role, allowed)),
    debate: keys.debate.isSet ? confineDebate(keys.debate) : undefined,
  };
  const ordinary = { settings: allowed.settings, env: {}, known: new Map(), isModule: true };
  const team = teamFrom(teamRoot(confined, { place, findings }), ordinary);
  if (!team) throw findings.toError();
  // An alias can repeat a long text many times.
  checkLength(JSON.stringify(confined));
  const results = readResults(keys.result, team);
  for (const fault of graphFaults(team)) keys.roles.fault(fault);
  findings.throwFaults();

  const unread = results.length > 0 ? unreadActions(team, results) : [];
  return { team: settled(team, unread), removed: unread.map(({ name }) => name) };
}

function checkLength({ length }: string): void {
  if (length <= MOST_CHARACTERS) return;
  throw new ConfigError(`The file has ${length} characters. Keep it under ${MOST_CHARACTERS}.`);
}

function confineRole(field: Field, allowed: Allowed): object {
  const keys = field.keys(ROLE_KEYS, "name");
  if (isWebAddress(keys.avatar.text() ?? "")) keys.avatar.reject("Use an emoji, or leave it out.");
  return {
    name: asRoleName(plainName(keys.name) ?? ""),
    profile: plainName(keys.profile),
    goal: keys.goal.value,
    avatar: keys.avatar.value,
    model: keys.model.choice(modelNames(allowed.settings)),
    watch: keys.watch.value,
    actions: keys.actions.names(MOST_ACTIONS).map((action) => confineAction(action, allowed)),
  };
}

function confineDebate(field: Field): object {
  const keys = field.keys(["roles", "rounds"]);
  return {
    roles: texts(keys.roles.names(MOST_DESIGNED_ROLES)).map(asRoleName),
    rounds: wholeNumber(keys.rounds, 1, MOST_DEBATE_ROUNDS),
  };
}

function confineAction(field: Field, allowed: Allowed): object {
  const keys = field.keys([...ACTION_KEYS, ...(allowed.once ? ONCE_KEYS : [])], "name");
  const tools = new Set(keys.tools.names().flatMap((tool) => tool.choice(allowed.tools) ?? []));
  return {
    name: plainName(keys.name),
    description: keys.description.value,
    prompt: keys.prompt.value,
    tools: tools.size > 0 ? [...tools] : undefined,
    ...(allowed.once && { offer: keys.offer.value, throwaway: keys.throwaway.value }),
  };
}

/** Names are posted under and shown in our own lines, so they hold no markup, link or mention. */
function plainName(field: Field): string | undefined {
  const name = field.text();
  if (name && !NAME.test(name)) field.reject("Use up to 40 letters, digits and spaces.");
  return name;
}

/** Under the planner's name, a role would take its messages and its cost for its own. */
function asRoleName(name: string): string {
  return respell(name, [PLANNER]) ? `Team ${PLANNER}` : name;
}

/** A role's name stands for its actions. */
function readResults(field: Field, { roles }: TeamDefinition): string[] {
  const namesOf = (parts: { name: string }[]): string[] => parts.map(({ name }) => name);
  const actions = namesOf(roles.flatMap((role) => role.actions));
  return field.names().flatMap((item) => {
    const written = item.text() ?? "";
    const role = roles.find(({ name }) => respell(asRoleName(written), [name]));
    const found = respell(written, actions) ?? (role && namesOf(role.actions));
    return found ?? item.reject(suggest(written, actions)) ?? [];
  });
}

function graphFaults(team: TeamDefinition): string[] {
  const asleep = neverWoken(team, [USER_REQUIREMENT]).map(
    ({ name }) =>
      `Nothing wakes ${name}. Have it watch ${USER_REQUIREMENT} or an earlier role's action.`,
  );
  const deadEnds = unheededReviews(team).map(
    (review) =>
      `If ${review} rejects the work, the run ends with the job undone. Have the role that did ` +
      `the work also watch ${review}.rejected.`,
  );
  const loop = endlessLoop(team).map(({ name }) => name);
  if (loop.length === 0) return [...asleep, ...deadEnds];
  return [
    ...asleep,
    `${listOf(loop)} wake one another for ever, so the run cannot end. To send work back, ` +
      "watch the review's name with .rejected, as in Review.rejected.",
  ];
}

/** Every action runs in each of its role's turns, and a role that joins branches waits for them all. */
function settled({ debate, ...team }: TeamDefinition, unread: Action[]): TeamDefinition {
  const kept = team.roles
    .map((role) => ({ ...role, actions: role.actions.filter((each) => !unread.includes(each)) }))
    .filter(({ actions }) => actions.length > 0);
  const hasColleagues = kept.length > 1;
  const roles = kept.map((role) => ({
    ...role,
    actions: hasColleagues ? role.actions : role.actions.map(withoutDelegate),
    think: role.actions.length > 1 ? ("byOrder" as const) : role.think,
    independent: hasColleagues,
  }));
  const delegates = roles.some(({ actions }) =>
    actions.some(({ tools }) => tools?.includes("delegate")),
  );
  const maxTurns = TURNS_PER_ROLE * (roles.length + 1) + (delegates ? TURNS_FOR_SUBTASKS : 0);
  // Debaters read each other, so they are all kept or all left out.
  if (!debate || !roles.some(({ name }) => debate.roles.includes(name))) {
    return { ...team, maxTurns, roles };
  }
  return { ...team, maxTurns: maxTurns + debate.roles.length * debate.rounds, roles, debate };
}

function withoutDelegate({ tools = [], ...action }: Action): Action {
  const rest = tools.filter((tool) => tool !== "delegate");
  return rest.length > 0 ? { ...action, tools: rest } : action;
}
