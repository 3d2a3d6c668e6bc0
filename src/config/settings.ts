import { TOOL_GROUPS } from "../team/tool.ts";
import type { ProviderId } from "./providers.ts";
import type { Schedule } from "./schedule.ts";

export const DEFAULT_DATA_FOLDER = ".troupe";

export type Api = "chat" | "responses" | "anthropic";

export interface ModelSettings {
  model: string;
  baseUrl?: string;
  apiKey?: string;
  /** Set when the address came from a provider's own variable. Otherwise the address tells. */
  provider?: ProviderId;
  /** For the default model of a settings file: the keys for which a variable would have no effect. */
  overrides?: string[];
  /** By their names in lower case. */
  headers?: Record<string, string>;
  contextWindow?: number;
  maxOutputTokens?: number;
  /** Dollars per million tokens. */
  price?: { input: number; output: number; cachedInput?: number; cacheWrite?: number };
  stream?: boolean;
  /** Left out, it follows from the server and the model. */
  api?: Api;
  /** `text` is for models without function calling. Left out, a server's refusal switches to it. */
  tools?: "native" | "text" | "none";
  vision?: boolean;
  temperature?: number;
  reasoningEffort?: string;
  /** How long the server may stay silent. */
  timeoutMs?: number;
}

export interface EmbeddingsSettings {
  /** The server's name for it or, when `local`, a Hugging Face name or a folder's absolute path. */
  model: string;
  baseUrl?: string;
  apiKey?: string;
  local: boolean;
  /** Dollars per million tokens. */
  price?: { input: number };
}

export interface RepoSettings {
  url: string;
  /** Helps the planner choose. */
  description?: string;
  token?: string;
  /** GitHub's API, when it does not follow from `url`. */
  apiUrl?: string;
  channels: string[];
  branch?: string;
  path?: string;
  setup?: string;
  setupEnv: Record<string, string>;
  test?: string;
  lint?: string;
  env: Record<string, string>;
  timeoutMs?: number;
  /** False leaves a pull request alone once it is open. */
  follow?: boolean;
  pollMs?: number;
}

export const ROUTINE_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}$/u;
export const RUNS_PER_DAY = 20;

/** It has either `schedule` or `from`. */
export interface RoutineSettings {
  name: string;
  platform: string;
  channel: string;
  schedule?: Schedule | undefined;
  /** The ids of the apps whose posts start it. */
  from?: string[] | undefined;
  /** Options may lead it. */
  task: string;
  perDay: number;
}

export type McpSettings = { approval: boolean; channels?: string[] } & (
  | { command: string; args: string[]; env: Record<string, string> }
  | { url: string; headers: Record<string, string> }
);

export interface SandboxSettings {
  /** `auto` is bubblewrap or Seatbelt. `host` runs model-written code with no sandbox at all. */
  kind: "auto" | "docker" | "podman" | "host" | "off";
  image?: string;
  /** Hosts that installs may reach, beside the registries that the machine is set up for. */
  registries: string[];
  /** Folders that commands may read, beside the toolchains. */
  read: string[];
  /** On macOS, whether commands may use the loopback, which there is the machine's. */
  loopback?: boolean;
  timeoutMs: number;
  memoryMb: number;
  diskMb: number;
}

export interface WebSettings {
  /** Hosts that may be fetched although their addresses are not public. */
  hosts: string[];
  /** The proxy keeps private hosts out, so it may be asked for a name that this machine cannot resolve. */
  trustProxy?: boolean;
  search?:
    | { provider: "tavily"; apiKey: string; url?: string }
    | { provider: "searxng"; url: string };
}

/** Platform ids. An empty list admits everyone. */
export interface AccessSettings {
  servers: string[];
  users: string[];
  /** User groups or roles, whichever the platform has. */
  groups: string[];
  channels: string[];
  admins: string[];
  /** Team names. */
  teams: string[];
  steer: "anyone" | "owners";
}

/** Who is on a platform. It follows from the platform's descriptor and from which others are set up. */
export interface Audience {
  /** People belong to servers, so a direct message belongs to none. */
  hasServers: boolean;
  /** It is taken to be open to the public, while another platform is the company's own. */
  isPublic: boolean;
}

/** The settings file and the environment together, with defaults filled in and paths made absolute. */
export interface Settings {
  /** Has no `default` when no model is set up. */
  models: Record<string, ModelSettings>;
  /** The model that runs in this process when `models` has no `default`. */
  embedded: {
    /** A Hugging Face name, or the absolute path of a file or a folder. */
    model?: string;
    enabled: boolean;
    /** Another address for Hugging Face, and a token for it. */
    hubUrl?: string;
    hubToken?: string;
  };
  /** Left out, nothing is embedded. */
  embeddings?: EmbeddingsSettings;
  /** Port 0 picks a free one. With no port set, the console chooses. */
  console: { host: string; port: number | undefined };
  teams: string[];
  defaultTeam: string;
  /** The file and line that set `defaultTeam`, which can be checked only once the teams are loaded. */
  defaultTeamPlace?: string;
  /** Dollars. `user` is daily on each platform, and `day` is one daily total for all of them. */
  budget: { run: number; user: number; day: number };
  /** By platform, whether or not it is set up. The console and local chats have no entry. */
  access: Record<string, AccessSettings>;
  audiences: Record<string, Audience>;
  /** How many runs may be at work at once on each platform, and how much one person may send. */
  limits: { runs: number; messagesPerMinute: number };
  /** How long a thread is kept after its last event. Left out, for ever. */
  retentionMs?: number;
  /** Whether an agent's words appear on chat platforms as they are written. */
  liveReplies: boolean;
  dataDir: string;
  /** PostgreSQL, in place of SQLite under `dataDir`. */
  databaseUrl?: string;
  /** The own settings of each platform that is set up, which only its descriptor reads. */
  platforms: Record<string, unknown>;
  repos: Record<string, RepoSettings>;
  /** From the command line, in place of the repository's own. */
  commands?: Pick<RepoSettings, "setup" | "test">;
  routines: RoutineSettings[];
  mcp: Record<string, McpSettings>;
  sandbox: SandboxSettings;
  web: WebSettings;
  /** The tool groups whose every call needs a person's approval. */
  approval: string[];
  /** Every token and key above, so that they can be kept out of threads, prompts and logs. */
  secrets: string[];
}

/** Every tool group that these MCP servers make available to a team. */
export function toolGroups(mcp: Record<string, McpSettings>): string[] {
  return [...TOOL_GROUPS, ...Object.keys(mcp).map((name) => `mcp:${name}`)];
}
