import { belongsToTests } from "../../code/test-files.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { testEdits } from "./test-edits.ts";
import { changesBetween } from "./trees.ts";

/** The files in which a test or an assertion is removed or skipped between two trees. */
export async function lostChecks(now: Snapshot, from: string, to: string): Promise<string[]> {
  const changes = await changesBetween(now, from, to);
  const tests = changes.filter(({ path }) => belongsToTests(path));
  const edits = await testEdits(tests, []);
  const losses = edits.filter(({ kind }) => kind !== "touches" && kind !== "revises");
  return [...new Set(losses.map(({ path }) => path))];
}
