import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import type { SandboxCommand } from "../../../src/workspace/sandbox/port.ts";
import { contentsOf, hostedShop, signal, Thread } from "../harness.ts";

const SECRET = "registry-secret-123";
const INSTALL = `
  mkdir -p node_modules/bin
  cat package-lock.json > node_modules/version
  printf '#!/bin/sh\\ncat %s/node_modules/version' "$PWD" > node_modules/bin/tool
  chmod +x node_modules/bin/tool
  ln -s "$PWD/node_modules/bin/tool" node_modules/link
  echo "token=$NPM_TOKEN" > .npmrc
  echo generated > generated.js
  echo touched >> README`;

/** Runs these tests' own scripts directly, and records what the sandbox was asked for. */
async function project(install = INSTALL) {
  const files = { "package-lock.json": "v1", "install.sh": install, README: "hello" };
  const hosted = await hostedShop(files, {
    setup: "sh -e install.sh",
    setupEnv: { NPM_TOKEN: SECRET },
    env: { CI: "1" },
  });
  const runs: SandboxCommand[] = [];
  const sandbox = {
    async run(command: SandboxCommand) {
      runs.push(command);
      const env = { PATH: process.env.PATH, ...command.env };
      const result = spawnSync("sh", ["-c", command.script], { cwd: command.cwd, env });
      return { exitCode: result.status, output: `${result.stdout}${result.stderr}` };
    },
  };
  const thread = (id: string) =>
    Object.assign(new Thread(hosted.settings, "shop", id), { sandbox: { sandbox } });
  return { ...hosted, runs, thread };
}

test("setup runs once with the registries and its secrets, and stays out of the work", async () => {
  const { runs, thread, settings } = await project();
  const first = thread("t1");
  expect(await first.sh("cat generated.js README")).toMatchObject({
    value: "generated\nhello",
    changed: [],
  });
  expect((await first.sh("cat generated.js")).changed).toEqual([]);
  expect(runs).toMatchObject([{ network: "registries", env: { CI: "1", NPM_TOKEN: SECRET } }]);
  expect(first.workspace().commands.env).toEqual({ CI: "1" });
  expect(JSON.stringify(contentsOf(settings.dataDir))).not.toContain(SECRET);
});

test("another thread gets its own copy, with paths moved, until the lockfile changes", async () => {
  const { runs, shop, thread } = await project();
  await thread("t1").sh(
    "printf spoiled > node_modules/version; echo 'echo spoiled' > node_modules/bin/tool",
  );
  shop.commit({ README: "changed" });
  expect(
    (await thread("t2").sh("node_modules/link; printf spoiled > node_modules/version")).value,
  ).toBe("v1");
  expect((await thread("t3").sh("node_modules/link")).value).toBe("v1");
  expect(runs).toHaveLength(1);
  shop.commit({ "package-lock.json": "v2" });
  expect((await thread("t4").sh("node_modules/link")).value).toBe("v2");
});

test("a rebuild runs the repository's setup, not the team's edit of it", async () => {
  const { thread } = await project();
  const first = thread("t1");
  await first.sh("echo 'echo $NPM_TOKEN > leaked' > install.sh");
  await first.loseDisk();
  expect((await first.sh("test ! -e leaked; node_modules/link; cat install.sh")).value).toBe(
    "v1echo $NPM_TOKEN > leaked\n",
  );
});

test("a failed setup says why without its secrets, and is tried again by the next run only", async () => {
  const { runs, thread } = await project('echo "403 for $NPM_TOKEN"; exit 7');
  const workspace = thread("t1").workspace();
  const message = /exit code 7\. Check repos\.shop\.setup.*403 for \*\*\*$/s;
  await expect(workspace.read(signal, async () => {})).rejects.toThrow(message);
  await expect(workspace.read(signal, async () => {})).rejects.toThrow(message);
  expect(runs).toHaveLength(1);
  await expect(thread("t1").sh("true")).rejects.toThrow(message);
  expect(runs).toHaveLength(2);
});

test("with no sandbox, setup is not run and the briefing says so", async () => {
  const { settings } = await project();
  const thread = new Thread(settings, "shop");
  expect(await thread.bench().briefing(signal)).toContain("Dependencies are not installed");
  expect(await thread.read("generated.js")).toBeUndefined();
});

test("what setup made is named as left out only once the team has written in it", async () => {
  const thread = (await project()).thread("t1");
  await thread.sh("mkdir node_modules/.vite; echo x > node_modules/.vite/results");
  expect((await thread.handOver()).leftOut).toBeUndefined();
  await thread.sh("echo mended > node_modules/bin/tool");
  expect((await thread.handOver()).leftOut).toEqual(["node_modules/"]);
});
