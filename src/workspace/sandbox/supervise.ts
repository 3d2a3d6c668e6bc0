import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Launch } from "./backend.ts";
import type { DiskUse } from "./disk-use.ts";
import type { CommandResult } from "./port.ts";
import { descendantsOf } from "./usage.ts";

export interface Caps {
  timeoutMs: number;
  memoryKb: number;
}

interface Job {
  launch: Launch;
  script: string;
  disk: DiskUse;
  caps: Caps;
  signal: AbortSignal;
}

type Limit = NonNullable<CommandResult["limit"]>;

export const MAX_PROCESSES = 1024;
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MOST_SLOWED = 20;
const KILLED = 137;

/**
 * Runs its arguments as a process group, and kills the group when they end or when descriptor 3
 * closes. We hold the other end, so that also happens when we are killed. Output goes through
 * `cat` because Node's pipes are sockets, on which `>/dev/stderr` fails.
 */
const SUPERVISOR = `
data=$1 file=$2 remove=$3
shift 3
exec 4> >(exec cat 3<&-)
set -m
{ [ -n "$remove" ] || { ulimit -c 0; ulimit -d "$data"; ulimit -f "$file"; }
  exec "$@" >&4 2>&4 3<&- 4>&-; } <&0 &
job=$!
set +m
exec 4>&- >/dev/null
{ read -r _ <&3; eval "$remove"; kill -KILL -- "-$job"; } &
watcher=$!
wait "$job"
status=$?
kill -KILL -- "-$job" "$watcher"
exit "$status"
`;

/** Runs one command under the caps. When this settles, its processes are gone. */
export async function supervise(job: Job): Promise<CommandResult> {
  const { launch, caps, disk, signal } = job;
  signal.throwIfAborted();
  const child = start(job);
  disk.pid = child.pid;
  const running = new AbortController();
  let limit: Limit | undefined;
  let ending: Promise<void> | undefined;
  const end = (): void => {
    ending ??= endTree(child, launch);
  };
  const exceed = (reached: Limit): void => {
    limit ??= reached;
    end();
  };

  const output = collectOutput(child, () => exceed("output"));
  const timer = setTimeout(() => exceed("time"), Math.min(caps.timeoutMs, LONGEST_TIMER_MS));
  signal.addEventListener("abort", end);
  const stopAt = (reached: Limit, everyMs: number, isOver: () => Promise<boolean>): void =>
    void watch(everyMs, running.signal, isOver, () => exceed(reached));
  stopAt("disk", 500, () => disk.isOverCap());
  stopAt("disk", 25, () => disk.mustYieldVolume());
  if (!launch.removeContainer) stopAt("memory", 200, () => overMemory(child, caps));

  let exitCode: number | null;
  try {
    [exitCode] = await once(child, "exit");
  } finally {
    running.abort();
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
  }
  await ending;
  const text = await output();
  child.stdio[3]?.destroy();
  signal.throwIfAborted();
  if (!limit && launch.removeContainer && exitCode === KILLED) limit = "memory";
  return limit
    ? { exitCode: null, output: text, limit }
    : { exitCode: exitCode ?? KILLED, output: text };
}

function start({ launch, script, caps, disk }: Job): ChildProcess {
  // The kernel's limit counts memory that is reserved but unused, so it only backs up the watch.
  const dataKb = Math.max(2 * caps.memoryKb, 2 ** 20);
  const limits = [String(dataKb), String(disk.largestFileKb), launch.removeContainer ?? ""];
  // Without --norc, bash takes a socket on standard input for a remote login and reads ~/.bashrc.
  const child = spawn("bash", ["--norc", "-c", SUPERVISOR, "troupe", ...limits, ...launch.argv], {
    cwd: "/",
    env: launch.env,
    detached: true,
    stdio: ["pipe", "pipe", "ignore", "pipe"],
  });
  // A sandbox that fails to start never reads its script, and its output says why.
  child.stdin?.on("error", () => {});
  child.stdin?.end(`${launch.prelude ?? ""}\n${script}\n`);
  return child;
}

/** Outside Linux's sandbox a process can leave its group, so descendants are also killed one by one. */
async function endTree(child: ChildProcess, launch: Launch): Promise<void> {
  const strays = child.pid && !launch.removeContainer ? await descendantsOf(child.pid) : [];
  child.stdio[3]?.destroy();
  for (const { pid, parent } of strays) {
    try {
      if (parent !== child.pid) process.kill(pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  }
}

function collectOutput(child: ChildProcess, overflow: () => void): () => Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout?.on("data", (chunk: Buffer) => {
    if (size < MAX_OUTPUT_BYTES) chunks.push(chunk.subarray(0, MAX_OUTPUT_BYTES - size));
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) overflow();
  });
  const closed = new Promise((resolve) => child.stdout?.once("close", resolve));
  return async () => {
    // Only a daemon that a command left on the host holds the pipe open for this long.
    await Promise.race([closed, sleep(5000, undefined, { ref: false })]);
    child.stdout?.destroy();
    return Buffer.concat(chunks).toString("utf8");
  };
}

async function overMemory(child: ChildProcess, caps: Caps): Promise<boolean> {
  const tree = child.pid ? await descendantsOf(child.pid) : [];
  const usedKb = tree.reduce((sum, { memoryKb }) => sum + memoryKb, 0);
  return usedKb > caps.memoryKb || tree.length > MAX_PROCESSES;
}

/** Measures less often when measuring is slow, so that up to a point it takes a fifth of the time. */
async function watch(
  everyMs: number,
  running: AbortSignal,
  isOver: () => Promise<boolean>,
  exceed: () => void,
): Promise<void> {
  let pauseMs = everyMs;
  while (true) {
    await sleep(pauseMs, undefined, { ref: false });
    if (running.aborted) return;
    const started = performance.now();
    // A workspace can be removed under its command, as by `troupe runs delete --force`.
    if (await isOver().catch(() => false)) break;
    const tookMs = performance.now() - started;
    pauseMs = Math.max(everyMs, Math.min(4 * tookMs, MOST_SLOWED * everyMs));
  }
  if (!running.aborted) exceed();
}
