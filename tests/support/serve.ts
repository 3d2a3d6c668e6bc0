/** Runs the built `troupe` command as a user would: in a folder of its own, with a clean environment. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const READY = "Troupe is ready";
/** The share of their real length that Troupe's own pauses last. Benchmarks keep real time. */
const TIME_SCALE = process.env.VITEST ? 0.1 : 1;
/** A test's process ends before optimised code could pay for itself. These save a third of its processor time. */
const SHORT_LIVED = process.env.VITEST
  ? ["--no-opt", "--liftoff-only", "--min-semi-space-size=32", "--single-threaded-gc"]
  : [];
export const REAL_TIME = { TROUPE_TIME_SCALE: "1" };

/** A Python script that runs its arguments in a terminal. */
export const IN_A_TERMINAL =
  "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

export interface Setting {
  /** Only their `env` is read. */
  servers?: { env: Record<string, string> }[];
  /** Goes over the servers' variables. `undefined` removes one. */
  env?: Record<string, string | undefined>;
  /** Written before the start, by relative path: `troupe.yaml`, team files, `.env`. */
  files?: Record<string, string>;
  /** A folder to work in, which is then the caller's to remove. Left out, a new one is made. */
  cwd?: string;
}

export interface Ended {
  /** `null` when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

const running = new Set<ChildProcessWithoutNullStreams>();
// A test that times out never reaches its own cleanup.
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

export function makeFolder(
  files: Record<string, string> = {},
  folder = mkdtempSync(join(tmpdir(), "troupe-e2e-")),
): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** A process under way. */
export class Launched {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<Ended>;
  stdout = "";
  stderr = "";

  /** `command` is a program and its arguments. */
  constructor([program = "", ...args]: string[], setting: Setting & { cwd: string }) {
    const { PATH, HOME } = process.env;
    const env = Object.assign(
      // With no model server, the embedded model would be downloaded.
      { PATH, HOME, TROUPE_CONSOLE_PORT: "0", TROUPE_EMBEDDED_MODEL: "off" },
      { TROUPE_TIME_SCALE: String(TIME_SCALE) },
      ...(setting.servers ?? []).map((server) => server.env),
      setting.env,
    );
    const child = spawn(program, args, { cwd: setting.cwd, env });
    this.child = child;
    running.add(child);
    // A command that refuses its arguments never reads what was typed.
    child.stdin.on("error", () => {});
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        child.emit("output");
      });
    }
    this.ended = new Promise((resolve, reject) => {
      child.once("error", reject).once("close", (code) => {
        running.delete(child);
        resolve({ code, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  /** Standard output, then standard error. */
  get output(): string {
    return this.stdout + this.stderr;
  }

  /** Resolves once the text has been printed, and rejects if the process ends first. */
  printed(text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const look = () => {
        if (!this.output.includes(text)) return;
        this.child.off("output", look);
        resolve();
      };
      this.child.on("output", look);
      look();
      this.ended.then(({ code }) => {
        reject(new Error(`It exited with ${code} before printing "${text}":\n${this.output}`));
      }, reject);
    });
  }

  type(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  signal(name: NodeJS.Signals): Promise<Ended> {
    this.child.kill(name);
    return this.ended;
  }
}

/** Starts `troupe ARGS` with its standard input left open. */
export function startCli(args: string[], setting: Setting & { cwd: string }): Launched {
  makeFolder(setting.files, setting.cwd);
  return new Launched([process.execPath, ...SHORT_LIVED, MAIN, ...args], setting);
}

/** Runs `troupe ARGS` to its end. */
export async function runCli(
  args: string[],
  setting: Setting & { input?: string } = {},
): Promise<Ended> {
  const cwd = setting.cwd ?? makeFolder();
  try {
    const cli = startCli(args, { ...setting, cwd });
    cli.child.stdin.end(setting.input);
    return await cli.ended;
  } finally {
    if (!setting.cwd) removeFolder(cwd);
  }
}

export interface Serve {
  readonly cwd: string;
  /** The process of the latest start. */
  readonly process: Launched;
  /** All that has been printed, across restarts. */
  readonly output: string;
  /** SIGKILL. */
  kill(): Promise<Ended>;
  /** SIGTERM. */
  stop(): Promise<Ended>;
  /** Starts again on the same data, after a `stop` if it is still running. */
  restart(changes?: Pick<Setting, "env" | "files">): Promise<void>;
  /** Kills it, and removes the folder unless that was given. */
  close(): Promise<void>;
}

/** Resolves once `troupe serve` is ready, and rejects with its output if it exits first. */
export function startServe(setting: Setting & { args?: string[] } = {}): Promise<Serve> {
  return startLasting("serve", setting);
}

/** The same for `troupe worker`, which needs TROUPE_DATABASE_URL. */
export function startWorker(setting: Setting & { args?: string[] }): Promise<Serve> {
  return startLasting("worker", setting);
}

async function startLasting(
  command: string,
  setting: Setting & { args?: string[] },
): Promise<Serve> {
  const cwd = setting.cwd ?? makeFolder();
  const args = [command, ...(setting.args ?? [])];
  let env = setting.env;
  let earlier = "";
  let current = startCli(args, { ...setting, cwd });
  const serve: Serve = {
    cwd,
    get process() {
      return current;
    },
    get output() {
      return earlier + current.output;
    },
    kill: () => current.signal("SIGKILL"),
    stop: () => current.signal("SIGTERM"),
    async restart(changes = {}) {
      await serve.stop();
      earlier += current.output;
      env = { ...env, ...changes.env };
      current = startCli(args, { servers: setting.servers, env, files: changes.files, cwd });
      await current.printed(READY);
    },
    async close() {
      await serve.kill();
      if (!setting.cwd) removeFolder(cwd);
    },
  };
  try {
    await current.printed(READY);
  } catch (error) {
    await serve.close();
    throw error;
  }
  return serve;
}
