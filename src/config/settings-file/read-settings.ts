import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { ProxySettings } from "../../http/proxy-route.ts";
import { ANY } from "../../team/teams/planning.ts";
import { ConfigError } from "../config-error.ts";
import { readEnvironment } from "../environment.ts";
import { type Env, Field } from "../field.ts";
import { Findings } from "../findings.ts";
import { mixedIdList } from "../ids.ts";
import type { PlatformConfig } from "../platform-config.ts";
import { readProxy } from "../proxy.ts";
import { dollars, filePath, flag, period, wholeNumber } from "../scalars.ts";
import {
  choice,
  list,
  mapping,
  names,
  type Setting,
  section,
  setting,
  unparsed,
} from "../schema.ts";
import { DEFAULT_DATA_FOLDER, type Settings, toolGroups } from "../settings.ts";
import { absolutePath, compact } from "../values.ts";
import { readYamlFile } from "../yaml-file.ts";
import { databaseUrl } from "./database-url.ts";
import { embedded, embeddings, withEmbeddingsServer } from "./local-models.ts";
import { models, withModelServers } from "./models.ts";
import { accessSection, audiencesOf, platformSection } from "./platforms.ts";
import { routines } from "./routines.ts";
import { mcpServer, repo, sandbox, web } from "./tools.ts";

const FILE_NAMES = ["troupe.yaml", "troupe.yml"];
const DEFAULT_BUDGET = { run: 3, user: 10, day: 50 };

export interface SettingsSource {
  /** Left out, `troupe.yaml` is looked for in `cwd`. */
  file?: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export interface LoadedSettings {
  settings: Settings;
  env: Env;
  file: string | undefined;
  proxy: ProxySettings | undefined;
  /** All that were known while reading. Team files are read against the same ones. */
  platforms: readonly PlatformConfig[];
}

const teamPath = setting((field) => {
  const path = filePath.parse(field);
  if (path === undefined || existsSync(path)) return path;
  return field.reject(`There is no file ${path}. Give a team file's path, from the settings file.`);
}, z.string().optional());

const cap = dollars({ free: false });
const budget = section(
  { run: cap.default(DEFAULT_BUDGET.run), user: cap, day: cap },
  { short: "run" },
).transform(({ run, user = Math.max(DEFAULT_BUDGET.user, run), day }) => ({
  run,
  user,
  day: day ?? Math.max(DEFAULT_BUDGET.day, user, run),
}));

const limits = section({
  runs: wholeNumber().default(20),
  messagesPerMinute: wholeNumber().default(60),
});

/** The keys of the settings file. */
export function settingsShape(platforms: readonly PlatformConfig[]) {
  const channels = mixedIdList("channel", platforms);
  return {
    models,
    embedded,
    embeddings,
    teams: list(teamPath),
    defaultTeam: unparsed,
    budget,
    dataDir: filePath,
    ...Object.fromEntries(platforms.map((each) => [each.name, platformSection(each)])),
    access: accessSection(platforms),
    limits,
    retention: period,
    liveReplies: flag.default(true),
    repos: mapping(repo(channels)),
    routines: routines(platforms),
    mcp: mapping(mcpServer(channels)),
    sandbox,
    web,
    approval: unparsed,
  };
}

/** Reads `.env`, the environment and the settings file. Throws a `ConfigError` with every fault. */
export function readSettings(
  source: SettingsSource,
  platforms: readonly PlatformConfig[],
  consoleSettings: Setting<Settings["console"]>,
): LoadedSettings {
  const { cwd } = source;
  const findings = new Findings();
  const environment = readEnvironment(cwd, source.env, findings);
  const { env, variable } = environment;
  const file = source.file ? absolutePath(source.file, cwd) : findSettingsFile(cwd);
  const folder = file ? dirname(file) : cwd;
  const { data, place } = file ? readYamlFile(file) : { data: undefined, place: () => "Settings" };
  const root = new Field(data, { place, findings, env, variable, folder });
  const written = section(settingsShape(platforms)).parse(root);

  const configured = Object.fromEntries(
    Object.entries(written).filter(([key]) => platforms.some(({ name }) => name === key)),
  );
  const allModels = withModelServers(written.models, environment);
  const settings = compact({
    models: allModels,
    embedded: written.embedded,
    embeddings: withEmbeddingsServer(written.embeddings, environment),
    console: consoleSettings.parse(root),
    teams: written.teams,
    // Planning is too much for the embedded model, and the tour knows only `dev`.
    defaultTeam: written.defaultTeam.text() ?? (allModels.default ? ANY : "dev"),
    defaultTeamPlace: written.defaultTeam.isSet ? written.defaultTeam.place : undefined,
    budget: written.budget,
    access: written.access,
    audiences: audiencesOf(platforms, configured),
    limits: written.limits,
    retentionMs: written.retention,
    liveReplies: written.liveReplies,
    databaseUrl: databaseUrl.parse(variable("TROUPE_DATABASE_URL")),
    dataDir:
      written.dataDir ??
      filePath.parse(variable("TROUPE_DATA_DIR")) ??
      absolutePath(DEFAULT_DATA_FOLDER, cwd),
    platforms: configured,
    repos: written.repos,
    routines: written.routines,
    mcp: written.mcp,
    sandbox: written.sandbox,
    web: written.web,
    approval: names(choice(toolGroups(written.mcp))).parse(written.approval),
  });
  const proxy = readProxy(environment, source.env);
  findings.throwFaults();
  return { settings: { ...settings, secrets: [...findings.secrets] }, env, file, proxy, platforms };
}

function findSettingsFile(cwd: string): string | undefined {
  const files = FILE_NAMES.map((name) => join(cwd, name)).filter((path) => existsSync(path));
  if (files.length > 1) {
    throw new ConfigError(`Both ${files.join(" and ")} exist. Keep one, or choose with --config.`);
  }
  return files[0];
}
