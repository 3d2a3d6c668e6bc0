import { isAbsolute } from "node:path";
import { z } from "zod";
import type { Field } from "../field.ts";
import {
  filePath,
  flag,
  interval,
  megabytes,
  milliseconds,
  token,
  webAddress,
} from "../scalars.ts";
import {
  choice,
  list,
  names,
  type Setting,
  scalar,
  section,
  setting,
  text,
  verbatim,
} from "../schema.ts";
import { isSecretName } from "../secrets.ts";
import type { McpSettings, RepoSettings, SandboxSettings, WebSettings } from "../settings.ts";
import { absolutePath, compact } from "../values.ts";

/** `https://host/…`, `ssh://host/…` or `git@host:…`. Anything else is a folder. */
const REMOTE = /^([a-z+]+:\/\/|[\w.@-]{2,}:)/i;

function pairs(isSecret: (name: string) => boolean): Setting<Record<string, string>> {
  function read([name, entry]: [string, Field]): [string, string] {
    const value = entry.verbatim() ?? "";
    // The credential in `Bearer abc` can turn up without its scheme.
    const credential = value.trim().replace(/^(bearer|basic|token)\s+/i, "");
    if (isSecret(name)) entry.markSecret(value.trim(), credential);
    return [name, value];
  }
  return z.transform((field: Field) => Object.fromEntries(field.entries().map(read)));
}

export const secretPairs = pairs(() => true);
const variablePairs = pairs(isSecretName);

const repoUrl = setting((field) => {
  const url = field.required("Give the address to clone, or a folder.").text() ?? "";
  return REMOTE.test(url) ? url : absolutePath(url, field.folder);
}, z.string());

const innerFolder = scalar(
  z.string().refine((path) => !isAbsolute(path) && !path.split(/[\\/]/).includes("..")),
  "Use a folder inside the repository, such as services/checkout.",
);

export function repo(channels: Setting<string[]>): Setting<RepoSettings> {
  return section(
    {
      url: repoUrl,
      description: text,
      token,
      apiUrl: webAddress,
      channels,
      branch: text,
      path: innerFolder,
      setup: text,
      setupEnv: secretPairs,
      test: text,
      lint: text,
      env: variablePairs,
      timeout: milliseconds,
      follow: flag,
      poll: interval,
    },
    { short: "url" },
  ).transform(({ timeout, poll, ...rest }) =>
    compact({ ...rest, timeoutMs: timeout, pollMs: poll }),
  );
}

const commandArguments = setting((field) => {
  const args = list(verbatim.default("")).parse(field);
  for (const [index, arg] of args.entries()) {
    const [, option = "", inline] = /^(--[\w-]+)(?:=(.*))?$/.exec(arg) ?? [];
    const value = inline ?? args[index + 1] ?? "";
    if (isSecretName(option) && !value.startsWith("-")) field.markSecret(value);
  }
  return args;
}, z.array(z.string()));

export function mcpServer(channelList: Setting<string[]>): Setting<McpSettings> {
  return section(
    {
      command: text.default(""),
      args: commandArguments,
      env: variablePairs,
      url: setting(
        (field) => (field.isSet ? (webAddress.parse(field) ?? "") : undefined),
        z.string().optional(),
      ),
      headers: secretPairs,
      approval: flag.default(false),
      channels: channelList,
    },
    {
      check({ command, args, env, url, headers }, whole) {
        if (command.isSet === url.isSet) {
          return whole.fault(`${whole.name} needs either a command or a url, and not both.`);
        }
        const [needs, strays] = url.isSet ? ["command", [args, env]] : ["url", [headers]];
        for (const stray of strays.filter((it) => it.list().length > 0)) {
          stray.fault(`${stray.name} is only for a server with a ${needs}. Remove it.`);
        }
      },
    },
  ).transform(({ command, args, env, url, headers, approval, channels }) => ({
    approval,
    ...(channels.length > 0 && { channels }),
    ...(url === undefined ? { command, args, env } : { url, headers }),
  }));
}

const hosts = names(
  scalar(
    z
      .string()
      .regex(/^[\w.*:[\]-]+$/)
      .toLowerCase(),
    "Use a host name such as docs.example.com, with no https:// and no path.",
  ),
);

export const sandbox: Setting<SandboxSettings> = section(
  {
    kind: choice(["auto", "docker", "podman", "host", "off"]).default("auto"),
    image: text,
    registries: hosts,
    read: list(filePath),
    loopback: flag,
    timeout: milliseconds.default(600_000),
    memory: megabytes.default(2048),
    disk: megabytes.default(2048),
  },
  { short: "kind" },
).transform(({ timeout, memory, disk, ...rest }) => ({
  ...rest,
  timeoutMs: timeout,
  memoryMb: memory,
  diskMb: disk,
}));

const searchProvider = choice(["tavily", "searxng"]);

/** The provider decides which key and variable are read, and with no `search` the variables choose it. */
const search = z.transform((field: Field): WebSettings["search"] => {
  const keys = field.keys(["provider", "apiKey", "url"], "provider");
  const key = keys.apiKey.orVariable("TAVILY_API_KEY");
  const address = keys.url.orVariable("SEARXNG_URL");
  const apiKey = token.parse(key);
  if (!field.isSet && !key.isSet && !address.isSet) return undefined;
  if (field.isSet) keys.provider.required("Choose one of tavily, searxng.");
  const implied = key.isSet ? "tavily" : "searxng";
  const provider = field.isSet ? searchProvider.parse(keys.provider) : implied;
  if (provider === "tavily") {
    if (!key.isSet) field.fault("Tavily needs a key. Set TAVILY_API_KEY or web.search.apiKey.");
    return compact({ provider, apiKey: apiKey ?? "", url: webAddress.parse(keys.url) });
  }
  if (!provider) return undefined;
  if (!address.isSet) field.fault("SearXNG needs an address. Set SEARXNG_URL or web.search.url.");
  return { provider, url: webAddress.parse(address) ?? "" };
});

export const web: Setting<WebSettings> = section({ hosts, trustProxy: flag, search });
