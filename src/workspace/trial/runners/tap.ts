import { type EventLog, type FinalResults, Parser, type Result } from "tap-parser";
import { stringify } from "yaml";
import { quote } from "../../sandbox/shell-words.ts";
import { JAVASCRIPT_SOURCES } from "./javascript.ts";
import type { Results, Runner } from "./runner.ts";

/** node-tap, tape, and any program that prints the Test Anything Protocol. */
export const tap: Runner = {
  name: "tap",
  sources: JAVASCRIPT_SOURCES,
  manifest: "package.json",
  invocation: /(?<![\w-])tape?(?![\w-])/,
  takesFiles: true,
  convention: "tap runs the files in test/.",

  command: (files) => `tap ${files.map(quote).join(" ")}`,

  instrument: () => ["export TAP_REPORTER=tap TAP_BAIL=0"],

  parse({ output }) {
    if (!/^(TAP version \d+$|1\.\.\d+)/m.test(output) || !/^ *(not )?ok\b/m.test(output)) {
      return undefined;
    }
    const results: Results = { tests: [], errors: [] };
    for (const stream of output.split(/^(?=TAP version \d+$)/m)) {
      const events = Parser.parse(stream);
      const final: FinalResults | undefined = events.findLast(([type]) => type === "complete")?.[1];
      collect(events, [], results);
      if (final && (final.bailout || final.count !== (final.plan.end ?? 0))) {
        results.errors.push({ where: "the test suite", message: "It did not run to its end." });
      }
    }
    return results;
  },
};

/** A subtest's points come before the point that names it. tape names its tests in comments. */
function collect(events: EventLog, titles: string[], results: Results): void {
  let subtest: EventLog | undefined;
  let heading: string[] = [];
  for (const [type, data] of events) {
    if (type === "child") subtest = data;
    if (type === "comment" && titles.length === 0 && !data.startsWith("# Subtest")) {
      heading = [data.slice(1).trim()];
    }
    if (type !== "assert") continue;
    const point: Result = data;
    const path = [...titles, ...(subtest ? [] : heading), point.name];
    const from = results.tests.length;
    if (subtest) collect(subtest, path, results);
    const inner = results.tests.slice(from);
    const isExplained = point.ok
      ? inner.length > 0
      : inner.some(({ status }) => status === "failed");
    if (!isExplained) record(point, path, results);
    subtest = undefined;
  }
}

/** node-tap's outermost tests are its files. */
function record({ ok, skip, todo, diag }: Result, path: string[], results: Results): void {
  const [first = "", ...rest] = path;
  const file = JAVASCRIPT_SOURCES.test(first) ? first : undefined;
  const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
  const { env: _env, ...details } = diag ?? {};
  const message = status === "failed" && diag ? stringify(details) : "";
  const hasCrashed = rest.length === 0 || (rest.length === 1 && details.tapCaught);
  if (file && status === "failed" && hasCrashed) {
    results.errors.push({ where: file, message: rest[0] ?? "It did not run to its end." });
    return;
  }
  const name = (file && rest.length > 0 ? rest : path).join(" > ");
  results.tests.push({ name, file, status, message });
}
