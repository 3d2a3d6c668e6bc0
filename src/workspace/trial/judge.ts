import { abridged, listOf, oneLine, plural } from "../../team/text/text.ts";
import type { Trial } from "./trial.ts";

const MAX_NAMED = 3;

export interface Judgement {
  /**
   * `proven`: the reproduction fails before and passes after, and the tests find no fault.
   * `passed`: the tests find no fault, and there is no reproduction.
   * `unproven`: nothing fails, but some of the proof is lacking.
   * `environment`: the tests cannot run, through no fault of the patch.
   */
  outcome: "proven" | "passed" | "unproven" | "environment" | "weakened" | "failed";
  /** A clause that says why it is less than proven. */
  reason: string;
}

/** What a trial shows. */
export function judgeTrial({ reproduction, tests }: Trial): Judgement {
  if (reproduction && reproduction.after.exitCode !== 0) {
    return tests?.brokenEnvironment
      ? { outcome: "environment", reason: tests.brokenEnvironment }
      : { outcome: "failed", reason: "the reproduction still fails" };
  }
  if (!tests) return { outcome: "unproven", reason: "the tests were not run" };
  const { failures, weakenings, brokenEnvironment, gaps } = tests;
  if (failures.length > 0) {
    const reason = `it brings ${plural(failures.length, "new test failure")}`;
    return { outcome: "failed", reason };
  }
  if (weakenings.length > 0) return { outcome: "weakened", reason: `it ${listOf(weakenings)}` };
  if (brokenEnvironment) return { outcome: "environment", reason: brokenEnvironment };
  if (gaps.length > 0) return { outcome: "unproven", reason: gaps.join("; ") };
  if (!reproduction) return { outcome: "passed", reason: "the bug was not reproduced" };
  if (reproduction.before.exitCode === 0) {
    return { outcome: "unproven", reason: "the reproduction passes without the patch too" };
  }
  return { outcome: "proven", reason: "" };
}

/** The first few names, as code. */
export function named(names: string[]): string {
  const shown = names.map((name) => `\`${oneLine(name.replaceAll("`", "'"), 160)}\``);
  return listOf(abridged(shown, MAX_NAMED));
}
