interface Tightening {
  workspace: string;
  /** The size of each temporary folder. Undefined for bubblewrap before 0.7, which cannot set it. */
  temporaryBytes?: number;
}

const NOBODY = "65534";

const ARGUMENT_COUNTS: Record<string, number> = {
  "--bind": 2,
  "--ro-bind": 2,
  "--setenv": 2,
  "--unsetenv": 1,
  "--tmpfs": 1,
  "--dev": 1,
  "--proc": 1,
  "--cap-drop": 1,
  "--new-session": 0,
  "--die-with-parent": 0,
  "--unshare-net": 0,
  "--unshare-pid": 0,
  "--unshare-user": 0,
};

/**
 * Closes what the runtime has no setting for: its temporary folder that all commands share, the
 * host's System V IPC, and the unbounded memory-backed folders that it hides the host's behind.
 */
export function tighten(args: string[], tightening: Tightening): string[] {
  const { workspace, temporaryBytes } = tightening;
  const size = temporaryBytes ? ["--size", String(temporaryBytes)] : [];
  const end = args.indexOf("--");
  const tightened = ["--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"];
  // Root without capabilities gains nothing from the name, and Postgres refuses to start under it.
  if (process.getuid?.() === 0) tightened.push("--uid", NOBODY, "--gid", NOBODY);
  // The kernel lets root change its settings in /proc/sys even without capabilities.
  const readOnly = new Set(["/dev", "/proc"]);
  for (const option of optionsOf(args.slice(0, end))) {
    const [name, first = "", second = ""] = option;
    if (name === "--bind" && first !== workspace) continue;
    if (name === "--tmpfs" && first === "/tmp") tightened.push(...size);
    else if (name === "--tmpfs") readOnly.add(first);
    else if (name === "--bind" || name === "--ro-bind") readOnly.delete(second);
    // A hidden file must read as empty. Yarn gives up on a machine's npmrc that it cannot open.
    const isHiddenFile = name === "--ro-bind" && first === "/dev/null";
    tightened.push(...(isHiddenFile ? ["--dev-bind", first, second] : option));
  }
  return [
    ...tightened,
    ...[...size, "--tmpfs", "/dev/shm"],
    ...[...readOnly].flatMap((folder) => ["--remount-ro", folder]),
    ...args.slice(end),
  ];
}

function optionsOf(args: string[]): string[][] {
  const options: string[][] = [];
  for (let at = 0; at < args.length; ) {
    const count = ARGUMENT_COUNTS[args[at] ?? ""];
    if (count === undefined) {
      throw new Error(`The sandbox runtime gave bubblewrap the unexpected option ${args[at]}.`);
    }
    options.push(args.slice(at, at + count + 1));
    at += count + 1;
  }
  return options;
}
