import { existsSync, statSync } from "node:fs";
import { ConfigError } from "../config/config-error.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import { loadTeamFile } from "../config/team-file/load-teams.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import type { Loaded } from "./load.ts";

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
