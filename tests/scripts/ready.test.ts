import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../config/folder.ts";

const lockOf = (packages: object) => JSON.stringify({ packages });
const INSTALLED = { "node_modules/typescript": { version: "1.0.0" } };

/** A tiny project with the real compiler, and an `npm` that only records its arguments. */
function project() {
  const compiler = new URL("../../node_modules/typescript/bin/tsc", import.meta.url);
  const root = folderWith({
    "package.json": '{ "type": "module" }',
    "package-lock.json": lockOf({ ...INSTALLED, "node_modules/mac": { optional: true } }),
    "node_modules/.package-lock.json": lockOf(INSTALLED),
    "node_modules/typescript/bin/tsc": `import("${compiler}");`,
    "tsconfig.json": JSON.stringify({
      compilerOptions: { rootDir: "src", outDir: "dist", declaration: true, lib: ["ES5"] },
    }),
    "scripts/ready.js": readFileSync(new URL("../../scripts/ready.js", import.meta.url)),
    "src/cli/main.ts": "export const answer = 1;",
    "src/old/gone.ts": "export {};",
    "bin/npm": '#!/bin/sh\necho "npm was asked to $1"',
  });
  chmodSync(join(root, "bin/npm"), 0o755);
  const env = { ...process.env, PATH: `${join(root, "bin")}${delimiter}${process.env.PATH}` };
  return {
    path: (name: string) => join(root, name),
    ready: () =>
      spawnSync(process.execPath, [join(root, "scripts/ready.js")], { env, encoding: "utf8" }),
  };
}

test("builds once, then again only after a change, and drops what has no source", () => {
  const { path, ready } = project();
  expect(ready()).toMatchObject({ status: 0, stdout: "", stderr: "Building.\n" });
  expect(statSync(path("dist/cli/main.js")).mode & 0o111).toBe(0o111);
  expect(ready().stderr).toBe("");

  rmSync(path("src/old"), { recursive: true });
  writeFileSync(path("src/cli/main.ts"), "export const answer = 2;");
  ready();
  expect(readFileSync(path("dist/cli/main.js"), "utf8")).toContain("2");
  expect(existsSync(path("dist/old"))).toBe(false);
});

test("a failed build fails again", () => {
  const { path, ready } = project();
  writeFileSync(path("src/cli/main.ts"), "export const answer: string = 1;");
  expect([ready().status, ready().status]).toEqual([1, 1]);
});

test("installs when the lock file wants another version", () => {
  const { path, ready } = project();
  const newer = { "node_modules/typescript": { version: "2.0.0" } };
  writeFileSync(path("package-lock.json"), lockOf(newer));
  expect(ready().stderr).toContain("npm was asked to ci");
});
