// Gives the scorer each task's own solution, and then an empty one. See bench/README.md.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../../src/app/settings.ts";
import type { Exercise } from "../../src/eval/attempt.ts";
import { functionExercise } from "../../src/eval/functions/exercise.ts";
import { instanceExercise } from "../../src/eval/swe/exercise.ts";
import { readTasks } from "../../src/eval/task-file.ts";
import { openSandbox } from "../../src/workspace/sandbox/index.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";

const [file, config] = process.argv.slice(2);
if (!file) throw new Error("Usage: npx tsx tests/eval/references.ts TASKS.jsonl [SETTINGS.yaml]");
const { settings } = loadSettings({ file: config, cwd: process.cwd(), env: process.env });
const offer = await openSandbox(settings.sandbox, { hidden: [] });
if ("off" in offer) throw new Error(offer.off);
const folder = makeFolder();
const lines = readFileSync(file, "utf8").trim().split("\n");
const tally = new Map<string, { right: number; of: number }>();

try {
  for (const task of readTasks(file)) {
    const row = JSON.parse(lines[task.position - 1] ?? "");
    const bench = {
      settings: { ...settings, dataDir: join(folder, `${task.position}`) },
      sandbox: offer.sandbox,
      signal: new AbortController().signal,
    };
    const exercise: Exercise =
      task.kind === "function" ? functionExercise(task, bench) : instanceExercise(task, bench);
    const check = async (kind: string, text: string, expected: boolean) => {
      const files = [{ name: "solution.py", bytes: Buffer.from(text) }];
      const { solved, detail } = await exercise.score(exercise.answerIn({ files, events: [] }));
      const { right, of } = tally.get(kind) ?? { right: 0, of: 0 };
      tally.set(kind, { right: right + Number(solved === expected), of: of + 1 });
      if (solved === expected) return;
      console.log(`${task.id}, ${kind}: ${detail}`);
      process.exitCode = 1;
    };
    const isFunction = task.kind === "function";
    await check(
      "references pass",
      isFunction ? row.prompt + row.canonical_solution : row.patch,
      true,
    );
    // With a body, so that the tests are run on it.
    await check("empty solutions fail", isFunction ? `${row.prompt}    pass\n` : "", false);
    for (const { patch, resolved } of row.candidates ?? []) {
      await check("candidates get their published label", patch, resolved);
    }
  }
} finally {
  await offer.close();
  removeFolder(folder);
}
for (const [kind, { right, of }] of tally) console.log(`${right} of ${of} ${kind}`);
