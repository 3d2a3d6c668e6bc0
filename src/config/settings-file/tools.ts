import { isAbsolute } from "node:path";
import { TOOL_GROUPS } from "../../team/tool.ts";
import type { Environment } from "../environment.ts";
import type { Field } from "../field.ts";
import { readIds } from "../ids.ts";
import { isSecretName } from "../secrets.ts";
import type { McpSettings, RepoSettings, SandboxSettings, WebSettings } from "../settings.ts";
import {
  absolutePath,
  compact,
  flag,
  hosts,
  megabytes,
  milliseconds,
  texts,
  token,
  webAddress,
} from "../values.ts";

const SANDBOX_KINDS = ["auto", "docker", "podman", "host", "off"] as const;
const SANDBOX_KEYS = [
  "kind",
  "image",
  "registries",
  "read",
  "loopback",
  "timeout",
  "memory",
  "disk",
] as const;
const SANDBOX_LIMITS = { timeoutMs: 600_000, memoryMb: 2048, diskMb: 2048 };
const REPO_KEYS = [
  "url",
  "description",
  "token",
  "apiUrl",
  "channels",
  "branch",
  "path",
  "setup",
  "setupEnv",
  "test",
  "lint",
  "env",
  "timeout",
] as const;
/** `https://host/…`, `ssh://host/…` or `git@host:…`. Anything else is a folder. */
const REMOTE = /^([a-z+]+:\/\/|[\w.@-]{2,}:)/i;

const always = (): boolean => true;

export function readRepo(field: Field, folder: string): RepoSettings {
  const keys = field.keys(REPO_KEYS, "url");
  const url = keys.url.required("Give the address to clone, or a folder.").text() ?? "";
  const path = keys.path.text();
  if (path && (isAbsolute(path) || path.split(/[\\/]/).includes(".."))) {
    keys.path.reject("Use a folder inside the repository, such as services/checkout.");
  }
  return compact({
    url: REMOTE.test(url) ? url : absolutePath(url, folder),
    description: keys.description.text(),
    token: token(keys.token),
    apiUrl: webAddress(keys.apiUrl),
    channels: readIds(keys.channels, "channel"),
    branch: keys.branch.text(),
    path,
    setup: keys.setup.text(),
    setupEnv: readPairs(keys.setupEnv, always),
    test: keys.test.text(),
    lint: keys.lint.text(),
    env: readPairs(keys.env, isSecretName),
    timeoutMs: milliseconds(keys.timeout),
  });
}

export function readPairs(
  field: Field,
  isSecret: (name: string) => boolean,
): Record<string, string> {
  const pairs = field.entries().map(([name, entry]) => {
    const value = entry.verbatim() ?? "";
    // The credential in `Bearer abc` can turn up without its scheme.
    const credential = value.trim().replace(/^(bearer|basic|token)\s+/i, "");
    if (isSecret(name)) entry.markSecret(value.trim(), credential);
    return [name, value];
  });
  return Object.fromEntries(pairs);
}

export function readMcpServer(field: Field): McpSettings {
  const keys = field.keys(["command", "args", "env", "url", "headers", "approval", "channels"]);
  const channels = readIds(keys.channels, "channel");
  const use = { approval: flag(keys.approval) ?? false, ...(channels.length > 0 && { channels }) };
  if (keys.command.isSet === keys.url.isSet) {
    field.fault(`${field.name} needs either a command or a url, and not both.`);
  } else {
    const [needs, strays] = keys.url.isSet
      ? ["command", [keys.args, keys.env]]
      : ["url", [keys.headers]];
    for (const stray of strays.filter((it) => it.list().length > 0)) {
      stray.fault(`${stray.name} is only for a server with a ${needs}. Remove it.`);
    }
  }
  if (keys.url.isSet) {
    return { ...use, url: webAddress(keys.url) ?? "", headers: readPairs(keys.headers, always) };
  }
  return {
    ...use,
    command: keys.command.text() ?? "",
    args: readArguments(keys.args),
    env: readPairs(keys.env, isSecretName),
  };
}

function readArguments(field: Field): string[] {
  const args = field.list().map((item) => item.verbatim() ?? "");
  for (const [index, arg] of args.entries()) {
    const [, option = "", inline] = /^(--[\w-]+)(?:=(.*))?$/.exec(arg) ?? [];
    const value = inline ?? args[index + 1] ?? "";
    if (isSecretName(option) && !value.startsWith("-")) field.markSecret(value);
  }
  return args;
}

export function readSandbox(field: Field, folder: string): SandboxSettings {
  const keys = field.keys(SANDBOX_KEYS, "kind");
  return compact({
    kind: keys.kind.choice(SANDBOX_KINDS) ?? "auto",
    image: keys.image.text(),
    registries: hosts(keys.registries),
    read: texts(keys.read.list()).map((path) => absolutePath(path, folder)),
    loopback: flag(keys.loopback),
    timeoutMs: milliseconds(keys.timeout) ?? SANDBOX_LIMITS.timeoutMs,
    memoryMb: megabytes(keys.memory) ?? SANDBOX_LIMITS.memoryMb,
    diskMb: megabytes(keys.disk) ?? SANDBOX_LIMITS.diskMb,
  });
}

export function readWeb(field: Field, environment: Environment): WebSettings {
  const keys = field.keys(["hosts", "trustProxy", "search"]);
  return compact({
    hosts: hosts(keys.hosts),
    trustProxy: flag(keys.trustProxy),
    search: readSearch(keys.search, environment),
  });
}

function readSearch(field: Field, { variable }: Environment): WebSettings["search"] {
  const keys = field.keys(["provider", "apiKey", "url"], "provider");
  const key = keys.apiKey.or(variable("TAVILY_API_KEY"));
  const address = keys.url.or(variable("SEARXNG_URL"));
  const apiKey = token(key);
  if (!field.isSet && !key.isSet && !address.isSet) return undefined;
  if (field.isSet) keys.provider.required("Choose one of tavily, searxng.");
  const implied = key.isSet ? "tavily" : "searxng";
  const provider = field.isSet ? keys.provider.choice(["tavily", "searxng"]) : implied;
  if (provider === "tavily") {
    if (!key.isSet) field.fault("Tavily needs a key. Set TAVILY_API_KEY or web.search.apiKey.");
    return compact({ provider, apiKey: apiKey ?? "", url: webAddress(keys.url) });
  }
  if (!provider) return undefined;
  if (!address.isSet) field.fault("SearXNG needs an address. Set SEARXNG_URL or web.search.url.");
  return { provider, url: webAddress(address) ?? "" };
}

/** Every tool group that these MCP servers make available to a team. */
export function toolGroups(mcp: Record<string, McpSettings>): string[] {
  return [...TOOL_GROUPS, ...Object.keys(mcp).map((name) => `mcp:${name}`)];
}
