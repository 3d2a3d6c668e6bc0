/** A real small volume: a tmpfs in a mount namespace of its own, which ends with the test's process. */
import { spawnSync } from "node:child_process";
import { appendFileSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { Launched, MAIN, makeFolder, removeFolder, type Setting } from "./serve.ts";

const MEGABYTE = Buffer.alloc(2 ** 20);
const isRoot = process.getuid?.() === 0;
const UNSHARE = ["--mount", ...(isRoot ? [] : ["--map-root-user"])];
const ENTER = ["--mount", ...(isRoot ? [] : ["--user", "--preserve-credentials"])];

export const lacksVolume =
  spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "trial", "/tmp"]).status !== 0;
if (lacksVolume) {
  process.stderr.write(
    "SKIPPED the tests on a small volume: mounting one needs Linux, and root or user namespaces.\n",
  );
}

export async function mountVolume(megabytes: number, files: number) {
  const cwd = makeFolder({ "volume/.keep": "" });
  const inside = join(cwd, "volume");
  const script = `mount -t tmpfs -o size=${megabytes}m,nr_inodes=${files} small "$0" && echo mounted && read _`;
  const keeper = new Launched(["unshare", ...UNSHARE, "sh", "-c", script, inside], { cwd });
  await keeper.printed("mounted");
  const { pid } = keeper.child;
  const path = `/proc/${pid}/root${inside}`;
  const filler = join(path, "filler");
  /** Takes all the room that there is, as another program might. */
  const fill = () => {
    try {
      for (;;) appendFileSync(filler, MEGABYTE);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
    }
  };
  const empty = () => rmSync(filler, { force: true });
  return {
    /** The data folder, as this process reaches it. */
    data: join(path, "data"),
    freeMb() {
      const { bavail, bsize } = statfsSync(path);
      return (bavail * bsize) / 2 ** 20;
    },
    fill,
    empty,
    async whileFull(work: () => Promise<void>) {
      fill();
      // SQLite's log gives back a little whenever it is emptied.
      const refills = setInterval(fill, 20);
      try {
        await work();
      } finally {
        clearInterval(refills);
        empty();
      }
    },
    /** Starts `troupe ARGS` with its data folder on the volume. */
    troupe(args: string[], setting: Setting = {}) {
      makeFolder(setting.files, cwd);
      const enter = ["nsenter", `--target=${pid}`, ...ENTER, "sh", "-c", 'cd "$0" && exec "$@"'];
      const env = { TROUPE_DATA_DIR: join(inside, "data"), ...setting.env };
      return new Launched([...enter, cwd, process.execPath, MAIN, ...args], {
        ...setting,
        env,
        cwd,
      });
    },
    async close() {
      await keeper.signal("SIGKILL");
      removeFolder(cwd);
    },
  };
}
