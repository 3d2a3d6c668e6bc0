import { spawn } from "node:child_process";
import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { describeSandboxed, sandboxSettings } from "../../support/sandbox.ts";
import { folderWith } from "../../tools/commands/project.ts";
import { sandboxed, sleeper } from "./helpers.ts";

function capsHold(kind: "auto" | "host") {
  test("time", async () => {
    const { run } = await sandboxed({ kind });
    const { command, count } = sleeper();
    const result = await run(`trap '' TERM; ${command} & ${command}`, { timeoutMs: 500 });
    expect(result).toMatchObject({ exitCode: null, limit: "time" });
    expect(count()).toBe(0);
  });

  test("memory, over all processes together", async () => {
    const { run } = await sandboxed({ kind, memoryMb: 150 });
    const hold = `python3 -c 'import time; held = b"x" * 70_000_000; time.sleep(SECONDS)'`;
    expect((await run(hold.replace("SECONDS", "0.5"))).exitCode).toBe(0);
    const three = `for i in 1 2 3; do ${hold.replace("SECONDS", "300")} & done; wait`;
    expect(await run(three)).toMatchObject({ exitCode: null, limit: "memory" });
  });

  test("output", async () => {
    const { run } = await sandboxed({ kind });
    const result = await run("echo first; yes");
    expect(result.limit).toBe("output");
    expect(result.output.length).toBe(8 * 2 ** 20);
    expect(result.output.slice(0, 8)).toBe("first\ny\n");
  });

  test("disk, for one file and for many, and a full workspace can be cleaned", async () => {
    const { run, workspace } = await sandboxed({ kind, diskMb: 4 });
    const big = await run("head -c 50000000 /dev/zero >big; wc -c <big");
    expect(big).toMatchObject({ limit: "disk", removed: expect.arrayContaining(["big"]) });
    expect(Number(big.output.match(/\d+$/m)?.[0])).toBeLessThan(4.1 * 2 ** 20);
    expect(readdirSync(workspace)).toEqual([]);
    writeFileSync(join(workspace, "big"), Buffer.alloc(5 * 2 ** 20));
    chmodSync(join(workspace, "big"), 0o444);
    const hidden =
      "mkdir in; head -c 1000000 /dev/zero >in/more; touch -t 200001010000 in/more; chmod 500 in";
    expect((await run(hidden)).limit).toBe("disk");
    expect(readdirSync(workspace)).toEqual(["big"]);
    expect((await run("ls")).exitCode).toBe(0);
    expect((await run("rm -f big")).exitCode).toBe(0);
    const many = "for i in 1 2 3 4 5; do head -c 1000000 /dev/zero >part$i; done; sleep 300";
    expect(await run(many)).toMatchObject({ exitCode: null, limit: "disk" });
  });

  test("an abort ends the tree, then rejects with its reason", async () => {
    const { run } = await sandboxed({ kind });
    const { command, count } = sleeper();
    const stop = new AbortController();
    const detached = `python3 -c 'import os, sys; os.setsid(); os.execvp("sleep", sys.argv[1:])'`;
    const running = run(`${detached} ${command} & (${command} &); ${command}`, {
      signal: stop.signal,
    });
    await expect.poll(count).toBe(3);
    stop.abort(new Error("stopped by a person"));
    await expect(running).rejects.toThrow("stopped by a person");
    expect(count()).toBe(0);
    await expect(run("true", { signal: stop.signal })).rejects.toThrow("stopped by a person");
  });

  test("background processes end with the command, and all commands end on close", async () => {
    const { run, close } = await sandboxed({ kind });
    const { command, count } = sleeper();
    expect(await run(`${command} & echo done`)).toEqual({ exitCode: 0, output: "done\n" });
    expect(count()).toBe(0);
    const running = expect(run(command)).rejects.toThrow("closed");
    await expect.poll(count).toBe(1);
    await close();
    expect(count()).toBe(0);
    await running;
  });

  test("killing our own process ends the tree", async () => {
    const { command, count } = sleeper();
    const job = {
      script: `${command} & ${command}`,
      workspace: folderWith(),
      network: "registries",
    };
    const program = `
      import { openSandbox } from "./src/workspace/sandbox/index.ts";
      const { sandbox } = await openSandbox(${JSON.stringify(sandboxSettings({ kind }))}, { hidden: [] });
      await sandbox.run({ ...${JSON.stringify(job)}, signal: new AbortController().signal });`;
    const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", program]);
    onTestFinished(() => void owner.kill("SIGKILL"));
    await expect.poll(count).toBe(2);
    owner.kill("SIGKILL");
    await expect.poll(count).toBe(0);
  });
}

describeSandboxed("caps in the sandbox", () => capsHold("auto"));
describe("caps on the host", () => capsHold("host"));
