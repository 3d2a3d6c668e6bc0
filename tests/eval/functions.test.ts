import { existsSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadSettings } from "../../src/app/settings.ts";
import { type ExerciseContext, Outage } from "../../src/eval/attempt.ts";
import { functionExercise } from "../../src/eval/functions/exercise.ts";
import { findSolution } from "../../src/eval/functions/find-solution.ts";
import type { FunctionTask } from "../../src/eval/task-file.ts";
import type { Logged } from "../../src/team/log/events.ts";
import { describeSandboxed, openTestSandbox } from "../support/sandbox.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";
import { python } from "./harness.ts";

const TASK: FunctionTask = {
  kind: "function",
  id: "Sum/0",
  position: 1,
  entryPoint: "total",
  prompt: `from typing import List

def twice(n):
    return 2 * n

def total(numbers: List[int]) -> int:
    """Twice the sum."""
`,
  test: "def check(candidate):\n    assert candidate([1, 2]) == twice(3)\n",
};
const BODY = "    return twice(sum(numbers))\n";
const RIGHT = `def total(numbers: List[int]) -> int:\n${BODY}`;
const WRONG = "def total(numbers):\n    return 0\n";

const said = (text: string, person?: object) =>
  ({ type: "message", message: { text, person } }) as Logged;
const wrote = (path: string) =>
  ({ type: "tool.started", tool: "write_file", args: { path } }) as unknown as Logged;

function work(files: Record<string, string>, events: Logged[] = []) {
  const entries = Object.entries(files).map(([name, text]) => [name, Buffer.from(text)] as const);
  const zip = { name: "project.zip", bytes: zipSync(Object.fromEntries(entries)) };
  return {
    events,
    files: entries.length > 1 ? [zip] : entries.map(([name, bytes]) => ({ name, bytes })),
  };
}

describe("finding the solution", () => {
  const found = (...args: Parameters<typeof work>) => findSolution(TASK, work(...args));

  test("a delivered file comes before any reply, code before tests, and the latest first", () => {
    const files = { "test_a.py": WRONG, "a.py": WRONG, "b.py": RIGHT, "c.py": "def total2(): 0" };
    const events = [wrote("a.py"), wrote("b.py"), wrote("test_a.py"), said(python(WRONG))];
    expect(found(files, events)?.from).toBe("b.py");
    expect(found(files, [...events, wrote("a.py")])?.from).toBe("a.py");
  });

  test("else the last block that defines it, fenced or bare", () => {
    const events = [said(python(WRONG)), said(`${python(RIGHT)}\n${python("total([])")}`)];
    expect(found({ "notes.py": "" }, events)?.code.trim()).toBe(RIGHT.trim());
    expect(found({}, [said(RIGHT)])?.code.trim()).toBe(RIGHT.trim());
  });

  test("the task's own words are no solution", () => {
    expect(found({}, [said(python(RIGHT), { id: "user" }), said(python(TASK.prompt))])).toBeNull();
  });
});

describeSandboxed("scoring a function", () => {
  const cwd = makeFolder();
  let bench: ExerciseContext;
  let offer: Awaited<ReturnType<typeof openTestSandbox>>;
  beforeAll(async () => {
    offer = await openTestSandbox();
    const { settings } = loadSettings({ cwd, env: {} });
    bench = { settings, sandbox: offer.sandbox, signal: new AbortController().signal };
  });
  afterAll(async () => {
    await offer.close();
    removeFolder(cwd);
  });

  function score(files: Record<string, string>, events: Logged[] = [], task = TASK, on = bench) {
    const exercise = functionExercise(task, on);
    return exercise.score(exercise.answerIn(work(files, events)));
  }

  test.each<[string, Record<string, string>]>([
    ["the reference", { "a.py": TASK.prompt + BODY }],
    ["code that leans on the prompt's imports and helpers", { "a.py": RIGHT }],
    ["a future import", { "a.py": `from __future__ import annotations\n${RIGHT}` }],
    [
      "a main block, and much output",
      { "a.py": `${RIGHT}print("x" * 10**7)\nif __name__ == "__main__":\n    input()` },
    ],
    [
      "a module beside it",
      { "src/a.py": "from b import go\ntotal = go", "src/b.py": "go = lambda n: 2 * sum(n)" },
    ],
    ["a module named like the harness's own", { "a.py": RIGHT, "json.py": "raise SystemExit" }],
  ])("passes %s", async (_name, files) => {
    expect(await score(files)).toEqual({ solved: true, detail: "the hidden tests passed" });
  });

  test("passes a body alone, and a prompt that ends on its signature", async () => {
    const task = { ...TASK, prompt: TASK.prompt.replace(/ +""".*\n/, "") };
    expect((await score({}, [said(python(BODY))], task)).solved).toBe(true);
    expect((await score({}, [said(python(RIGHT))], task)).solved).toBe(true);
  });

  test.each([
    ["", "no file or reply defines total"],
    ["def total(numbers):\n    pass", "AssertionError"],
    ["def total(:", "SyntaxError"],
    [`${WRONG}def check(candidate): pass`, "AssertionError"],
    [`${WRONG}import sys; print("passed"); sys.exit(0)`, "SystemExit"],
    ["import os\ndef total(numbers):\n    os._exit(0)", "exited before the tests had ended"],
  ])("fails %j", async (code, detail) => {
    expect(await score({ "a.py": code })).toEqual({
      solved: false,
      detail: expect.stringContaining(detail),
    });
  });

  test("runs in the sandbox", async () => {
    const outside = join(cwd, "escaped");
    await score({ "a.py": `${RIGHT}open(${JSON.stringify(outside)}, "w")` });
    expect(existsSync(outside)).toBe(false);
  });

  test("a sandbox in which Python does not start is an outage, and no failure", async () => {
    const run: ExerciseContext["sandbox"]["run"] = (command) =>
      bench.sandbox.run({ ...command, env: { PATH: "/nowhere" } });
    const scored = score({ "a.py": RIGHT }, [], TASK, { ...bench, sandbox: { run } });
    await expect(scored).rejects.toThrow(Outage);
  });
});
