// Installs and builds whatever is missing or stale. It runs before any package is there, so it
// imports only Node. With --build it compiles even when the source has not changed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const COMMAND = "dist/cli/main.js";
const STAMP = "dist/.source-hash";
const PAGE_STAMP = "dist/.page-hash";
const PAGE_FILES = ["index.html", "app.js", "app.css", "icon.svg"].map((name) =>
  join("dist/web", name),
);

function run(command, args, options = {}) {
  // Standard output is left to the program that runs next.
  const { status, error } = spawnSync(command, args, { stdio: ["ignore", 2, 2], ...options });
  if (status === 0) return;
  console.error(`${[command, ...args].join(" ")} failed. ${error?.message ?? "See above."}`);
  process.exit(1);
}

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};
}

/** Compares versions, because a checkout changes the lock file's date without changing it. */
function isInstalled() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(([path, wanted]) => {
    if (path === "") return true;
    if (!installed[path]) return wanted.optional === true;
    return installed[path].version === wanted.version && existsSync(path);
  });
}

function install() {
  console.error("Installing packages. This takes a few minutes if SQLite has to be compiled.");
  const env = { ...process.env };
  // Otherwise node-gyp downloads the headers, which fails where SQLite's binary could not be had.
  const prefix = dirname(dirname(process.execPath));
  if (existsSync(join(prefix, "include/node/node.h"))) env.npm_config_nodedir ??= prefix;
  run("npm", ["ci", "--include=dev"], { env, shell: process.platform === "win32" });
}

function pathsUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true })
    .sort()
    .map((path) => join(folder, path));
}

function hashOf(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

/** Removes only what has no source, since a running server may still load the rest. */
function prune(outputs) {
  for (const path of pathsUnder("dist").reverse()) {
    if (statSync(path).isDirectory()) {
      if (readdirSync(path).length === 0) rmdirSync(path);
    } else if (!outputs.has(path)) {
      rmSync(path);
    }
  }
}

function isFresh(stamp, hash, outputs) {
  return [stamp, ...outputs].every(existsSync) && readFileSync(stamp, "utf8") === hash;
}

function build({ force }) {
  const sources = pathsUnder("src").filter((path) => path.endsWith(".ts"));
  // The tracers run inside other programs, so they are copied as they are.
  const copied = pathsUnder("src").filter((path) => /\.(py|cjs)$/.test(path));
  const inDist = (path) => join("dist", path.slice("src/".length));
  const outputs = sources
    .filter((path) => !path.endsWith(".d.ts"))
    .map((path) => inDist(path).slice(0, -".ts".length))
    .flatMap((stem) => [`${stem}.js`, `${stem}.d.ts`])
    .concat(copied.map(inDist));
  const hash = hashOf([...sources, ...copied, "tsconfig.json", "package-lock.json"]);
  if (isFresh(STAMP, hash, outputs) && !force) return;

  console.error("Building.");
  // The stamp goes too, so that a failed build never counts as fresh.
  prune(new Set([...outputs, ...PAGE_FILES, join(PAGE_STAMP)]));
  run(process.execPath, ["node_modules/typescript/bin/tsc"]);
  for (const path of copied) cpSync(path, inDist(path));
  if (existsSync(COMMAND)) chmodSync(COMMAND, 0o755);
  writeFileSync(STAMP, hash);
}

function buildPage({ force }) {
  const sources = pathsUnder("web").filter((path) => statSync(path).isFile());
  if (sources.length === 0) return;
  const hash = hashOf([...sources, "src/console/views.ts", "package-lock.json"]);
  if (isFresh(PAGE_STAMP, hash, PAGE_FILES) && !force) return;

  console.error("Building the console's page.");
  rmSync(PAGE_STAMP, { force: true });
  // Vite strips types without checking them.
  run(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "web"]);
  run(process.execPath, ["node_modules/vite/bin/vite.js", "build", "web", "--logLevel", "warn"]);
  writeFileSync(PAGE_STAMP, hash);
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
if (!isInstalled()) install();
const force = process.argv.includes("--build");
build({ force });
buildPage({ force });
