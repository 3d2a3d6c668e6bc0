import { resolve } from "node:path";
import type { TeamDefinition } from "../../team/definitions.ts";
import { ConfigError } from "../config-error.ts";
import type { Env } from "../field.ts";
import { Findings } from "../findings.ts";
import type { PlatformConfig } from "../platform-config.ts";
import { hideSecrets } from "../secrets.ts";
import type { Settings } from "../settings.ts";
import { quote, respell, suggest } from "../spelling.ts";
import { readYamlFile } from "../yaml-file.ts";
import { teamFrom, teamRoot } from "./build-team.ts";
import { importTeam, isTeamModule } from "./team-module.ts";
import { TEAM_FILE_LIMIT } from "./team-schema.ts";

interface Context {
  settings: Settings;
  env: Env;
  platforms: readonly PlatformConfig[];
}

interface Sources extends Context {
  builtIn: TeamDefinition[];
}

interface TeamFiles {
  /** By name, the built-in ones included. */
  teams: Map<string, TeamDefinition>;
  byFile: Map<string, TeamDefinition>;
  faults: string[];
  /** Every file has a team, if only its last good one, and the default team is there. */
  isUsable: boolean;
}

/** The built-in teams and the settings' own, by name. A team may extend any that comes before it. */
export async function loadTeams(sources: Sources): Promise<Map<string, TeamDefinition>> {
  const { teams, faults } = await readTeamFiles(sources);
  if (faults.length > 0) throw new ConfigError(faults.join("\n"));
  return teams;
}

/** A file that has a fault keeps its team from `lastGood`. */
export async function readTeamFiles(
  { settings, env, platforms, builtIn }: Sources,
  lastGood = new Map<string, TeamDefinition>(),
): Promise<TeamFiles> {
  const known = new Map(builtIn.map((team) => [team.name, team]));
  const byFile = new Map<string, TeamDefinition>();
  const faults: string[] = [];
  let isUsable = true;
  for (const file of new Set(settings.teams)) {
    let team = lastGood.get(file);
    try {
      const read = await loadTeamFile(file, { settings, env, platforms, known });
      team = { ...read, name: respell(read.name, [...known.keys()]) ?? read.name };
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      faults.push(error.message);
    }
    if (!team) {
      isUsable = false;
      continue;
    }
    const { name } = team;
    const [earlier] = [...byFile].find(([, other]) => other.name === name) ?? [];
    if (earlier) {
      isUsable = false;
      faults.push(`${file}: ${earlier} is also called ${quote(name)}. Rename one.`);
    }
    byFile.set(file, team);
    known.set(name, team);
  }
  // With a file unread, the default team may well be that one.
  const defaultFaults = isUsable ? settleDefaultTeam(settings, [...known.keys()]) : [];
  return {
    teams: known,
    byFile,
    faults: [...faults, ...defaultFaults].map((fault) => hideSecrets(fault, settings.secrets)),
    isUsable: isUsable && defaultFaults.length === 0,
  };
}

/** Corrects the letter case of `settings.defaultTeam`, or returns its fault. */
function settleDefaultTeam(settings: Settings, names: string[]): string[] {
  const { defaultTeam, defaultTeamPlace = "Settings" } = settings;
  const name = respell(defaultTeam, names);
  if (name === undefined) {
    const advice = suggest(defaultTeam, names);
    return [`${defaultTeamPlace}: defaultTeam is ${quote(defaultTeam)}. ${advice}`];
  }
  settings.defaultTeam = name;
  return [];
}

/** Reads a YAML file or a module. The tokens of its roles' accounts join `settings.secrets`. */
export async function loadTeamFile(
  path: string,
  options: Context & { known: Map<string, TeamDefinition> },
): Promise<TeamDefinition> {
  const { settings, env, platforms, known } = options;
  const file = resolve(path);
  const findings = new Findings();
  findings.addSecrets(settings.secrets);
  const isModule = isTeamModule(file);
  const { data, place } = isModule
    ? { data: await importTeam(file, settings.secrets), place: () => file }
    : readYamlFile(file, TEAM_FILE_LIMIT);
  const team = teamFrom(teamRoot(data, { place, findings }), {
    settings,
    env,
    platforms,
    known,
    isModule,
  });
  if (!team) throw findings.toError();
  findings.throwFaults();
  settings.secrets.push(...[...findings.secrets].filter((it) => !settings.secrets.includes(it)));
  return team;
}
