import { execFile } from "node:child_process";
import { readlink, stat } from "node:fs/promises";
import { namesIn, textOrEmpty } from "./machine.ts";

interface ProcessUsage {
  pid: number;
  parent: number;
  memoryKb: number;
}

/** The processes that descend from `root`. */
export async function descendantsOf(root: number): Promise<ProcessUsage[]> {
  const all = process.platform === "linux" ? linuxProcesses() : await listedProcesses();
  const family = new Set([root]);
  for (const pid of family) {
    for (const entry of all) if (entry.parent === pid) family.add(entry.pid);
  }
  const descendants = all.filter(({ pid }) => pid !== root && family.has(pid));
  if (process.platform !== "linux") return descendants;
  return descendants.map((entry) => ({ ...entry, memoryKb: linuxMemoryKb(entry.pid) }));
}

function linuxProcesses(): ProcessUsage[] {
  return namesIn("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((name) => {
      const line = textOrEmpty(`/proc/${name}/stat`);
      // The program's name comes first, in brackets, and may hold anything.
      const [, parent] = line.slice(line.lastIndexOf(")") + 2).split(" ");
      return { pid: Number(name), parent: Number(parent), memoryKb: 0 };
    });
}

/** Mapped programs and libraries are left out: every process would count the same pages again. */
function linuxMemoryKb(pid: number): number {
  const sizes = textOrEmpty(`/proc/${pid}/status`).matchAll(
    /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm,
  );
  return [...sizes].reduce((sum, [, size]) => sum + Number(size), 0);
}

async function listedProcesses(): Promise<ProcessUsage[]> {
  const listing = await outputOf("ps", ["-axo", "pid=,ppid=,rss="]);
  return [...listing.matchAll(/(\d+) +(\d+) +(\d+)/g)].map(([, pid, parent, memoryKb]) => ({
    pid: Number(pid),
    parent: Number(parent),
    memoryKb: Number(memoryKb),
  }));
}

/** Follows no links. */
export async function folderSizeKb(folder: string): Promise<number> {
  return Number.parseInt(await outputOf("du", ["-skP", folder]), 10) || 0;
}

/** Files of the folder that were deleted while a descendant of `root` holds them open. Only on Linux. */
export async function deletedFilesKb(root: number | undefined, folder: string): Promise<number> {
  if (root === undefined || process.platform !== "linux") return 0;
  const blocks = new Map<number, number>();
  for (const { pid } of await descendantsOf(root)) {
    for (const fd of namesIn(`/proc/${pid}/fd`)) {
      const link = `/proc/${pid}/fd/${fd}`;
      if (!(await readlink(link).catch(() => "")).startsWith(`${folder}/`)) continue;
      const file = await stat(link).catch(() => undefined);
      if (file?.nlink === 0) blocks.set(file.ino, file.blocks);
    }
  }
  return [...blocks.values()].reduce((sum, count) => sum + count / 2, 0);
}

/** The exit code is ignored: du fails when a file vanishes under it, and still gives its total. */
function outputOf(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    execFile(program, args, { maxBuffer: 64 * 2 ** 20 }, (_error, stdout) => resolve(stdout));
  });
}
