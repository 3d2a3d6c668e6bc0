import { dirname, join } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { findProgram, type Machine, pathFolders, realPath, textOrEmpty } from "./machine.ts";

/** Where the machine's package managers download from. No address here carries credentials. */
export interface Registries {
  /** Each as HOST:PORT, or as the operator wrote it. */
  hosts: string[];
  /** Settings that point the sandbox's package managers at the same places. */
  env: Record<string, string>;
  npmrc: string;
  cargoConfig: string;
  mavenMirrors: { url: string; mirrorOf: string }[];
}

const DEFAULTS = {
  npm: ["https://registry.npmjs.org", "https://registry.yarnpkg.com"],
  pip: ["https://pypi.org", "https://files.pythonhosted.org"],
  go: ["https://proxy.golang.org"],
  goSums: "sum.golang.org",
  cargo: ["https://index.crates.io", "https://static.crates.io"],
  maven: ["https://repo.maven.apache.org", "https://repo1.maven.org"],
};

export function findRegistries(machine: Machine, listed: string[]): Registries {
  const npm = npmRegistries(machine);
  const pip = pipIndexes(machine);
  const go = goProxies(machine);
  const cargo = cargoRegistries(machine);
  const mavenMirrors = mirrorsOfMaven(machine);
  const mirrorsCentral = mavenMirrors.some(({ mirrorOf }) =>
    /(^|,)(central|(external:)?\*)/.test(mirrorOf),
  );
  const addresses = [
    ...[npm, pip, go, cargo].flatMap((manager) => manager.addresses),
    ...mavenMirrors.map((mirror) => mirror.url),
    ...(mirrorsCentral ? [] : DEFAULTS.maven),
  ];
  const hosts = [
    ...addresses.map(hostAndPort),
    ...listed.map((entry) => (webAddress(entry) ? hostAndPort(entry) : entry)),
  ];
  return {
    hosts: [...new Set(hosts)],
    env: { ...npm.env, ...pip.env, ...go.env },
    npmrc: npm.npmrc,
    cargoConfig: cargo.config,
    mavenMirrors,
  };
}

function npmRegistries(machine: Machine): {
  addresses: string[];
  npmrc: string;
  env: Record<string, string>;
} {
  const { env, home } = machine;
  const node = findProgram("node", pathFolders(machine)) ?? process.execPath;
  const settings = readSettings([
    join(dirname(realPath(node)), "../etc/npmrc"),
    env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? join(home, ".npmrc"),
  ]);
  const main = env.NPM_CONFIG_REGISTRY ?? env.npm_config_registry ?? settings.registry;
  const registries = Object.entries({ ...settings, registry: main }).flatMap(([key, value]) => {
    const address = /^(@[\w.-]+:)?registry$/.test(key) ? webAddress(value) : undefined;
    return address ? [{ key, address }] : [];
  });
  return {
    addresses: [...orDefaults(webAddress(main), DEFAULTS.npm), ...registries.map((r) => r.address)],
    npmrc: registries.map(({ key, address }) => `${key}=${address}\n`).join(""),
    env: withoutBlanks({
      YARN_NPM_REGISTRY_SERVER: webAddress(main),
      YARN_UNSAFE_HTTP_WHITELIST: /^http:\/\/([^:/]+)/.exec(webAddress(main) ?? "")?.[1],
    }),
  };
}

function pipIndexes({ env, home }: Machine): { addresses: string[]; env: Record<string, string> } {
  const settings = readSettings([
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    join(home, ".pip/pip.conf"),
    join(home, "Library/Application Support/pip/pip.conf"),
    join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "pip/pip.conf"),
    env.PIP_CONFIG_FILE ?? "",
  ]);
  const index = webAddress(env.PIP_INDEX_URL ?? settings["index-url"]);
  const extra = webAddresses(env.PIP_EXTRA_INDEX_URL ?? settings["extra-index-url"]);
  const links = webAddresses(env.PIP_FIND_LINKS ?? settings["find-links"]);
  return {
    addresses: [...orDefaults(index, DEFAULTS.pip), ...extra, ...links],
    env: withoutBlanks({
      PIP_INDEX_URL: index,
      UV_DEFAULT_INDEX: index,
      PIP_EXTRA_INDEX_URL: extra.join(" "),
      PIP_FIND_LINKS: links.join(" "),
      PIP_TRUSTED_HOST: env.PIP_TRUSTED_HOST ?? settings["trusted-host"],
    }),
  };
}

function goProxies({ env, home }: Machine): { addresses: string[]; env: Record<string, string> } {
  const saved = readSettings([
    join(home, "Library/Application Support/go/env"),
    env.GOENV ?? join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "go/env"),
  ]);
  const proxy = env.GOPROXY || saved.GOPROXY;
  const proxies = proxy ? webAddresses(proxy) : DEFAULTS.go;
  const sums = env.GOSUMDB || saved.GOSUMDB || DEFAULTS.goSums;
  const [sumsName = "", sumsAddress = `https://${sumsName.split("+")[0]}`] = sums.split(/\s+/);
  return {
    addresses: [...proxies, ...(sums === "off" ? [] : webAddresses(sumsAddress))],
    env: withoutBlanks({
      GOPROXY: [...proxies, "direct"].join(","),
      GOSUMDB: sums,
      GONOSUMDB: env.GONOSUMDB ?? saved.GONOSUMDB,
      GOPRIVATE: env.GOPRIVATE ?? saved.GOPRIVATE,
    }),
  };
}

const cargoSettings = z.object({
  source: z
    .record(z.string(), z.object({ registry: z.string(), "replace-with": z.string() }).partial())
    .default({}),
  registries: z.record(z.string(), z.object({ index: z.string().optional() })).default({}),
});

function cargoRegistries({ env, home }: Machine): { addresses: string[]; config: string } {
  const folder = env.CARGO_HOME ?? join(home, ".cargo");
  const text = textOrEmpty(join(folder, "config.toml")) || textOrEmpty(join(folder, "config"));
  const { source = {}, registries = {} } = parsedOrEmpty(cargoSettings, () => parseToml(text));
  const name = source["crates-io"]?.["replace-with"] ?? "";
  const mirror = webAddress(source[name]?.registry ?? registries[name]?.index);
  const addresses = mirror ? [mirror] : [...DEFAULTS.cargo];
  let config = mirror
    ? `source.crates-io.replace-with = "mirror"\nsource.mirror.registry = ${JSON.stringify(mirror)}\n`
    : "";
  for (const [key, { index }] of Object.entries(registries)) {
    const address = webAddress(index);
    if (!address || address === mirror) continue;
    addresses.push(address);
    config += `registries.${JSON.stringify(key)}.index = ${JSON.stringify(address)}\n`;
  }
  return { addresses, config };
}

const mavenMirror = z.object({
  url: z.string(),
  mirrorOf: z.string(),
  blocked: z.boolean().optional(),
});
const mavenSettings = z.object({
  settings: z.object({ mirrors: z.object({ mirror: z.array(mavenMirror) }) }),
});

function mirrorsOfMaven(machine: Machine): Registries["mavenMirrors"] {
  const maven = findProgram("mvn", pathFolders(machine));
  const files = [
    join(machine.home, ".m2/settings.xml"),
    maven ? join(dirname(realPath(maven)), "../conf/settings.xml") : "",
  ];
  const parser = new XMLParser({ isArray: (name) => name === "mirror" });
  return files
    .map((file) => parsedOrEmpty(mavenSettings, () => parser.parse(textOrEmpty(file))))
    .flatMap(({ settings }) => settings?.mirrors.mirror ?? [])
    .flatMap(({ url, mirrorOf, blocked }) => {
      const address = blocked ? undefined : webAddress(url);
      return address ? [{ url: address, mirrorOf }] : [];
    });
}

/** Another program's broken settings are for that program to report. */
function parsedOrEmpty<T>(schema: z.ZodType<T>, read: () => unknown): Partial<T> {
  try {
    return schema.parse(read());
  } catch {
    return {};
  }
}

/** `key = value` lines, where an indented line continues a value and a later file wins. */
function readSettings(files: string[]): Record<string, string | undefined> {
  const lines = files.flatMap((file) =>
    textOrEmpty(file)
      .replace(/\r?\n[ \t]+(?![\w-]+\s*=)/g, " ")
      .split(/\r?\n/),
  );
  const settings: Record<string, string> = {};
  for (const line of lines) {
    const [, key, value] = /^\s*([\w@][^=\s]*)\s*=\s*"?(.*?)"?\s*$/.exec(line) ?? [];
    if (key && value) settings[key.replaceAll("_", "-")] = value;
  }
  return settings;
}

/** The address without its user, password and query, or undefined when it is not HTTP. */
function webAddress(text: string | undefined): string | undefined {
  const [, prefix = "", address = ""] =
    /^(sparse\+)?(https?:\/\/.*)$/.exec(text?.trim() ?? "") ?? [];
  if (!URL.canParse(address)) return undefined;
  const { origin, pathname } = new URL(address);
  return `${prefix}${origin}${pathname}`;
}

function webAddresses(list: string | undefined): string[] {
  return (list ?? "").split(/[\s,|]+/).flatMap((entry) => webAddress(entry) ?? []);
}

function hostAndPort(address: string): string {
  const { hostname, port, protocol } = new URL(address.replace(/^sparse\+/, ""));
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

/** A default that is spelled out still needs the hosts that serve its files. */
function orDefaults(address: string | undefined, defaults: string[]): string[] {
  return address && !defaults.includes(new URL(address).origin) ? [address] : defaults;
}

function withoutBlanks(env: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}
