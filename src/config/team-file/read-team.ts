import {
  type Action,
  type Debate,
  type RoleInput,
  SUPERVISOR_MODES,
  type Supervisor,
  type TeamInput,
  THINK_MODES,
} from "../../team/definitions.ts";
import { isRecord } from "../../team/text/text.ts";
import type { LangChainTool, Tool } from "../../team/tool.ts";
import type { Env, Field } from "../field.ts";
import { readIds } from "../ids.ts";
import { quote } from "../spelling.ts";
import {
  compact,
  flag,
  isWebAddress,
  slackToken,
  texts,
  toFlag,
  token,
  wholeNumber,
} from "../values.ts";

export const TEAM_KEYS = [
  "name",
  "extends",
  "description",
  "supervisor",
  "maxTurns",
  "roles",
  "debate",
] as const;
export const ROLE_KEYS = [
  "name",
  "replaces",
  "profile",
  "goal",
  "avatar",
  "model",
  "account",
  "think",
  "watch",
  "actions",
  "human",
  "independent",
] as const;
export const ACTION_KEYS = ["name", "description", "prompt", "inputs", "tools"] as const;
const CODE_KEYS = ["run", "memory", "offer", "throwaway", "plans"] as const;

/** Checking a team compares its parts with one another, and a running service does that at each change. */
const MAX_ROLES = 200;
const MAX_ACTIONS = 20;
/** Of what a role watches, and of an action's tools. */
const MAX_NAMES = 200;
const MAX_AVATAR_LENGTH = 40;
export const TEAM_FILE_LIMIT = {
  most: 30_000,
  advice: `Split it into smaller teams, each of at most ${MAX_ROLES} roles.`,
};

const EMOJI =
  /^(\p{Extended_Pictographic}|\p{Regional_Indicator}|[#*0-9]\uFE0F?\u20E3)(\p{Extended_Pictographic}|\p{Emoji_Component})*$/u;
const EMOJI_NAME = /^:[\w+'-]+:(:skin-tone-\d:)?$/;

export interface RoleDraft extends RoleInput {
  watch?: string[];
  replaces?: string;
}

/** A team with only what its file says, and no defaults. */
export interface TeamDraft extends Omit<TeamInput, "debate"> {
  extends?: string;
  debate?: Partial<Debate>;
  supervisor: Partial<Supervisor>;
  roles: RoleDraft[];
}

export interface Reading {
  env: Env;
  /** Whether the team comes from a module, where actions may have code. */
  isModule: boolean;
  /** Where each role and action was written. */
  fields: Map<RoleDraft | Action, Field>;
}

export function readTeam(field: Field, reading: Reading): TeamDraft {
  const keys = field.keys(TEAM_KEYS);
  const supervisor = keys.supervisor.keys(["mode", "model", "prompt"], "mode");
  return compact({
    name: keys.name.required("Give the team a name.").text() ?? "",
    extends: keys.extends.text(),
    description: keys.description.text(),
    supervisor: compact({
      mode: supervisor.mode.choice(SUPERVISOR_MODES),
      model: supervisor.model.text(),
      prompt: supervisor.prompt.verbatim(),
    }),
    maxTurns: wholeNumber(keys.maxTurns),
    roles: keys.roles.list(MAX_ROLES).flatMap((role) => readRole(role, reading) ?? []),
    debate: keys.debate.isSet ? readDebate(keys.debate) : undefined,
  });
}

function readDebate(field: Field): Partial<Debate> {
  const keys = field.keys(["roles", "rounds"]);
  return compact({
    roles: keys.roles.isSet ? texts(keys.roles.names(MAX_ROLES)) : undefined,
    rounds: wholeNumber(keys.rounds),
  });
}

function readRole(field: Field, reading: Reading): RoleDraft | undefined {
  const keys = field.keys(ROLE_KEYS, "name");
  const replaces = keys.replaces.text();
  const role = compact({
    name: keys.name.or(keys.replaces).text() ?? "",
    replaces,
    profile: keys.profile.text(),
    goal: keys.goal.text(),
    avatar: readAvatar(keys.avatar),
    model: keys.model.text(),
    account: keys.account.isSet ? readAccount(keys.account.withVariables(reading.env)) : undefined,
    think: keys.think.choice(THINK_MODES),
    watch: keys.watch.isSet ? keys.watch.names(MAX_NAMES).flatMap(readCause) : undefined,
    actions: keys.actions.names(MAX_ACTIONS).flatMap((action) => readAction(action, reading) ?? []),
    human: readHuman(keys.human),
    independent: flag(keys.independent),
  });
  if (!replaces) keys.name.required("Give the role a name.");
  if (!role.name) return undefined;
  reading.fields.set(role, field);
  return role;
}

function readCause(field: Field): string[] {
  // A module may watch an action itself instead of its name.
  const isAction = isRecord(field.value) && "name" in field.value;
  return texts([isAction ? field.at(["name"]) : field]);
}

function readAvatar(field: Field): string | undefined {
  const text = field.text();
  if (text === undefined || isWebAddress(text)) return text;
  if (EMOJI_NAME.test(text)) return text.toLowerCase();
  const isEmoji = text.length <= MAX_AVATAR_LENGTH && EMOJI.test(text);
  if (isEmoji && [...new Intl.Segmenter().segment(text)].length === 1) return text;
  return field.reject('Use one emoji, its name such as ":pencil:", or an https:// image address.');
}

function readAccount(field: Field): RoleInput["account"] {
  const keys = field.keys(["slack", "discord"]);
  return compact({ slack: slackToken(keys.slack, "bot"), discord: token(keys.discord) });
}

function readHuman(field: Field): RoleInput["human"] {
  if (Array.isArray(field.value)) {
    const ids = readIds(field, "user");
    return ids.length > 0 ? ids : undefined;
  }
  const text = field.text();
  if (text === undefined) return undefined;
  const ids = texts(field.names());
  // A mistyped `true` must not become the id of a person who never answers.
  if (ids.length > 0 && ids.every((id) => /^([UW][A-Z\d_]+|\d{2,})$/.test(id))) return ids;
  return toFlag(text) ?? field.reject("Choose true, false or a list of user ids.");
}

function readAction(field: Field, reading: Reading): Action | undefined {
  const keys = field.keys([...ACTION_KEYS, ...(reading.isModule ? CODE_KEYS : [])], "name");
  const action = compact({
    name: keys.name.required("Give the action a name.").text() ?? "",
    description: keys.description.text(),
    prompt: keys.prompt.verbatim(),
    inputs: keys.inputs.isSet ? readInputs(keys.inputs) : undefined,
    tools: keys.tools.isSet ? keys.tools.names(MAX_NAMES).flatMap(readTool) : undefined,
    offer: reading.isModule && keys.offer.isSet ? texts(keys.offer.names(MAX_NAMES)) : undefined,
    throwaway: reading.isModule ? flag(keys.throwaway) : undefined,
    plans: reading.isModule ? flag(keys.plans) : undefined,
    run: reading.isModule ? readFunction<Action["run"]>(keys.run) : undefined,
    memory: reading.isModule ? readFunction<Action["memory"]>(keys.memory) : undefined,
  });
  if (!action.name) return undefined;
  reading.fields.set(action, field);
  return action;
}

function readInputs(field: Field): Action["inputs"] {
  const inputs = field.entries().map(([name, input]) => {
    if (name === "instruction" || name === "context") {
      input.fault(`An input cannot be called ${quote(name)}, which every prompt already has.`);
    }
    const { value } = input;
    const isPlain = typeof value === "number" || typeof value === "boolean";
    return [name, isPlain ? value : (input.verbatim() ?? "")];
  });
  return Object.fromEntries(inputs);
}

function readTool(field: Field): NonNullable<Action["tools"]> {
  const { value } = field;
  if (isTool(value)) return [value];
  if (!isRecord(value)) return texts([field]);
  field.reject(
    "Name a group, such as fetch or mcp:tracker with no space. " +
      "A module may also give a tool with a name and a run or invoke function.",
  );
  return [];
}

function isTool(value: unknown): value is Tool | LangChainTool {
  if (!isRecord(value) || typeof value.name !== "string") return false;
  return typeof (value.run ?? value.invoke) === "function";
}

function readFunction<Code>(field: Field): Code | undefined {
  if (typeof field.value === "function") return field.value as Code;
  return field.isSet ? field.reject("Use a function.") : undefined;
}
