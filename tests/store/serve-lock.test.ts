import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lockForServing } from "../../src/store/sqlite/serve-lock.ts";

const MODULE = new URL("../../src/store/sqlite/serve-lock.ts", import.meta.url).href;

test("a second server is refused until the first lets go or is killed", async () => {
  const folder = mkdtempSync(join(tmpdir(), "troupe-lock-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  lockForServing(folder)();

  const script = `const { lockForServing } = await import(process.argv[1]);
    const unlock = lockForServing(process.argv[2]);
    process.stdin.on("end", unlock).resume();
    console.log("locked");`;
  const flags = ["--import", "tsx", "--input-type=module", "--eval", script];
  const first = spawn(process.execPath, [...flags, MODULE, folder]);
  onTestFinished(() => void first.kill());
  await once(first.stdout, "data");
  expect(() => lockForServing(folder, 0)).toThrow(/already running .* TROUPE_DATA_DIR/);

  first.kill("SIGKILL");
  await once(first, "exit");
  lockForServing(folder, 0)();
});
