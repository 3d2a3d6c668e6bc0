import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { promisify } from "node:util";
import { LRUCache } from "lru-cache";
import type { Backend, Launch } from "./backend.ts";
import { tighten } from "./bubblewrap-arguments.ts";
import { withLoopbackAdvice } from "./loopback.ts";
import { findProgram, isWithin, type Machine, pathFolders, realPath } from "./machine.ts";
import type { RegistryProxy } from "./registry-proxy.ts";
import { type FileRules, runtimeConfig, wrap } from "./runtime-config.ts";
import { splitWords } from "./shell-words.ts";
import { credentialsIn, findToolchains } from "./toolchains.ts";

interface NativeOptions {
  machine: Machine;
  proxy: RegistryProxy;
  read: string[];
  hidden: string[];
  memoryMb: number;
  loopback?: boolean;
}

/** The runtime starts its relay to the proxy in the background, and a quick client would beat it. */
const AWAIT_RELAY =
  "for _ in {1..500}; do (: </dev/tcp/127.0.0.1/3128) 2>/dev/null && break; sleep 0.02; done";

/** A registry on a private address is reached through the proxy like any other. */
const PROXY_EVERYTHING = "unset NO_PROXY no_proxy";

const REMEMBERED_LINES = 100;

/** bubblewrap on Linux and Seatbelt on macOS, both through the sandbox runtime. */
export async function nativeBackend(options: NativeOptions): Promise<Backend> {
  const { machine, proxy, loopback = false } = options;
  const bubblewrap = process.platform === "linux" ? await findBubblewrap(machine) : undefined;
  const [{ SandboxManager }, toolchains] = await Promise.all([
    import("@anthropic-ai/sandbox-runtime"),
    findToolchains(machine),
  ]);
  // Never initialised here, so it starts no proxy and takes over none of our signals.
  SandboxManager.updateConfig(runtimeConfig([], loopback));
  const read = options.read.map(realPath);
  const secrets = [...toolchains.private, ...credentialsIn(read)].map(realPath);
  const env = { PATH: toolchains.path.join(":") };

  function fileRules(workspace: string, readOnly: string[] = []): FileRules {
    // Resolved for each command, since a hidden file may appear, or become a link, at any time.
    const hidden = options.hidden.map(realPath);
    const allowRead = [...toolchains.readable, ...read, ...(bubblewrap?.programs ?? [])].filter(
      (path) => !hidden.some((folder) => isWithin(path, folder)),
    );
    allowRead.push(...readOnly);
    const exposed = [...hidden, ...secrets].filter((path) =>
      [...allowRead, workspace].some((folder) => isWithin(path, folder)),
    );
    for (const path of [workspace, ...exposed]) refusePattern(path);
    return {
      denyRead: ["/", ...exposed],
      allowRead: bubblewrap ? allowRead : [...allowRead, workspace, "/dev"],
      allowWrite: [workspace],
      denyWrite: bubblewrap ? [] : ["/tmp/claude", "/private/tmp/claude"],
    };
  }

  // The runtime starts two processes to write a line, which stays the same while its paths do.
  const lines = new LRUCache<string, string>({ max: REMEMBERED_LINES });
  async function offlineLine(files: FileRules): Promise<string> {
    const paths = [...files.denyRead, ...(files.allowRead ?? []), ...files.allowWrite];
    const key = JSON.stringify([files, paths.map(identityOf)]);
    const line = lines.get(key) ?? (await wrap(SandboxManager, files));
    lines.set(key, line);
    return line;
  }

  async function launch(workspace: string, network: boolean, readOnly?: string[]): Promise<Launch> {
    const files = fileRules(workspace, readOnly);
    const line = network ? (await proxy.access(files)).line : await offlineLine(files);
    if (!bubblewrap)
      return { argv: splitWords(line), env, prelude: network ? PROXY_EVERYTHING : "" };
    const args = tighten(splitWords(line).slice(1), {
      workspace,
      temporaryBytes: bubblewrap.canSize ? Math.floor(options.memoryMb / 4) * 2 ** 20 : undefined,
    });
    const prelude = network ? `${PROXY_EVERYTHING}\n${AWAIT_RELAY}` : "";
    return { argv: [bubblewrap.path, ...args], env, prelude };
  }

  return { toolchains, launch, explain: bubblewrap || loopback ? undefined : withLoopbackAdvice };
}

/** Changes when the path appears, goes, or comes to lead elsewhere. */
function identityOf(path: string): string {
  try {
    const { ino, mode } = statSync(path);
    return `${realPath(path)} ${ino} ${mode}`;
  } catch {
    return "";
  }
}

/** The runtime would take such a path for a pattern, and neither expose nor hide the path itself. */
function refusePattern(path: string): void {
  if (!/[*?[\]]/.test(path)) return;
  throw new Error(`The sandbox cannot handle ${path}: move it to a path without *, ?, [ or ]`);
}

async function findBubblewrap(
  machine: Machine,
): Promise<{ path: string; canSize: boolean; programs: string[] }> {
  const path = findProgram("bwrap", pathFolders(machine));
  const socat = findProgram("socat", pathFolders(machine));
  if (!path || !socat) throw new Error(`${path ? "socat" : "bubblewrap"} is not installed`);
  const { stdout } = await promisify(execFile)(path, ["--help"]);
  return { path, canSize: stdout.includes("--size"), programs: [realPath(socat)] };
}
