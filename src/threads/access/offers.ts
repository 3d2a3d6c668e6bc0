import { respell } from "../../config/spelling.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { ANY, isPlanning } from "../../team/teams/planning.ts";
import type { Host } from "../host.ts";
import { rulesOf } from "./lookups.ts";

function isPublicSide(host: Host): boolean {
  return rulesOf(host)?.isPublic ?? false;
}

export function usableRepos({ chat, settings }: Host, channel: string): string[] {
  return Object.entries(settings.repos)
    .filter(([, repo]) => chat.operator || repo.channels.includes(channel))
    .map(([name]) => name);
}

export function usableTeams(host: Host): TeamDefinition[] {
  const listed = rulesOf(host)?.teams ?? [];
  if (listed.length === 0) {
    // By identity, since a team file may take the name of a built-in team.
    const isOpen = (team: TeamDefinition): boolean =>
      !isPublicSide(host) || host.builtInTeams.includes(team);
    return [...host.teams.values()].filter(isOpen);
  }
  const names = new Set(listed.map((name) => respell(name, [...host.teams.keys()]) ?? ""));
  return [...names].flatMap((name) => host.teams.get(name) ?? []);
}

/** One `defaultTeam` serves both platforms, so where it may not be used a listed team stands in. */
export function defaultTeamOf(host: Host): string {
  const { defaultTeam } = host.settings;
  const names = usableTeams(host).map(({ name }) => name);
  const isBarred = host.teams.has(defaultTeam) && !names.includes(defaultTeam);
  if (!isBarred) return defaultTeam;
  const isUnlisted = rulesOf(host)?.teams.length === 0;
  if (isUnlisted && host.settings.models.default && names.includes(ANY)) return ANY;
  return defaultTeam === ANY && names.includes("dev") ? "dev" : (names[0] ?? defaultTeam);
}

/** A design is the planner's work, so it may be used wherever the planner may. */
export function allowsDesigns(host: Host): boolean {
  return usableTeams(host).some(isPlanning);
}

/** The tool groups that this channel may not use, each with the reason that the thread is given. */
export function barredTools(host: Host, channel: string): Record<string, string> {
  if (host.chat.operator) return {};
  const barred = Object.entries(host.settings.mcp).filter(([, { channels = [] }]) =>
    channels.length > 0 ? !channels.includes(channel) : isPublicSide(host),
  );
  const reason = (name: string): string =>
    `This channel may not use the MCP server "${name}". To allow it, list the channel's id, ` +
    `${channel}, under \`mcp.${name}.channels\` in the settings.`;
  return Object.fromEntries(barred.map(([name]) => [`mcp:${name}`, reason(name)]));
}
