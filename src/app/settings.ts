import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConfigError } from "../config/config-error.ts";
import { readEnvironment } from "../config/environment.ts";
import { type Env, Field } from "../config/field.ts";
import { Findings } from "../config/findings.ts";
import { readProxy } from "../config/proxy.ts";
import { readAccess, readLimits } from "../config/read-access.ts";
import { readDatabaseUrl } from "../config/read-database.ts";
import { readConsole, readEmbedded, readEmbeddings } from "../config/read-local.ts";
import type { Settings } from "../config/settings.ts";
import { readModels } from "../config/settings-file/models.ts";
import { readDiscord, readSlack } from "../config/settings-file/platforms.ts";
import {
  readMcpServer,
  readRepo,
  readSandbox,
  readWeb,
  toolGroups,
} from "../config/settings-file/tools.ts";
import { absolutePath, compact, dollars, flag, period } from "../config/values.ts";
import { readYamlFile } from "../config/yaml-file.ts";
import type { ProxySettings } from "../http/proxy-route.ts";
import { ANY } from "../team/planning.ts";

const FILE_NAMES = ["troupe.yaml", "troupe.yml"];
const DEFAULT_BUDGET = { run: 3, user: 10, day: 50 };

export const SETTINGS_KEYS = [
  "models",
  "embedded",
  "embeddings",
  "teams",
  "defaultTeam",
  "budget",
  "dataDir",
  "slack",
  "discord",
  "access",
  "limits",
  "retention",
  "liveReplies",
  "repos",
  "mcp",
  "sandbox",
  "web",
  "approval",
] as const;

/** Reads `.env`, the environment and the settings file. Throws a `ConfigError` with every fault. */
export function loadSettings(options: { file?: string; cwd: string; env: NodeJS.ProcessEnv }): {
  settings: Settings;
  env: Env;
  file: string | undefined;
  proxy: ProxySettings | undefined;
} {
  const { cwd } = options;
  const findings = new Findings();
  const environment = readEnvironment(cwd, options.env, findings);
  const { env, variable } = environment;
  const file = options.file ? absolutePath(options.file, cwd) : findSettingsFile(cwd);
  const folder = file ? dirname(file) : cwd;
  const { data, place } = file ? readYamlFile(file) : { data: undefined, place: () => "Settings" };
  const keys = new Field(data, { place, findings, env }).keys(SETTINGS_KEYS);

  const mcp = readNamed(keys.mcp, readMcpServer);
  const dataDir = keys.dataDir.text();
  const models = readModels(keys.models, environment);
  const settings = compact({
    models,
    embedded: readEmbedded(keys.embedded, environment, { folder, cwd }),
    embeddings: readEmbeddings(keys.embeddings, environment, folder),
    console: readConsole(environment),
    teams: keys.teams.list().flatMap((item) => readTeamPath(item, folder) ?? []),
    // Planning is too much for the embedded model, and the tour knows only `dev`.
    defaultTeam: keys.defaultTeam.text() ?? (models.default ? ANY : "dev"),
    defaultTeamPlace: keys.defaultTeam.isSet ? keys.defaultTeam.place : undefined,
    budget: readBudget(keys.budget),
    access: readAccess(keys.access),
    limits: readLimits(keys.limits),
    retentionMs: period(keys.retention),
    liveReplies: flag(keys.liveReplies) ?? true,
    databaseUrl: readDatabaseUrl(variable("TROUPE_DATABASE_URL")),
    dataDir: dataDir
      ? absolutePath(dataDir, folder)
      : absolutePath(variable("TROUPE_DATA_DIR").text() ?? ".troupe", cwd),
    slack: readSlack(keys.slack, environment),
    discord: readDiscord(keys.discord, environment),
    repos: readNamed(keys.repos, (repo) => readRepo(repo, folder)),
    mcp,
    sandbox: readSandbox(keys.sandbox, folder),
    web: readWeb(keys.web, environment),
    approval: keys.approval.names().flatMap((item) => item.choice(toolGroups(mcp)) ?? []),
  });
  const proxy = readProxy(environment, options.env);
  findings.throwFaults();
  return { settings: { ...settings, secrets: [...findings.secrets] }, env, file, proxy };
}

function findSettingsFile(cwd: string): string | undefined {
  const files = FILE_NAMES.map((name) => join(cwd, name)).filter((path) => existsSync(path));
  if (files.length > 1) {
    throw new ConfigError(`Both ${files.join(" and ")} exist. Keep one, or choose with --config.`);
  }
  return files[0];
}

function readNamed<Value>(field: Field, read: (entry: Field) => Value): Record<string, Value> {
  return Object.fromEntries(field.entries().map(([name, entry]) => [name, read(entry)]));
}

function readTeamPath(field: Field, folder: string): string | undefined {
  const text = field.text();
  if (text === undefined) return undefined;
  const path = absolutePath(text, folder);
  if (existsSync(path)) return path;
  return field.reject(`There is no file ${path}. Give a team file's path, from the settings file.`);
}

function readBudget(field: Field): Settings["budget"] {
  const keys = field.keys(["run", "user", "day"], "run");
  const run = dollars(keys.run, { free: false }) ?? DEFAULT_BUDGET.run;
  const user = dollars(keys.user, { free: false }) ?? Math.max(DEFAULT_BUDGET.user, run);
  const day = dollars(keys.day, { free: false }) ?? Math.max(DEFAULT_BUDGET.day, user, run);
  return { run, user, day };
}
