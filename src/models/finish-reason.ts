import type { Usage } from "../team/model.ts";
import { Failure } from "./failure.ts";

const CUT_OFF = /length|max_(output_)?tokens|(token|time)_limit|context_window|pause_turn/i;
const FAILURES: [RegExp, Failure["kind"]][] = [
  [
    /malformed|function_call_filter|(unexpected|many|invalid)_(tool|function)_call|signature|schema/i,
    "malformed",
  ],
  [
    /filter|safety|recitation|block|prohibited|spii|refus|guardrail|sensitive|language|toxic|moderat|policy/i,
    "filtered",
  ],
  [
    /error|abort|cancel|fail|time_?out|insufficient|overload|rate_?limit|interrupt|other|unspecified/i,
    "failed",
  ],
];

/**
 * Reads a finish reason in any provider's spelling, and throws a Failure for one that means
 * failure. Success has too many spellings to list, so an unknown reason counts as success.
 */
export function isCutOff(reason: string, usage: Usage | undefined): boolean {
  const kind = FAILURES.find(([spelling]) => spelling.test(reason))?.[1];
  if (kind) throw new Failure(kind, reason, { billed: true, usage });
  return CUT_OFF.test(reason);
}
