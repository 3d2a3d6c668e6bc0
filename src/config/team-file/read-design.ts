import { z } from "zod";
import type { Action, TeamDefinition } from "../../team/definitions.ts";
import { USER_REQUIREMENT } from "../../team/message.ts";
import { MOST_DESIGNED_ROLES, PLANNER } from "../../team/teams/planning.ts";
import { listOf } from "../../team/text/text.ts";
import { ConfigError } from "../config-error.ts";
import type { Field } from "../field.ts";
import { Findings } from "../findings.ts";
import { wholeNumber } from "../scalars.ts";
import { choice, ifSet, names, type Setting, section, setting, text, unparsed } from "../schema.ts";
import { respell, suggest } from "../spelling.ts";
import { isWebAddress } from "../values.ts";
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

/** Passed on as it was written, to the schema of team files. */
const asWritten = unparsed.transform((field) => field.value);
/** Accepted, so that a team file is a valid design, but `settled` decides it. */
const ignored = unparsed.transform(() => undefined);

/** Names are posted under and shown in our own lines, so they hold no markup, link or mention. */
const plainName = setting((field) => {
  const name = field.text();
  if (name && !NAME.test(name)) field.reject("Use up to 40 letters, digits and spaces.");
  return name;
}, z.string().optional());

const emojiAvatar = unparsed.transform((field) => {
  if (isWebAddress(field.text() ?? "")) field.reject("Use an emoji, or leave it out.");
  return field.value;
});

const designedDebate = section({
  roles: names(text, MOST_DESIGNED_ROLES).transform((roles) => roles.map(asRoleName)),
  rounds: wholeNumber(1, MOST_DEBATE_ROUNDS),
});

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
  const root = teamRoot(data, { place, findings });
  // Left out are the keys that reach beyond the file: `extends`, `replaces`, `account` and `human`.
  const { result, ...written } = section({
    name: text.default("team"),
    description: asWritten,
    result: unparsed,
    supervisor: ignored,
    maxTurns: ignored,
    roles: names(designedRole(allowed), MOST_DESIGNED_ROLES),
    debate: ifSet(designedDebate),
  }).parse(root);
  // The watches alone decide who speaks, which is what lets the graph be checked.
  const confined = { ...written, supervisor: "sop" };
  const { settings } = allowed;
  const ordinary = { settings, env: {}, platforms: [], known: new Map(), isModule: true };
  const team = teamFrom(teamRoot(confined, { place, findings }), ordinary);
  if (!team) throw findings.toError();
  // An alias can repeat a long text many times.
  checkLength(JSON.stringify(confined));
  const results = readResults(result, team);
  for (const fault of graphFaults(team)) root.at(["roles"]).fault(fault);
  findings.throwFaults();

  const unread = results.length > 0 ? unreadActions(team, results) : [];
  return { team: settled(team, unread), removed: unread.map(({ name }) => name) };
}

function checkLength({ length }: string): void {
  if (length <= MOST_CHARACTERS) return;
  throw new ConfigError(`The file has ${length} characters. Keep it under ${MOST_CHARACTERS}.`);
}

function designedRole(allowed: Allowed): Setting<object> {
  return section(
    {
      name: plainName.transform((name = "") => asRoleName(name)),
      profile: plainName,
      goal: asWritten,
      avatar: emojiAvatar,
      model: choice(modelNames(allowed.settings)),
      think: ignored,
      independent: ignored,
      watch: asWritten,
      actions: names(designedAction(allowed), MOST_ACTIONS),
    },
    { short: "name" },
  );
}

function designedAction({ tools, once }: Allowed): Setting<object> {
  const shape = {
    name: plainName,
    description: asWritten,
    prompt: asWritten,
    tools: names(choice(tools)).transform((all) =>
      all.length > 0 ? [...new Set(all)] : undefined,
    ),
  };
  // These only narrow what an action can do, but a design that is kept must fit in a team file.
  const narrowing = { offer: asWritten, throwaway: asWritten };
  return section(once ? { ...shape, ...narrowing } : shape, { short: "name" });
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
