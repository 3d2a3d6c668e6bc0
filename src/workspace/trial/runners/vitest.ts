import { relative } from "node:path";
import { z } from "zod";
import { SCRATCH_FOLDER } from "../../sandbox/port.ts";
import { quote } from "../../sandbox/shell-words.ts";
import { JAVASCRIPT_SOURCES, JAVASCRIPT_TESTS, ownFrames } from "./javascript.ts";
import { parseJson } from "./parse-json.ts";
import type { Results, Runner } from "./runner.ts";

const assertion = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});

const vitestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      message: z.string().optional(),
      assertionResults: z.array(assertion),
    }),
  ),
});

export const vitest: Runner = {
  name: "vitest",
  sources: JAVASCRIPT_SOURCES,
  testFiles: JAVASCRIPT_TESTS,
  manifest: "package.json",
  invocation: /\bvitest\b/,
  foundNothing: /No test files found|No test suite found/,
  convention: "vitest runs files named *.test.js or *.test.ts.",

  command: ({ path }) => `vitest run${path ? ` ${quote(path)}` : ""}`,

  instrument: ({ extend, report }) =>
    extend(
      `--reporter=default --reporter=json --outputFile.json=${quote(report)} ` +
        `--exclude=${quote(`**/${SCRATCH_FOLDER}/**`)}`,
    ),

  parse({ report, folder }) {
    const parsed = parseJson(vitestReport, report);
    if (!parsed) return undefined;
    const results: Results = { tests: [], errors: [] };
    for (const { name, message, assertionResults } of parsed.testResults) {
      const file = relative(folder, name);
      if (message && !message.startsWith("No test suite found")) {
        results.errors.push(`${file}: ${ownFrames(message, folder)}`);
      }
      for (const { ancestorTitles, title, status, failureMessages } of assertionResults) {
        results.tests.push({
          name: [...ancestorTitles, title].filter(Boolean).join(" > "),
          file,
          status: status === "passed" || status === "failed" ? status : "skipped",
          message: ownFrames(failureMessages?.join("\n") ?? "", folder),
        });
      }
    }
    return results;
  },
};
