import { nameToEmoji } from "gemoji";
import { personaOf } from "../delivery/render/personas.ts";
import { BUILT_IN_CAUSES } from "../team/message.ts";
import type { PinnedRole, PinnedTeam } from "../team/teams/pinned-team.ts";
import type { TeamView } from "./views.ts";

/** Nothing for an image's address: fetching it would tell its host who is looking. */
export function emojiOf(avatar: string): string | undefined {
  const [, name] = /^:([\w+-]+):$/.exec(avatar.trim().toLowerCase()) ?? [];
  if (!name) return /^\P{ASCII}{1,12}$/u.test(avatar.trim()) ? avatar.trim() : undefined;
  // Slack's spellings, such as :robot_face: and :male-detective:, differ a little from GitHub's.
  const gendered = name.replace(/^male-/, "man-").replace(/^female-/, "woman-");
  const known = [name, name.replace(/_face$/, ""), gendered, name]
    .map((spelling) => spelling.replace(/(?<=\w)-/g, "_"))
    .find((spelling) => Object.hasOwn(nameToEmoji, spelling));
  return known && nameToEmoji[known];
}

export function teamView(team: PinnedTeam): TeamView {
  return {
    name: team.name,
    description: team.description,
    mode: team.supervisor.mode,
    roles: team.roles.map(({ name, profile, goal, human, watch, actions }) => ({
      name,
      profile,
      goal,
      emoji: emojiOf(personaOf(name, team, undefined, "").avatar),
      human: human !== false,
      watch,
      actions: actions.map((action) => action.name),
    })),
    edges: team.roles.flatMap((role) => edgesInto(role, team)),
  };
}

function edgesInto({ name: to, watch }: PinnedRole, team: PinnedTeam): TeamView["edges"] {
  const others = team.roles.filter(({ name }) => name !== to);
  const sources = [
    { from: undefined, actions: BUILT_IN_CAUSES },
    ...others.map(({ name, actions }) => ({ from: name, actions: actions.map((it) => it.name) })),
  ];
  return sources.flatMap(({ from, actions }) => {
    const causes = watch.filter((cause) =>
      actions.includes(cause.replace(/\.(approved|rejected)$/, "")),
    );
    return causes.length > 0 ? { from, to, causes } : [];
  });
}
