import { loadSettings } from "../app/settings.ts";
import { builtInTeams } from "../bots/index.ts";
import type { LoadedSettings } from "../config/settings-file/read-settings.ts";
import { loadTeams } from "../config/team-file/load-teams.ts";
import type { TeamDefinition } from "../team/definitions.ts";

export type Loaded = LoadedSettings & { teams: Map<string, TeamDefinition> };

/** The settings and the teams, as the working folder and `--config` give them. */
export async function load(config: string | undefined): Promise<Loaded> {
  const loaded = loadSettings({ file: config, cwd: process.cwd(), env: process.env });
  return { ...loaded, teams: await loadTeams({ ...loaded, builtIn: builtInTeams }) };
}
