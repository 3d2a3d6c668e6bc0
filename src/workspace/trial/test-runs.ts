import type { RunCommand } from "../../tools/commands/command-call.ts";
import { clip } from "../../tools/commands/output.ts";
import type { Snapshot, ThreadWorkspace } from "../thread-workspace.ts";
import { runTests } from "./run-tests.ts";
import { planTests } from "./test-plan.ts";
import type { TestReport, TestResult } from "./test-report.ts";

/** A run that broke off counts as one failed test. */
type Outcome = TestResult & { brokeOff?: boolean };

/** By each test's file and name. */
export type Outcomes = Map<string, Outcome>;

export interface Bench {
  workspace: ThreadWorkspace;
  now: Snapshot;
  run: RunCommand;
}

const MESSAGE_LENGTH = 1500;

/** Candidates share their "before", and a second check shares most of the first. */
const remembered = new WeakMap<ThreadWorkspace, Map<string, Outcomes>>();

/** Runs test files on a tree, one by one so that none can spoil another. "" is the whole suite. */
export async function runTestsOn(bench: Bench, tree: string, paths: string[]): Promise<Outcomes> {
  const { workspace, now } = bench;
  const known = remembered.get(workspace) ?? new Map<string, Outcomes>();
  remembered.set(workspace, known);
  const all: Outcomes = new Map();
  const byCommand = new Map<string, Outcomes>();
  const keyOf = (path: string, on = tree): string => `${on}:${path}`;

  /** A new failure gets a fresh run next time, in case a dependency has been installed since. */
  function isLasting(outcomes: Outcomes, path: string): boolean {
    const start = now.start.checkpoint;
    const untouched = tree === start ? outcomes : known.get(keyOf(path, start));
    return [...outcomes].every(
      ([id, { status, brokeOff }]) =>
        status !== "failed" || (!brokeOff && untouched?.get(id)?.status === "failed"),
    );
  }

  async function run(path: string): Promise<Outcomes> {
    // Some commands take no path, and some run more than they were asked to.
    const covered = [...all].filter(([, { file }]) => file === path);
    if (covered.length > 0) return new Map(covered);
    const plan = await planTests(workspace, { paths: path ? [path] : [] });
    if (!plan) return new Map();
    const command = JSON.stringify([plan.folder, plan.command, plan.files]);
    const outcomes = byCommand.get(command) ?? (await runOnce(bench, path));
    byCommand.set(command, outcomes);
    return outcomes;
  }

  async function gather(): Promise<void> {
    for (const path of paths) {
      const outcomes = known.get(keyOf(path)) ?? (await run(path));
      if (outcomes.size > 0 && isLasting(outcomes, path)) known.set(keyOf(path), outcomes);
      for (const [id, result] of outcomes) all.set(id, result);
    }
  }

  const isKnown = paths.every((path) => known.has(keyOf(path)));
  await (isKnown ? gather() : workspace.visit(now, tree, gather));
  return all;
}

async function runOnce({ workspace, run }: Bench, path: string): Promise<Outcomes> {
  const { data, text } = await runTests(workspace, { path }, run);
  const outcomes: Outcomes = new Map();
  if (!data) return outcomes;
  const { tests, outcome, failed, command, framework } = data as TestReport;
  for (const test of tests) {
    const id = test.file ? `${test.file}::${test.name}` : test.name;
    // Tests may share a name, and one that passes must not hide one that fails.
    if (outcomes.get(id)?.status !== "failed") outcomes.set(id, test);
  }
  const name = framework === "custom" ? command : path || "the test suite";
  if (outcome === "error" || (outcome === "failed" && failed === 0)) {
    const message = clip(text, MESSAGE_LENGTH);
    outcomes.set(name, { name, status: "failed", message, brokeOff: true });
  } else if (outcome === "passed" && tests.length === 0) {
    outcomes.set(name, { name, status: "passed" });
  }
  return outcomes;
}
