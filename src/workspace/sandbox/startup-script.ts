import { dirname, join } from "node:path";
import { SCRATCH_FOLDER } from "./port.ts";
import type { Registries } from "./registries.ts";
import { quote } from "./shell-words.ts";

export interface Startup {
  script: string;
  workspace: string;
  cwd: string;
  env: Record<string, string>;
  /** Undefined keeps the PATH of a container's image. */
  path?: string[];
  /** Given to installs only. */
  registries?: Registries;
}

/**
 * What a sandbox is started with. The script arrives on standard input, so that its variables show
 * in no process list and cannot affect (as LD_PRELOAD would) the programs that build the sandbox.
 */
export const READ_STARTUP_SCRIPT = 'eval "$(cat)"';

/** Linux refuses an argument of more than 128 KB. */
const LONGEST_ARGUMENT = 100_000;

/** pip, installing into HOME unless a virtual environment is active. */
const PIP = `#!/bin/sh
python3 -c 'import sys; sys.exit(sys.prefix != sys.base_prefix)' && export PIP_USER=1
exec python3 -m pip "$@"
`;

const PYTHON = '#!/bin/sh\nexec python3 "$@"\n';

/** Fail at once instead of retrying a network that is not there. */
const OFFLINE = {
  PIP_RETRIES: "0",
  npm_config_fetch_retries: "0",
  GOPROXY: "off",
  CARGO_NET_OFFLINE: "true",
  UV_OFFLINE: "1",
};

/**
 * The POSIX script that prepares the scratch folder and runs the command. It runs inside the
 * sandbox, where a link that an earlier command planted leads nowhere.
 */
export function startupScript(startup: Startup): string {
  const { script, workspace, cwd, path, registries } = startup;
  const scratch = join(workspace, SCRATCH_FOLDER);
  const ownPrograms = [
    ...virtualEnvironments(workspace, cwd),
    ...["bin", "home/.local/bin", "home/go/bin", "home/.cargo/bin"].map((folder) =>
      join(scratch, folder),
    ),
  ].join(":");
  const fitsArgument = Buffer.byteLength(script) < LONGEST_ARGUMENT;
  return [
    "exec </dev/null",
    `PATH=${path ? quote(path.join(":")) : '"$PATH"'}`,
    "troupe_shell=$(command -v bash || command -v sh)",
    ...exportLines({ ...scratchVariables(scratch), ...(registries?.env ?? OFFLINE) }),
    ...scratchLines(scratch),
    ...(registries ? registryLines(registries) : offlineLines()),
    `export PATH=${quote(ownPrograms)}:"$PATH"`,
    ...exportLines(startup.env),
    `cd ${quote(cwd)} || exit`,
    fitsArgument ? `exec "$troupe_shell" -c ${quote(script)} sh` : `eval ${quote(script)}`,
  ].join("\n");
}

/** A `.venv` in the working folder or above it is active, from the moment that it is made. */
function virtualEnvironments(workspace: string, folder: string): string[] {
  const above =
    folder.length > workspace.length ? virtualEnvironments(workspace, dirname(folder)) : [];
  return [join(folder, ".venv/bin"), ...above];
}

function scratchVariables(scratch: string): Record<string, string> {
  const home = join(scratch, "home");
  return {
    HOME: home,
    TMPDIR: join(scratch, "tmp"),
    // Tests count on a temporary folder being in no repository.
    GIT_CEILING_DIRECTORIES: scratch,
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    TERM: "dumb",
    PYTHONUSERBASE: join(home, ".local"),
    // Bytecode is dated to the second, so it would hide a quick edit of the same length.
    PYTHONDONTWRITEBYTECODE: "1",
    PYTHONUNBUFFERED: "1",
    MPLBACKEND: "Agg",
    PIP_BREAK_SYSTEM_PACKAGES: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    PIP_ROOT_USER_ACTION: "ignore",
    npm_config_prefix: join(home, ".local"),
    npm_config_update_notifier: "false",
    npm_config_audit: "false",
    npm_config_fund: "false",
    GOPATH: join(home, "go"),
    // Without -modcacherw, Go's cache is read-only and the workspace cannot be deleted.
    GOFLAGS: "-modcacherw -buildvcs=false",
    CARGO_HOME: join(home, ".cargo"),
    // The transport that Maven 3.9 prefers loses the proxy's login in parallel downloads.
    MAVEN_ARGS: "-Dmaven.resolver.transport=wagon",
    // Java ignores HOME. MAVEN_OPTS cannot hold a space, and the other variable prints a notice.
    ...(/\s/.test(home)
      ? { JDK_JAVA_OPTIONS: `-Duser.home=${JSON.stringify(home)}` }
      : { MAVEN_OPTS: `-Duser.home=${home}` }),
  };
}

function scratchLines(scratch: string): string[] {
  const bin = join(scratch, "bin");
  const ignore = quote(join(scratch, ".gitignore"));
  const program = (name: string, text: string): string => {
    const file = quote(join(bin, name));
    return `{ [ -x ${file} ] || { printf %s ${quote(text)} >${file} && chmod +x ${file}; }; }`;
  };
  return [
    `mkdir -p "$HOME/.m2" "$CARGO_HOME" "$TMPDIR" ${quote(bin)}`,
    // Linters, formatters and packers that walk the project then pass over it.
    `[ -e ${ignore} ] || echo '*' >${ignore}`,
    "if command -v python3 >/dev/null; then",
    program("pip", PIP),
    program("pip3", PIP),
    `command -v python >/dev/null || ${program("python", PYTHON)}`,
    "fi",
  ];
}

function registryLines(registries: Registries): string[] {
  const mirrors = registries.mavenMirrors.map(
    ({ url, mirrorOf }, index) =>
      `<mirror><id>mirror-${index}</id><url>${xmlText(url)}</url>` +
      `<mirrorOf>${xmlText(mirrorOf)}</mirrorOf></mirror>`,
  );
  return [
    `printf %s ${quote(registries.npmrc)} >"$HOME/.npmrc"`,
    `printf %s ${quote(registries.cargoConfig)} >"$CARGO_HOME/config.toml"`,
    `printf %s ${quote(`<mirrors>${mirrors.join("")}</mirrors>`)} >"$HOME/.m2/mirrors.xml"`,
    // Yarn 2 and later read only their own variables.
    '[ -z "$HTTPS_PROXY" ] || export YARN_HTTPS_PROXY="$HTTPS_PROXY" YARN_HTTP_PROXY="$HTTPS_PROXY"',
    // Maven reads no proxy variable, so http://USER:PASSWORD@HOST:PORT goes into its settings.
    `troupe_proxy=$(printf %s "$HTTPS_PROXY" | sed -nE ${quote(MAVEN_PROXY)})`,
    mavenSettingsLine('"<proxies>$troupe_proxy</proxies>"'),
  ];
}

const MAVEN_PROXY =
  "s#^http://([^:]*):([^@]*)@([^:]*):([0-9]*)$#<proxy><id>sandbox</id><username>\\1</username>" +
  "<password>\\2</password><host>\\3</host><port>\\4</port></proxy>#p";

function offlineLines(): string[] {
  return [mavenSettingsLine(quote("<offline>true</offline>"))];
}

/** The mirrors stay when offline, because Maven files each download under the mirror it came from. */
function mavenSettingsLine(word: string): string {
  const mirrors = '"$(cat "$HOME/.m2/mirrors.xml" 2>/dev/null)"';
  return `printf '<settings>%s%s</settings>' ${word} ${mirrors} >"$HOME/.m2/settings.xml"`;
}

function exportLines(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new Error(
        `${JSON.stringify(name)} cannot name an environment variable. ` +
          "Use letters, digits and underscores in `env` and `setupEnv`.",
      );
    }
    return `export ${name}=${quote(value)}`;
  });
}

function xmlText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
