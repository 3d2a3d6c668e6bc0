import { relative, resolve } from "node:path";
import { z } from "zod";
import { parseJson } from "../../../team/text/json.ts";
import { quote } from "../../sandbox/shell-words.ts";
import { JAVASCRIPT_SOURCES, ownFrames } from "./javascript.ts";
import { appendLine, type Results, type Runner } from "./runner.ts";

/** A line of JSON for each finished test. Node's own JUnit report does not name files. */
const reporter = (report: string): string => `
import { appendFileSync } from "node:fs";
export default async function* (events) {
  const write = (line) => appendFileSync(${JSON.stringify(report)}, line);
  const titles = [];
  write("");
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details.error;
    const cause = error?.cause ?? error;
    write(JSON.stringify({
      titles: [...titles.slice(0, data.nesting), data.name],
      file: data.file,
      suite: data.details.type === "suite",
      status: data.skip || data.todo ? "skipped" : error ? "failed" : "passed",
      inherited: error?.failureType === "subtestsFailed",
      message: cause && String(cause.stack ?? cause),
    }) + "\\n");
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
  takesFiles: true,
  report: "node-test",
  manifest: "package.json",
  invocation: /\b(node|tsx)\b[^;&|]* --test(?![\w-])/,
  convention: 'node:test runs files named *.test.js that import { test } from "node:test".',

  // Node's own search would also find tests among the dependencies in the scratch folder.
  command(files) {
    const loader = files.some((file) => /\.[cm]?tsx?$/.test(file)) ? " --import tsx" : "";
    return `node${loader} --test ${files.map((file) => quote(`./${file}`)).join(" ")}`;
  },

  instrument({ scratch, expanded }) {
    if (!/\b(node|tsx|borp)\b/.test(expanded)) return [];
    const source = encodeURIComponent(reporter(`${scratch}/node-test`));
    // Node pairs reporters with destinations in order, and wants as many of each.
    const options = [
      `--test-reporter=data:text/javascript,${source} --test-reporter-destination=stdout`,
      /--test-reporter[= ]/.test(expanded) ? "" : "--test-reporter=spec",
      expanded.includes("--test-reporter-destination") ? "" : "--test-reporter-destination=stdout",
    ];
    return [appendLine("NODE_OPTIONS", options.join(" "))];
  },

  parse({ reports: [report], folder }) {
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
        const error = { where: file ?? name, message: "It did not run to its end." };
        if (test.status === "failed") results.errors.push(error);
        continue;
      }
      const message = ownFrames(test.message ?? "", folder);
      results.tests.push({ name, file, status: test.status, message });
    }
    return results;
  },
};
