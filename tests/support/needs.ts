/** What some tests need from the machine, and cannot install without root. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** False under `npm test`, which leaves PostgreSQL, the browser and other toolchains out. */
export const isFullSuite = process.env.TROUPE_TEST_SUITE !== "everyday";

/** `.ci/run` sets this, so that a missing program fails the run in place of skipping its tests. */
export const maySkip = process.env.TROUPE_TEST_NO_SKIPS !== "1";

export function findOnPath(program: string, first: string[] = []): string | undefined {
  return [...first, ...(process.env.PATH ?? "").split(delimiter)]
    .map((folder) => join(folder, program))
    .find(existsSync);
}

export const CHROMIUM = findOnPath("chromium") ?? findOnPath("chromium-browser");

/** Debian keeps the server's programs off the PATH. */
export const INITDB = findOnPath(
  "initdb",
  (existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_POSTGRES, version, "bin")),
);

/** Being installed is not enough: a system may forbid the namespaces that bubblewrap needs. */
export const hasSandbox =
  process.platform !== "linux" ||
  (findOnPath("socat") !== undefined &&
    spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"])
      .status === 0);

/** Go, Rust and Java are tried in the full suite, where the machine has them. */
export function hasToolchain(program: string): boolean {
  return isFullSuite && findOnPath(program) !== undefined;
}
