import type { Settings } from "../config/settings.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { listOf } from "../team/text/text.ts";
import { titleOf } from "./platforms.ts";

/** Warnings for an `access` setting that is valid, but may allow less than the operator meant. */
export function accessAdvice(
  { access, audiences, platforms }: Pick<Settings, "access" | "audiences" | "platforms">,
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
