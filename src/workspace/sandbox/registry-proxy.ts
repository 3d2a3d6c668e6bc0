import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Machine, realPath } from "./machine.ts";
import type { FileRules } from "./runtime-config.ts";

export interface ProxyRequest {
  id: number;
  files?: FileRules;
}

interface ProxyAccess {
  /** The command line of a sandbox that can reach the proxy, when file rules were given. */
  line: string;
  /** On Linux. */
  socket?: string;
  token?: string;
}

export type ProxyReply = { id: number } & ({ access: ProxyAccess } | { error: string });

const PASSED_ON = /^(PATH|HOME|(HTTPS?|NO)_PROXY)$/i;

/** The process through which installs reach the registries. It starts with the first install. */
export class RegistryProxy {
  readonly #hosts: string[];
  readonly #machine: Machine;
  readonly #loopback: boolean;
  readonly #waiting = new Map<number, (reply: ProxyReply) => void>();
  #child: ChildProcess | undefined;
  #lastId = 0;

  constructor(hosts: string[], machine: Machine, loopback = false) {
    this.#hosts = hosts;
    this.#machine = machine;
    this.#loopback = loopback;
  }

  async access(files?: FileRules): Promise<ProxyAccess> {
    this.#child ??= this.#start();
    const child = this.#child;
    const id = ++this.#lastId;
    child.channel?.ref();
    const reply = await new Promise<ProxyReply>((resolve) => {
      this.#waiting.set(id, resolve);
      child.send({ id, files } satisfies ProxyRequest);
    });
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) child.channel?.unref();
    if ("error" in reply) throw new Error(`The proxy for installs failed: ${reply.error}`);
    return reply.access;
  }

  async close(): Promise<void> {
    const child = this.#child;
    if (!child?.connected) return;
    child.ref();
    child.disconnect();
    await once(child, "exit");
  }

  #start(): ChildProcess {
    const folder = realPath(mkdtempSync(join(tmpdir(), "troupe-proxy-")));
    const here = fileURLToPath(import.meta.url);
    const env = Object.entries(this.#machine.env).filter(([name]) => PASSED_ON.test(name));
    const child = fork(
      join(here, `../registry-proxy-process${extname(here)}`),
      [folder, String(this.#loopback), ...this.#hosts],
      {
        cwd: folder,
        env: { ...Object.fromEntries(env), TMPDIR: folder },
        execArgv: extname(here) === ".ts" ? ["--import", typeScriptLoader()] : [],
        stdio: ["ignore", "ignore", "ignore", "ipc"],
        // Ctrl-C is for the main process, whose end then ends this one.
        detached: true,
      },
    );
    const lost = (): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      for (const [id, resolve] of this.#waiting) resolve({ id, error: "it stopped. Try again." });
    };
    child.on("message", (reply: ProxyReply) => this.#waiting.get(reply.id)?.(reply));
    child.on("error", lost).on("disconnect", lost).unref();
    return child;
  }
}

/** Needed only when Troupe runs from its source. */
function typeScriptLoader(): string {
  return pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
}
