import { createLogger } from "../../dist/app/logger.js";
import { loadSettings } from "../../dist/app/settings.js";
import { openSqliteStore } from "../../dist/store/sqlite/open.js";
import { defineTeam } from "../../dist/team/teams/team-faults.js";
import { teamOf } from "./workload.ts";

/** The built Troupe's settings, teams and durable store, for a folder that `filesFor` has filled. */
export async function openWiring(folder: string, env: Record<string, string> = {}) {
  const { settings } = loadSettings({ cwd: folder, env });
  const teams = (["sop", "auto", "llm"] as const).map((mode) => defineTeam(teamOf(mode)));
  return {
    settings,
    store: await openSqliteStore(settings.dataDir),
    teams: new Map(teams.map((team) => [team.name, team])),
    // Unpaced, Discord's client often has to wait, which is no news.
    logger: Object.assign(createLogger(settings.secrets), { level: "error" }),
  };
}
