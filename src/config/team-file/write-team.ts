import { Document, isScalar, visit } from "yaml";
import { DEFAULT_MODEL } from "../../team/definitions.ts";
import type { PinnedRole, PinnedTeam } from "../../team/teams/pinned-team.ts";

/** A design as a team file that reads back as the same team. Defaults are left out. */
export function teamFile({
  name,
  description,
  supervisor,
  maxTurns,
  roles,
  debate,
}: PinnedTeam): string {
  const team = {
    name,
    description: description || undefined,
    supervisor: supervisor.mode,
    maxTurns,
    roles: roles.map(roleEntry),
    debate,
  };
  const document = new Document(team, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  return document.toString({ lineWidth: 100, flowCollectionPadding: false });
}

function roleEntry(role: PinnedRole): object {
  const { name, profile, goal, avatar, model, think, independent, watch, actions } = role;
  return {
    name,
    profile: profile === name ? undefined : profile,
    goal: goal || undefined,
    avatar,
    model: model === DEFAULT_MODEL ? undefined : model,
    think: think === "react" ? undefined : think,
    independent: independent || undefined,
    watch,
    actions: actions.map(({ name, description, prompt, tools }) => ({
      name,
      description,
      prompt,
      tools,
    })),
  };
}
