import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import {
  findProgram,
  isWithin,
  type Machine,
  namesIn,
  pathFolders,
  realPath,
  textOrEmpty,
} from "./machine.ts";

export interface Toolchains {
  /** The commands' PATH, after the workspace's own programs. */
  path: string[];
  readable: string[];
  /** Files and folders inside `readable` that may hold credentials or data. */
  private: string[];
  /** What toolchains need to find themselves once HOME has moved. */
  env: Record<string, string>;
}

const SYSTEM_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"],
  ...["/opt/homebrew", "/home/linuxbrew/.linuxbrew", "/opt/google/chrome"],
  ...["/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"],
  ...["/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"],
  ...["/private/var/select", "/private/var/db/timezone", "/private/var/db/xcode_select_link"],
];

/** The rest of /etc is out of sight: a service that runs as root owns every secret in it. */
const SYSTEM_SETTINGS = [
  ...["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "passwd", "group", "hosts"],
  ...["nsswitch.conf", "protocols", "services", "mime.types", "timezone", "debian_version"],
  ...["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"],
  ...["pki/tls/certs", "pki/tls/openssl.cnf", "pki/ca-trust", "pki/java"],
  ...["fonts", "matplotlibrc", "maven/m2.conf", "maven/logging", "m2.conf", "chromium.d"],
];

const SYSTEM_DATA = ["/usr/src", "/usr/local/src", "/usr/local/var", "/opt/homebrew/var"];

const PROGRAMS = [
  ...["python3", "python", "uv", "node", "npm", "pnpm", "yarn", "bun", "deno", "go", "cargo"],
  ...["rustc", "java", "mvn", "gradle", "ruby", "php", "dotnet", "cc", "make", "cmake", "git"],
];

const CREDENTIAL_FILES = [
  ...["credentials", "credentials.toml", ".npmrc", "etc/npmrc", "pip.conf", ".pypirc", ".netrc"],
  ...[".condarc", ".git-credentials", ".git/config", "etc/gitconfig", ".env"],
];

const CERTIFICATE_VARIABLES = [
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT"],
  ...["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"],
];

const VERSION_VARIABLES = ["RUSTUP_TOOLCHAIN", "PYENV_VERSION"];

/** The system's programs and the language toolchains on PATH, without their credentials. */
export async function findToolchains(machine: Machine): Promise<Toolchains> {
  const folders = await programFolders(machine);
  const located = locationVariables(machine);
  const installed = [
    ...folders.flatMap((folder) => installationsOf(folder)),
    ...Object.values(located),
  ]
    .map(realPath)
    .filter((folder) => !holdsMoreThanTools(folder, machine));
  const readable = unique([...systemPaths(), ...installed]).filter((path) => existsSync(path));
  const versions = VERSION_VARIABLES.flatMap((name) => {
    const value = machine.env[name];
    return value ? [[name, value]] : [];
  });
  return {
    path: folders.filter((folder) => readable.some((root) => isWithin(folder, root))),
    readable,
    private: [...SYSTEM_DATA, ...credentialsIn([...installed, "/usr", "/usr/local"])],
    env: { ...located, ...Object.fromEntries(versions) },
  };
}

export function credentialsIn(folders: string[]): string[] {
  const roots = unique(folders).flatMap((folder) => [
    folder,
    // A version manager keeps whole installations here.
    ...namesIn(join(folder, "versions")).map((name) => join(folder, "versions", name)),
  ]);
  const files = roots.flatMap((root) => CREDENTIAL_FILES.map((name) => join(root, name)));
  const maven = roots.map((root) => join(root, "conf/settings.xml")).filter(holdsMavenLogin);
  return [...files.filter((file) => existsSync(file)), ...maven];
}

/** The file that Maven ships has logins only as examples, in comments. */
function holdsMavenLogin(file: string): boolean {
  const settings = textOrEmpty(file).replace(/<!--.*?-->/gs, "");
  return /<(server|password)>|:\/\/[^/<]*@/.test(settings);
}

function systemPaths(): string[] {
  const etc = realPath("/etc");
  const versioned = namesIn(etc).filter((name) => /^(java|python3)/.test(name));
  return [...SYSTEM_FOLDERS, ...[...SYSTEM_SETTINGS, ...versioned].map((name) => join(etc, name))];
}

async function programFolders(machine: Machine): Promise<string[]> {
  const folders = pathFolders(machine).map(realPath);
  // A virtual environment is read-only here and ignores the packages in HOME, so pip could not work.
  const usable = folders.filter((folder) => !existsSync(join(folder, "../pyvenv.cfg")));
  const python = await pythonFolder(folders);
  const first = python && !usable.includes(python) ? [python] : [];
  return unique([...first, ...usable, realPath(dirname(process.execPath)), "/usr/bin", "/bin"]);
}

/** The interpreter behind a shim, which is slow and fails after an install when it cannot rehash. */
async function pythonFolder(folders: string[]): Promise<string | undefined> {
  const python = findProgram("python3", folders);
  if (!python) return undefined;
  try {
    const ask = ["-I", "-c", "import sys; print(sys.base_prefix)"];
    const { stdout } = await promisify(execFile)(python, ask, { timeout: 30_000 });
    return realPath(join(stdout.trim(), "bin"));
  } catch {
    return undefined;
  }
}

/** A folder on PATH counts only when it holds a toolchain: people keep private scripts there too. */
function installationsOf(folder: string): string[] {
  const programs = PROGRAMS.flatMap((name) => findProgram(name, [folder]) ?? []);
  if (programs.length === 0) return [];
  if (basename(folder) === "shims") return [dirname(folder)];
  const prefixes = programs
    .map((program) => dirname(realPath(program)))
    .filter((bin) => basename(bin) === "bin")
    .map((bin) => dirname(bin))
    .filter((prefix) => existsSync(join(prefix, "lib")) || existsSync(join(prefix, "pkg/tool")));
  return [folder, ...prefixes];
}

function holdsMoreThanTools(folder: string, machine: Machine): boolean {
  const personal = [join(machine.home, ".local"), process.cwd()].map(realPath);
  return dirname(folder) === "/" || personal.some((path) => isWithin(path, folder));
}

function locationVariables(machine: Machine): Record<string, string> {
  const defaults: Record<string, string | undefined> = {
    RUSTUP_HOME: join(machine.home, ".rustup"),
    ASDF_DATA_DIR: join(machine.home, ".asdf"),
    VOLTA_HOME: join(machine.home, ".volta"),
  };
  const located: Record<string, string> = {};
  for (const name of [...Object.keys(defaults), "JAVA_HOME", "GOROOT", ...CERTIFICATE_VARIABLES]) {
    const path = machine.env[name] ?? defaults[name];
    if (path && existsSync(path)) located[name] = realPath(path);
  }
  return located;
}

function unique(values: string[]): string[] {
  return [...new Set(values)];
}
