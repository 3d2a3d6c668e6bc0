import { relative, resolve } from "node:path";
import { z } from "zod";
import { quote } from "../../sandbox/shell-words.ts";
import { JAVASCRIPT_SOURCES, JAVASCRIPT_TESTS, ownFrames } from "./javascript.ts";
import { parseJson } from "./parse-json.ts";
import type { Results, Runner } from "./runner.ts";

/** A line of JSON for each finished test. Node's own JUnit report does not name files. */
const REPORTER = `
export default async function* (events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details.error;
    const cause = error?.cause ?? error;
    yield JSON.stringify({
      titles: [...titles.slice(0, data.nesting), data.name],
      file: data.file,
      suite: data.details.type === "suite",
      status: data.skip || data.todo ? "skipped" : error ? "failed" : "passed",
      inherited: error?.failureType === "subtestsFailed",
      message: cause && String(cause.stack ?? cause),
    }) + "\\n";
  }
}`;

const event = z.object({
  titles: z.array(z.string()),
  file: z.string().optional(),
  suite: z.boolean(),
  status: z.enum(["passed", "failed", "skipped"]),
  inherited: z.boolean(),
  message: z.string().optional(),
});

export const nodeTest: Runner = {
  name: "node:test",
  sources: JAVASCRIPT_SOURCES,
  testFiles: JAVASCRIPT_TESTS,
  manifest: "package.json",
  invocation: /\b(node|tsx)\b[^;&|]* --test(?![\w-])/,
  convention: 'node:test runs files named *.test.js that import { test } from "node:test".',

  // Node's own search would also find tests among the dependencies in the scratch folder.
  command({ path, files }) {
    const chosen = files.length > 0 ? files.map((file) => `./${file}`) : [path ?? "."];
    const loader = chosen.some((file) => /\.[cm]?tsx?$/.test(file)) ? " --import tsx" : "";
    return `node${loader} --test ${chosen.map(quote).join(" ")}`;
  },

  instrument({ command, expanded, report }) {
    if (expanded.includes("--test-reporter")) return undefined;
    const options =
      "--test-reporter=spec --test-reporter-destination=stdout " +
      `--test-reporter=data:text/javascript,${encodeURIComponent(REPORTER)} ` +
      `--test-reporter-destination=${JSON.stringify(report)}`;
    return `export NODE_OPTIONS="$NODE_OPTIONS "${quote(options)}\n${command}`;
  },

  parse({ report, folder }) {
    if (report === undefined) return undefined;
    const results: Results = { tests: [], errors: [] };
    for (const line of report.split("\n")) {
      const test = parseJson(event, line);
      if (!test || test.inherited || (test.suite && test.status !== "failed")) continue;
      const name = test.titles.join(" > ");
      const path = test.file?.replace(/^file:\/\//, "");
      const file = path && relative(folder, path);
      // Node reports a file as a test of its own when it holds none, or when it crashes.
      if (resolve(folder, name) === path) {
        if (test.status === "failed") results.errors.push(`${file} did not run to its end.`);
        continue;
      }
      const message = ownFrames(test.message ?? "", folder);
      results.tests.push({ name, file, status: test.status, message });
    }
    return results;
  },
};
