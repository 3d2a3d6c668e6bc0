import type { Action, TeamDefinition } from "../../team/definitions.ts";
import { respell } from "../spelling.ts";
import type { Origins, RoleDraft, TeamDraft } from "./team-schema.ts";

/** The base team with the draft's changes. The base itself is left as it is. */
export function extendTeam(base: TeamDefinition, draft: TeamDraft, origins: Origins): TeamDraft {
  const names = base.roles.map((role) => role.name);
  const roles: RoleDraft[] = [...base.roles];
  const changed = new Set<string>();
  // Renames go first, so that a new role may take the name that one of them sets free.
  const renames = draft.roles.filter((role) => role.replaces);
  for (const change of [...renames, ...draft.roles.filter((role) => !role.replaces)]) {
    const name = respell(change.replaces ?? change.name, names);
    const original = base.roles.find((role) => role.name === name);
    if (original && !changed.has(original.name)) {
      changed.add(original.name);
      roles[base.roles.indexOf(original)] = extendRole(original, change, origins);
      continue;
    }
    roles.push(change);
    if (change.replaces) {
      const free = names.filter((other) => !changed.has(other));
      const advice = `Choose a role of ${base.name} that is not replaced yet: ${free.join(", ")}.`;
      origins.get(change)?.at(["replaces"]).reject(advice);
    }
  }
  const supervisor = { ...base.supervisor, ...draft.supervisor };
  // A role that is replaced keeps its place in the list, and so in the debate.
  const debaters = base.debate?.roles.map((name) => roles[names.indexOf(name)]?.name ?? name);
  const debate = base.debate ? { ...base.debate, roles: debaters, ...draft.debate } : draft.debate;
  return { ...base, ...draft, supervisor, roles, debate };
}

function extendRole(base: RoleDraft, change: RoleDraft, origins: Origins): RoleDraft {
  const original = change.human ? { ...base, actions: base.actions.map(forPerson) } : base;
  const names = original.actions.map((action) => action.name);
  const listed = change.actions.map((action) => {
    const name = respell(action.name, names);
    const inherited = original.actions.find((other) => other.name === name);
    return inherited ? inPlaceOf(action, extendAction(inherited, action), origins) : action;
  });
  const updated = original.actions.map(
    (action) => listed.find((other) => other.name === action.name) ?? action,
  );
  const isWholeList = change.replaces !== undefined && listed.length > 0;
  const role = {
    ...original,
    ...change,
    name: change.replaces ? change.name : original.name,
    actions: isWholeList ? listed : [...new Set([...updated, ...listed])],
  };
  if (change.account) role.account = { ...original.account, ...change.account };
  return inPlaceOf(change, role, origins);
}

/** A person is shown the prompt as it stands, and one that code fills is for a model. */
function forPerson(action: Action): Action {
  const { prompt: _prompt, ...rest } = action;
  return action.run ? rest : action;
}

function extendAction(original: Action, change: Action): Action {
  const action = { ...original, ...change, name: original.name };
  // Whoever names the groups gets all of their tools.
  if (change.tools && !change.offer) delete action.offer;
  if (change.inputs) action.inputs = { ...original.inputs, ...change.inputs };
  return action;
}

/** A fault in the merged role or action belongs to the lines that changed it. */
function inPlaceOf<Part extends RoleDraft | Action>(
  change: RoleDraft | Action,
  merged: Part,
  origins: Origins,
): Part {
  const field = origins.get(change);
  if (field) origins.set(merged, field);
  return merged;
}
