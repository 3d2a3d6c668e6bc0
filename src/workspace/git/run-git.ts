import { spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import { proxyVariables } from "../../http/proxy.ts";
import { errorCode } from "../files/disk.ts";

export interface GitOptions {
  signal?: AbortSignal | undefined;
  input?: string | Uint8Array;
  env?: Record<string, string | undefined>;
  /** Passed in the environment, where other users' `ps` cannot see it. */
  config?: Record<string, string>;
  /** The exit codes that are answers, beside 0. */
  accept?: number[];
  /** Git is stopped once it has printed this much, and the output so far is the answer. */
  enoughBytes?: number;
  timeoutMs?: number;
  /** Git is stopped, with a GitError, unless the remote has said something by then. */
  answerWithinMs?: number;
}

/** Git ran and failed. The message is git's own. */
export class GitError extends Error {}

export const NO_ANSWER = "it does not answer";

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const TIMEOUT_MS = 20 * 60_000;

const CONFIG = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.excludesFile": "/dev/null",
  "core.attributesFile": "/dev/null",
  "core.quotePath": "false",
  "submodule.recurse": "false",
  "gc.autoDetach": "false",
};

/** How the machine reaches the network, and nothing else of our environment. */
const INHERITED =
  /^(HOME|TMPDIR|SSH_AUTH_SOCK|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|(https?|all|no)_proxy)$/i;

function environment(options: GitOptions): NodeJS.ProcessEnv {
  const config = Object.entries({ ...CONFIG, ...options.config });
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...proxyVariables(),
    // A relative entry would find programs in the workspace.
    PATH: (process.env.PATH ?? "/usr/bin").split(delimiter).filter(isAbsolute).join(delimiter),
    LC_ALL: "C",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
    GIT_AUTHOR_NAME: "Troupe",
    GIT_AUTHOR_EMAIL: "troupe@localhost",
    GIT_COMMITTER_NAME: "Troupe",
    GIT_COMMITTER_EMAIL: "troupe@localhost",
    GIT_CONFIG_COUNT: String(config.length),
    ...(options.answerWithinMs && { GIT_TRACE_PACKET: "3" }),
    ...options.env,
  };
  for (const [index, [key, value]] of config.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

/**
 * The only place that starts git. It reads neither the user's nor the system's configuration.
 * execa kills no process group, and costs about 3 ms more for each of the many calls of one edit.
 */
export function runGit(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { signal, enoughBytes = Number.POSITIVE_INFINITY, timeoutMs = TIMEOUT_MS } = options;
  const { answerWithinMs } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const env = environment(options);
    const stdio: "pipe"[] = Array(answerWithinMs ? 4 : 3).fill("pipe");
    const child = spawn("git", args, { cwd: "/", env, detached: true, stdio });
    const output: Buffer[] = [];
    let size = 0;
    let complaint = "";
    let failure: unknown;

    function stop(reason?: unknown): void {
      failure ??= reason;
      try {
        // The whole group, as a fetch runs helpers.
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has ended already.
      }
    }
    const abort = (): void => stop(signal?.reason);
    const timer = setTimeout(() => {
      stop(new Error(`Git was stopped after ${timeoutMs / 1000} seconds without finishing.`));
    }, timeoutMs);
    signal?.addEventListener("abort", abort, { once: true });
    // Git has no time-out for connecting, so its trace of packets is watched for the first one in.
    const silence =
      answerWithinMs && setTimeout(() => stop(new GitError(NO_ANSWER)), answerWithinMs);
    child.stdio[3]?.on("data", (trace: Buffer) => trace.includes("< ") && clearTimeout(silence));

    child.stdout.on("data", (chunk: Buffer) => {
      output.push(chunk);
      size += chunk.length;
      if (size >= enoughBytes) stop();
      if (size > MAX_OUTPUT_BYTES) stop(new Error("The files are over 256 MB. Remove large ones."));
    });
    child.stderr.on("data", (chunk: Buffer) => {
      complaint = (complaint + chunk.toString()).slice(-2000);
    });
    // Git may exit before it has read its input, and its exit code then tells why.
    child.stdin.on("error", () => {});
    child.stdin.end(options.input);
    child.on("error", (error) => {
      failure = errorCode(error) === "ENOENT" ? new Error(NO_GIT) : error;
    });
    child.on("close", (code) => {
      clearTimeout(timer);
      clearTimeout(silence);
      signal?.removeEventListener("abort", abort);
      const answered = code === 0 || options.accept?.includes(code ?? -1) || size >= enoughBytes;
      if (failure) reject(failure);
      else if (answered) resolve(Buffer.concat(output));
      else reject(new GitError(complaint.trim() || `git ended with code ${code}`));
    });
  });
}

const NO_GIT =
  "Workspaces need git 2.32 or newer, and git is not installed. " +
  "Install it with `sudo apt-get install git` or `brew install git`.";

/** Older versions ignore the variables that shut out the user's configuration. */
export async function checkGitVersion(): Promise<void> {
  const version = (await runGit(["--version"])).toString().trim();
  const [, major = "0", minor = "0"] = /(\d+)\.(\d+)/.exec(version) ?? [];
  if (Number(major) * 1000 + Number(minor) < 2032) {
    throw new Error(`Workspaces need git 2.32 or newer, and this is ${version}. Upgrade git.`);
  }
}
