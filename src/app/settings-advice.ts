import type { RoutineSettings, Settings } from "../config/settings.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { listOf } from "../team/text/text.ts";
import { parseOptions } from "../threads/parsing/options.ts";
import { titleOf } from "./platforms.ts";

/** Warnings for settings that are valid, but may do less than the operator meant. */
export function settingsAdvice(
  settings: Settings,
  all: TeamDefinition[],
  builtIn: TeamDefinition[],
): string[] {
  const routines = settings.routines.flatMap((routine) => {
    const obstacle = obstacleTo(routine, settings);
    return obstacle ? `The routine ${routine.name} cannot run: ${obstacle}.` : [];
  });
  return [...accessAdvice(settings, all, builtIn), ...routines];
}

function obstacleTo(
  { platform, channel, task }: RoutineSettings,
  { platforms, access, repos }: Settings,
): string | undefined {
  if (!platforms[platform]) return `its channel is on ${titleOf(platform)}, which is not set up`;
  const open = access[platform]?.channels ?? [];
  if (open.length > 0 && !open.includes(channel))
    return `\`access.${platform}.channels\` does not list ${channel}`;
  const { repo = "none" } = parseOptions(task).options;
  const names = ["none", ...Object.keys(repos)];
  const name = respell(repo, names);
  if (!name) return `${quote(repo)} is no repository`;
  return repos[name]?.channels.includes(channel) === false
    ? `\`repos.${name}.channels\` does not list ${channel}`
    : undefined;
}

function accessAdvice(
  { access, audiences, platforms }: Settings,
  all: TeamDefinition[],
  builtIn: TeamDefinition[],
): string[] {
  const teams = all.map(({ name }) => name);
  const unknown = Object.entries(access).flatMap(([platform, rules]) =>
    rules.teams
      .filter((name) => !respell(name, teams))
      .map(
        (name) =>
          `\`access.${platform}.teams\` has ${quote(name)}, which is no team. ${suggest(name, teams)}`,
      ),
  );
  const own = all.filter((team) => !builtIn.includes(team)).map(({ name }) => name);
  const configured = Object.keys(platforms);
  const others = listOf(configured.filter((name) => !audiences[name]?.isPublic).map(titleOf));
  const closed = configured
    .filter((name) => audiences[name]?.isPublic && access[name]?.teams.length === 0)
    .map(
      (name) =>
        `Beside ${others}, your own teams are closed to ${titleOf(name)}: ${listOf(own)}. ` +
        `List all that ${titleOf(name)} may use under \`access.${name}.teams\`.`,
    );
  return own.length > 0 ? [...unknown, ...closed] : unknown;
}
