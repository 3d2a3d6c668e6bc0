import { DEFAULT_MODEL, type TeamDefinition, withDefaults } from "../../team/definitions.ts";
import { BUILT_IN_CAUSES } from "../../team/message.ts";
import { findTeamFaults, firstFaults, type TeamFault } from "../../team/teams/team-faults.ts";
import { isRecord } from "../../team/text/text.ts";
import { ConfigError } from "../config-error.ts";
import { Field, type Path, type Source } from "../field.ts";
import { type Settings, toolGroups } from "../settings.ts";
import { quote, respell, speller, suggest } from "../spelling.ts";
import { extendTeam } from "./extend-team.ts";
import { type Origins, readTeam, type TeamContext, type TeamDraft } from "./team-schema.ts";

/** The settings whose names a team may use. */
export type Named = Pick<Settings, "models" | "mcp">;

export function teamRoot(data: unknown, source: Source): Field {
  if (isRecord(data)) return new Field(data, source);
  throw new ConfigError(
    `${source.place([])}: This is not a team. A team file has name: and roles:.`,
  );
}

/** The team can run only if no fault has been noted. */
export function teamFrom(
  root: Field,
  {
    settings,
    known,
    ...context
  }: TeamContext & { settings: Named; known: Map<string, TeamDefinition> },
): TeamDefinition | undefined {
  const [written, origins] = readTeam(root, context);
  const draft = applyExtends(written, root, known, origins);
  if (!draft) return undefined;
  const team = respellReferences(toDefinition(draft), settings);
  const faults = [...findTeamFaults(team), ...firstFaults(settingsFaults(team, settings))];
  for (const { path, message } of faults) {
    locate(path, draft, root, origins).fault(message);
  }
  return team;
}

function applyExtends(
  draft: TeamDraft,
  root: Field,
  known: Map<string, TeamDefinition>,
  origins: Origins,
): TeamDraft | undefined {
  if (draft.extends === undefined) {
    for (const role of draft.roles.filter(({ replaces }) => replaces)) {
      origins.get(role)?.at(["replaces"]).fault("replaces needs a team to change: add extends.");
    }
    return draft;
  }
  const names = [...known.keys()];
  const base = known.get(respell(draft.extends, names) ?? "");
  if (base) return extendTeam(base, draft, origins);
  const advice = `${suggest(draft.extends, names)} A team of your own must come earlier under teams.`;
  return root.at(["extends"]).reject(advice);
}

function toDefinition(draft: TeamDraft): TeamDefinition {
  const roles = draft.roles.map(({ replaces: _, ...role }) => role);
  return withDefaults({ ...draft, roles, debate: draft.debate && { roles: [], ...draft.debate } });
}

export function modelNames(settings: Named): string[] {
  return [...new Set([DEFAULT_MODEL, ...Object.keys(settings.models)])];
}

/** Gives causes, tools, models and debaters the letter case of the thing that they name. */
function respellReferences(team: TeamDefinition, settings: Named): TeamDefinition {
  const actions = team.roles.flatMap((role) => role.actions.map((action) => action.name));
  const causes = [...BUILT_IN_CAUSES, ...actions].flatMap((cause) => [
    cause,
    `${cause}.approved`,
    `${cause}.rejected`,
  ]);
  const among = (valid: string[]): ((name: string) => string) => {
    const spell = speller(valid);
    return (name) => spell(name) ?? name;
  };
  const [cause, model, group] = [
    among(causes),
    among(modelNames(settings)),
    among(toolGroups(settings.mcp)),
  ];
  const roles = team.roles.map((role) => ({
    ...role,
    model: model(role.model),
    watch: role.watch.map(cause),
    actions: role.actions.map((action) => {
      const tools = action.tools?.map((it) => (typeof it === "string" ? group(it) : it));
      return tools ? { ...action, tools } : action;
    }),
  }));
  const supervisor = { ...team.supervisor, model: model(team.supervisor.model) };
  const debater = among(roles.map(({ name }) => name));
  const debate = team.debate && { ...team.debate, roles: team.debate.roles.map(debater) };
  return { ...team, supervisor, roles, ...(debate && { debate }) };
}

/** What the team names and the settings lack. */
function* settingsFaults(team: TeamDefinition, settings: Named): Iterable<TeamFault> {
  const models = modelNames(settings);
  const speakers = [
    { path: ["supervisor"], name: "The supervisor", model: team.supervisor.model },
    ...team.roles.map(({ name, model }, index) => ({ path: ["roles", index], name, model })),
  ];
  for (const { path, name, model } of speakers) {
    if (models.includes(model)) continue;
    const message = `${name}'s model is ${quote(model)}, which is not under models in the settings.`;
    yield { path: [...path, "model"], message: `${message} ${suggest(model, models)}` };
  }

  const groups = toolGroups(settings.mcp);
  for (const [index, role] of team.roles.entries()) {
    for (const [position, action] of role.actions.entries()) {
      for (const [slot, tool] of (action.tools ?? []).entries()) {
        if (typeof tool !== "string" || !/^mcp:./.test(tool) || groups.includes(tool)) continue;
        const message = `${action.name} uses ${quote(tool)}, which is not under mcp in the settings.`;
        const path = ["roles", index, "actions", position, "tools", slot];
        yield { path, message: `${message} ${suggest(tool, groups)}` };
      }
    }
  }
}

/** Turns a path in the finished team into a place in the file, whose roles may be fewer. */
function locate(path: Path, draft: TeamDraft, root: Field, origins: Origins): Field {
  const [section, roleIndex, key, actionIndex] = path;
  const role = section === "roles" ? draft.roles[Number(roleIndex)] : undefined;
  if (!role) return root.at(path);
  const action = key === "actions" ? role.actions[Number(actionIndex)] : undefined;
  const actionField = action && origins.get(action)?.at(path.slice(4));
  return actionField ?? origins.get(role)?.at(path.slice(2)) ?? root.at(["extends"]);
}
