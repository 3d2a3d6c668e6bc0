import { z } from "zod";
import {
  type Action,
  DEFAULT_DEBATE_ROUNDS,
  DEFAULT_MAX_TURNS,
  DEFAULT_MODEL,
  type Debate,
  type RoleInput,
  SUPERVISOR_MODES,
  type Supervisor,
  type TeamInput,
  THINK_MODES,
} from "../../team/definitions.ts";
import { isRecord } from "../../team/text/text.ts";
import { TOOL_GROUPS } from "../../team/tool.ts";
import type { Env, Field } from "../field.ts";
import { mixedIdList } from "../ids.ts";
import type { PlatformConfig } from "../platform-config.ts";
import { flag, wholeNumber } from "../scalars.ts";
import {
  choice,
  ifSet,
  list,
  mapping,
  names,
  requiredText,
  type Setting,
  scalar,
  section,
  setting,
  text,
  toJsonSchema,
  verbatim,
} from "../schema.ts";
import { quote } from "../spelling.ts";
import { isWebAddress, toFlag } from "../values.ts";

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
const NOT_BLANK = { pattern: "\\S" };
const RESERVED_INPUTS = ["instruction", "context"];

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

export interface TeamContext {
  /** Fills the variables in accounts. Everywhere else text is taken as written. */
  env: Env;
  platforms: readonly PlatformConfig[];
  /** Whether the team comes from a module, where actions may have code. */
  isModule: boolean;
}

const name = text.meta(NOT_BLANK);
const model = text.meta({
  default: DEFAULT_MODEL,
  description: "A name under models in the settings.",
});

const input = setting(
  (field) =>
    ["number", "boolean"].includes(typeof field.value) ? field.value : (field.verbatim() ?? ""),
  z.custom<string | number | boolean>().meta({ type: ["string", "number", "boolean"] }),
);

const inputs = mapping(input, (key) =>
  RESERVED_INPUTS.includes(key)
    ? `An input cannot be called ${quote(key)}, which every prompt already has.`
    : undefined,
).meta({ propertyNames: { not: { enum: RESERVED_INPUTS } } });

/** A group's name is checked later, against the settings. */
const tool = setting((field) => {
  const { value } = field;
  if (!isRecord(value)) return field.text();
  const isTool =
    typeof value.name === "string" && typeof (value.run ?? value.invoke) === "function";
  if (isTool) return value;
  return field.reject(
    "Name a group, such as fetch or mcp:tracker with no space. " +
      "A module may also give a tool with a name and a run or invoke function.",
  );
}, z.custom<NonNullable<Action["tools"]>[number] | undefined>()).meta({
  anyOf: [{ enum: [...TOOL_GROUPS] }, { type: "string", pattern: "^mcp:." }],
});

function code<Code>(): Setting<Code | undefined> {
  return ifSet(
    z.transform((field: Field) =>
      typeof field.value === "function" ? (field.value as Code) : field.reject("Use a function."),
    ),
  );
}

const actionShape = {
  name: requiredText("Give the action a name.").meta(NOT_BLANK).describe("What other roles watch."),
  description: text.describe("Tells the role and the supervisor what it is for."),
  prompt: verbatim.describe(
    "{instruction} is the task, {context} the role's memory, and inputs fill their own names.",
  ),
  inputs: ifSet(inputs).describe("Values for the prompt."),
  tools: ifSet(names(tool, MAX_NAMES)).describe("The groups of tools that it may use."),
};

const codeShape = {
  run: code<Action["run"]>(),
  memory: code<Action["memory"]>(),
  offer: ifSet(names(text, MAX_NAMES)),
  throwaway: flag,
  plans: flag,
};

/** A module may watch an action itself instead of its name. */
const cause = setting(
  (field) => (isRecord(field.value) && "name" in field.value ? field.at(["name"]) : field),
  name,
);

function isAvatar(written: string): boolean {
  if (isWebAddress(written) || EMOJI_NAME.test(written)) return true;
  const isEmoji = written.length <= MAX_AVATAR_LENGTH && EMOJI.test(written);
  return isEmoji && [...new Intl.Segmenter().segment(written)].length === 1;
}

const avatar = scalar(
  z.string().refine(isAvatar),
  'Use one emoji, its name such as ":pencil:", or an https:// image address.',
  (written) => (EMOJI_NAME.test(written) ? written.toLowerCase() : written),
);

function account({ env, platforms }: TeamContext): Setting<RoleInput["account"]> {
  const tokens = platforms.flatMap((each) =>
    each.account ? [[each.name, each.account] as const] : [],
  );
  return ifSet(setting((field) => field.withVariables(env), section(Object.fromEntries(tokens))));
}

function human({ platforms }: TeamContext): Setting<RoleInput["human"]> {
  const isUser = (id: string): boolean =>
    platforms.some(({ ids }) => (ids.loneUser ?? ids.user.shape).test(id));
  function read(field: Field): RoleInput["human"] {
    if (Array.isArray(field.value)) {
      const ids = mixedIdList("user", platforms).parse(field);
      return ids.length > 0 ? ids : undefined;
    }
    const written = field.text();
    if (written === undefined) return undefined;
    const ids = names(text).parse(field);
    // A mistyped `true` must not become the id of a person who never answers.
    const users = ids.length > 0 && ids.every(isUser) ? ids : undefined;
    return toFlag(written) ?? users ?? field.reject("Choose true, false or a list of user ids.");
  }
  const userId = z.string().meta({ type: ["string", "integer"] });
  return setting(read, z.union([z.boolean(), z.array(userId)]).optional());
}

function role(context: TeamContext): Setting<RoleDraft> {
  const action: Setting<Action> = section(
    { ...actionShape, ...(context.isModule && codeShape) } as typeof actionShape,
    { short: "name" },
  );
  return section(
    {
      name: name.describe("The name that it posts under."),
      replaces: name.describe("With extends: the role whose place it takes."),
      profile: text.describe("Its job title, by which people can also address it."),
      goal: text.describe("What it works for. The supervisor reads this too."),
      avatar: avatar.describe('An emoji, its ":name:", or an image address.'),
      model,
      account: account(context).describe(`Tokens of its own bot, best written as "\${NAME}".`),
      think: choice(THINK_MODES).meta({
        default: "react",
        description: "How it chooses among several actions.",
      }),
      watch: ifSet(names(cause, MAX_NAMES)).describe(
        "What wakes it: UserRequirement, an action's name, or a review's name with .approved or .rejected.",
      ),
      actions: names(action, MAX_ACTIONS)
        .optional()
        .describe("What it does. A bare name is an action with nothing else."),
      human: human(context).meta({
        default: false,
        description: "A person holds this seat: anyone, or one of these user ids.",
      }),
      independent: flag.meta({
        default: false,
        description:
          "It never sees other independent roles' replies to the same message. In auto, those woken together act together.",
      }),
    },
    {
      short: "name",
      check(keys) {
        if (!keys.replaces.text()) keys.name.required("Give the role a name.");
      },
    },
  )
    .transform(({ actions = [], ...rest }) => ({
      ...rest,
      name: rest.name ?? rest.replaces ?? "",
      actions,
    }))
    .meta({
      allOf: [{ type: "object", anyOf: [{ required: ["name"] }, { required: ["replaces"] }] }],
    });
}

const supervisor = section(
  {
    mode: choice(SUPERVISOR_MODES).meta({
      default: "auto",
      description:
        "sop follows the watch rules alone, llm always asks the model, and auto asks it only when the rules do not decide.",
    }),
    model,
    prompt: verbatim.describe("Added to the supervisor's instructions."),
  },
  { short: "mode" },
);

const debate = section({
  roles: ifSet(names(name, MAX_ROLES)).meta({
    minItems: 2,
    uniqueItems: true,
    description: "The debaters. They open once any of them is woken.",
  }),
  rounds: wholeNumber().meta({
    default: DEFAULT_DEBATE_ROUNDS,
    description: "The most rounds of answers after the openings.",
  }),
});

/** The keys of a team file. */
export function teamShape(context: TeamContext) {
  return {
    name: requiredText("Give the team a name.")
      .meta(NOT_BLANK)
      .describe("What team= and the teams command call it."),
    extends: name.describe("A built-in team to start from, or one listed earlier under teams."),
    description: text.describe("What the team is for."),
    supervisor: supervisor.optional().describe("Who picks the next speaker."),
    maxTurns: wholeNumber().meta({
      default: DEFAULT_MAX_TURNS,
      description: "The most turns in a run.",
    }),
    roles: list(role(context), MAX_ROLES).optional().describe("The team's members."),
    debate: ifSet(debate).describe(
      "Roles that open without seeing each other, and then answer each other.",
    ),
  };
}

/** Where each role and action was written. */
export type Origins = Map<RoleDraft | Action, Field>;

/** Roles and actions with no name are left out, and are already noted as faults. */
export function readTeam(root: Field, context: TeamContext): [TeamDraft, Origins] {
  const { supervisor = {}, roles = [], ...team } = section(teamShape(context)).parse(root);
  const origins: Origins = new Map();
  function locate<Part extends RoleDraft | Action>(parts: Part[], fields: Field[]): Part[] {
    for (const [index, part] of parts.entries()) origins.set(part, fields[index] ?? root);
    return parts.filter((part) => part.name);
  }
  const named = locate(roles, root.at(["roles"]).list());
  for (const each of named) {
    each.actions = locate(each.actions, origins.get(each)?.at(["actions"]).names() ?? []);
  }
  return [{ ...team, supervisor, roles: named }, origins];
}

/** The content of config/team.schema.json. What `findTeamFaults` asks of a whole team is added here. */
export function teamJsonSchema(platforms: readonly PlatformConfig[]): object {
  const wholeRole = {
    type: "object",
    required: ["name", "actions"],
    not: { required: ["replaces"] },
  };
  return toJsonSchema(
    section(teamShape({ env: {}, platforms, isModule: false })).meta({
      title: "A Troupe team",
      if: { required: ["extends"] },
      else: {
        required: ["roles"],
        properties: {
          debate: { type: "object", required: ["roles"] },
          roles: { type: "array", minItems: 1, items: wholeRole },
        },
      },
    }),
  );
}
