import { existsSync, statSync } from "node:fs";
import { loadSettings } from "../app/settings.ts";
import { builtInTeams } from "../bots/index.ts";
import { ConfigError } from "../config/config-error.ts";
import type { LoadedSettings } from "../config/settings-file/read-settings.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import { loadTeamFile, loadTeams } from "../config/team-file/load-teams.ts";
import type { TeamDefinition } from "../team/definitions.ts";

export type Loaded = LoadedSettings & { teams: Map<string, TeamDefinition> };

/** The settings and the teams, as the working folder and `--config` give them. */
export async function load(config: string | undefined): Promise<Loaded> {
  const loaded = loadSettings({ file: config, cwd: process.cwd(), env: process.env });
  return { ...loaded, teams: await loadTeams({ ...loaded, builtIn: builtInTeams }) };
}

/** What `--team` names. */
export async function findTeam(name: string, loaded: Loaded): Promise<TeamDefinition> {
  const { teams } = loaded;
  const names = [...teams.keys()];
  const known = teams.get(respell(name, names) ?? "");
  if (known) return known;
  if (existsSync(name) && !statSync(name).isDirectory())
    return loadTeamFile(name, { ...loaded, known: teams });
  throw new ConfigError(
    `--team ${quote(name)} is neither a team nor a file. ${suggest(name, names)}`,
  );
}
