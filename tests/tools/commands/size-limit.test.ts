import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxSettings } from "../../support/sandbox.ts";
import { callTool, contentsOf, settingsWith, Thread } from "../../workspace/harness.ts";

/** Sparse, so that it costs no time. */
const grow = (path: string, megabytes: number) =>
  `dd if=/dev/null of=${path} bs=1048576 seek=${megabytes} 2>/dev/null`;

async function afterCommand(command: string) {
  const thread = new Thread(settingsWith({ sandbox: sandboxSettings({ kind: "host" }) }));
  await thread.sh("echo one >app.py; echo start >log.txt");
  const result = await callTool(thread.bench(), "shell", "shell", { command });
  const files = Object.entries(contentsOf(thread.workspace().root));
  const stored = [...thread.stored.values()].reduce((sum, bytes) => sum + bytes.length, 0);
  expect(stored).toBeLessThan(10_000);
  return {
    result,
    files: Object.fromEntries(files.filter(([path]) => !path.startsWith(".troupe"))),
  };
}

test("a tracked file that grows past the limit is refused like a new one", async () => {
  const { result, files } = await afterCommand(`${grow("log.txt", 150)}; echo printed`);
  expect(result.text).toMatch(
    /^printed\nExit code 0\..*limit is 100 MB.*Undone: log\.txt \(150 MB\)/s,
  );
  expect(result.failed).toBe(true);
  expect(files).toEqual({ "app.py": "one\n", "log.txt": "start\n" });
});

test("an edit beside a file that is too large is kept, with the output and what was undone", async () => {
  const { result, files } = await afterCommand(
    `echo two >app.py; ${grow("big", 120)}; echo printed`,
  );
  expect(result.text).toMatch(/^printed\n.*Undone: big \(120 MB\)\..*\nChanged: app\.py\.$/s);
  expect(result.checkpoint).toBeDefined();
  expect(files).toEqual({ "app.py": "two\n", "log.txt": "start\n" });
});

test.each([
  ["is spread over many files", `for n in $(seq 30); do ${grow("big$n", 9)}; done`],
  ["holds a file that was moved", `mv log.txt big; ${grow("big", 120)}`],
])("a change that %s is undone whole, and says so", async (_, command) => {
  const { result, files } = await afterCommand(`echo two >app.py; ${command}; echo printed`);
  expect(result.text).toMatch(/^printed\n.*Undone: every change, including big/s);
  expect(files).toEqual({ "app.py": "one\n", "log.txt": "start\n" });
});

test("a checkpoint is stored in pieces, from which another machine rebuilds it", async () => {
  const thread = new Thread();
  const workspace = thread.workspace();
  const [bytes, path] = [randomBytes(2 * 2 ** 20), join(workspace.root, "noise")];
  const { checkpoint } = await workspace.change("add", async () => writeFileSync(path, bytes));
  expect(Math.max(...[...thread.stored.values()].map(({ length }) => length))).toBeLessThan(
    2 ** 20,
  );
  thread.request.checkpoint = checkpoint;
  await thread.loseDisk();
  await thread.sh("true");
  expect(readFileSync(path).equals(bytes)).toBe(true);
});
