import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { configuredPlatforms, PLATFORMS } from "../app/platforms.ts";
import { loadSettings } from "../app/settings.ts";
import { settingsAdvice } from "../app/settings-advice.ts";
import { ConfigError } from "../config/config-error.ts";
import { MODEL_VARIABLES_TEXT } from "../config/providers.ts";
import { HIDDEN, hideSecrets, isSecretName } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { settingsShape } from "../config/settings-file/read-settings.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import { describeTeam, hideValues, teamAsData } from "../config/team-file/describe-team.ts";
import { loadTeamFile, loadTeams } from "../config/team-file/load-teams.ts";
import { isTeamModule } from "../config/team-file/team-module.ts";
import { TEAM_FILE_LIMIT, teamShape } from "../config/team-file/team-schema.ts";
import { absolutePath } from "../config/values.ts";
import { readYamlFile } from "../config/yaml-file.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { isRecord } from "../team/text/text.ts";

interface CheckOptions {
  /** A team file, a team's name or a settings file. Left out, the settings are checked. */
  file?: string;
  config?: string;
  json?: boolean;
  builtIn: TeamDefinition[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const SECRET_MAPPINGS = ["setupEnv", "headers"];

/** Returns the text to print, with no final newline, or throws a `ConfigError`. */
export async function check(options: CheckOptions): Promise<string> {
  const { file, config, builtIn, cwd } = options;
  if (file === undefined) return checkSettings(config, options);
  const path = absolutePath(file, cwd);
  // A folder that happens to be called `dev` does not hide the team.
  const isFile = existsSync(path) && !statSync(path).isDirectory();
  if (isFile && isSettingsFile(path)) return checkSettings(path, options);

  const loaded = loadSettings({ file: config, cwd, env: options.env });
  const { settings } = loaded;
  const position = settings.teams.indexOf(path);
  // A listed file is checked as it is loaded: after the teams above it, whatever the default team.
  const scope =
    position < 0
      ? settings
      : { ...settings, teams: settings.teams.slice(0, position), defaultTeam: "dev" };
  const known = await loadTeams({ ...loaded, settings: scope, builtIn });
  const team = isFile ? await loadTeamFile(path, { ...loaded, known }) : findTeam(file, known);
  if (options.json) return toJson(teamAsData(team), settings);
  return hideSecrets(`${describeTeam(team)}\n\n${file} is valid.`, settings.secrets);
}

function isSettingsFile(path: string): boolean {
  if (isTeamModule(path)) return false;
  const isNamedSo = basename(path).startsWith("troupe.");
  const { data } = readYamlFile(path, isNamedSo ? undefined : TEAM_FILE_LIMIT);
  const keys = isRecord(data) ? Object.keys(data) : [];
  const count = (shape: object): number =>
    keys.filter((key) => respell(key, Object.keys(shape))).length;
  const team = teamShape({ env: {}, platforms: [], isModule: false });
  const lead = count(settingsShape(PLATFORMS)) - count(team);
  return lead === 0 ? isNamedSo : lead > 0;
}

function findTeam(name: string, teams: Map<string, TeamDefinition>): TeamDefinition {
  const names = [...teams.keys()];
  const team = teams.get(respell(name, names) ?? "");
  if (team) return team;
  throw new ConfigError(`${quote(name)} is neither a file nor a team. ${suggest(name, names)}`);
}

async function checkSettings(path: string | undefined, options: CheckOptions): Promise<string> {
  const loaded = loadSettings({ file: path, cwd: options.cwd, env: options.env });
  const { settings, file } = loaded;
  const teams = [...(await loadTeams({ ...loaded, builtIn: options.builtIn })).values()];
  if (options.json) {
    const {
      secrets: _secrets,
      defaultTeamPlace: _place,
      audiences: _audiences,
      ...rest
    } = settings;
    // As in the settings file, each platform is a key of its own.
    const { platforms, ...shown } = rest;
    return toJson(
      { ...hideSecretSettings({ ...shown, ...platforms }), teams: teams.map(teamAsData) },
      settings,
    );
  }
  const verdict = file ? `${file} is valid.` : "The settings are valid. There is no troupe.yaml.";
  const warnings = settingsAdvice(settings, teams, options.builtIn).map(
    (advice) => `Warning: ${advice}`,
  );
  const parts = [describeSettings(settings), ...teams.map(describeTeam), ...warnings, verdict];
  return hideSecrets(parts.join("\n\n"), settings.secrets);
}

function describeSettings(settings: Settings): string {
  const { budget } = settings;
  const models = Object.entries(settings.models).map(
    ([name, { model, baseUrl }]) => `${name} is ${model}${baseUrl ? ` at ${baseUrl}` : ""}`,
  );
  const platforms = configuredPlatforms(settings).map(([{ title, summary }, own]) =>
    summary ? `${title} (${summary(own.settings)})` : title,
  );
  const rows = {
    Models: models.join(", "),
    Platforms: platforms.join(", "),
    "Default team": settings.defaultTeam,
    Budget: `$${budget.run} a run, $${budget.user} a user a day, $${budget.day} a day`,
    Sandbox: settings.sandbox.kind,
    Search: settings.web.search?.provider,
    Repositories: Object.keys(settings.repos).join(", "),
    "MCP servers": Object.keys(settings.mcp).join(", "),
    Approval: settings.approval.join(", "),
    Data: settings.dataDir,
    Database: settings.databaseUrl === undefined ? "SQLite" : "PostgreSQL",
  };
  const lines = Object.entries(rows).map(([name, value]) => `${name.padEnd(14)}${value || "none"}`);
  if (!settings.models.default) {
    lines.push(`Warning: there is no default model. Set ${MODEL_VARIABLES_TEXT}.`);
  }
  return lines.join("\n");
}

/** Hides by position, since a short secret cannot be told from other text by its value. */
function hideSecretSettings(settings: object): object {
  const text = JSON.stringify(settings, (key, value: unknown) => {
    if (typeof value === "string")
      return isSecretName(key) || key === "databaseUrl" ? HIDDEN : value;
    return isRecord(value) && SECRET_MAPPINGS.includes(key) ? hideValues(value) : value;
  });
  return JSON.parse(text);
}

function toJson(data: object, { secrets }: Settings): string {
  const hide = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? hideSecrets(value, secrets) : value;
  return JSON.stringify(data, hide, 2);
}
