import { basename } from "node:path";
import { quote } from "../../sandbox/shell-words.ts";
import { junitCases } from "./junit.ts";
import type { Runner } from "./runner.ts";

const FIND_REPORTS = "find . -name '.?*' -prune -o -type f -path '*/surefire-reports/TEST-*.xml'";
const FRAMEWORK_FRAME = /^\s+at (org\.junit|org\.opentest4j|org\.apache\.maven|java\.base|jdk\.)/;

export const maven: Runner = {
  name: "maven",
  sources: /\.(java|kt)$/,
  testFiles: /(^|\/)src\/test\/.*\.(java|kt)$/,
  manifest: "pom.xml",
  invocation: /\bmvnw?\b/,
  convention: "Maven runs classes named *Test under src/test/java.",

  command({ path, files }) {
    const classes = files.map((file) => basename(file).replace(/\.\w+$/, "")).join(",");
    if (!path || !classes) return "mvn -B -q test";
    return `mvn -B -q test -Dtest=${quote(classes)} -Dsurefire.failIfNoSpecifiedTests=false`;
  },

  // The reports of an earlier run would pass for this one's.
  instrument: ({ command, report }) =>
    [
      `${FIND_REPORTS} -exec rm {} +`,
      `(${command}\n)`,
      "status=$?",
      `${FIND_REPORTS} -exec cat {} + >${quote(report)}`,
      'exit "$status"',
    ].join("\n"),

  parse({ report, output }) {
    const cases = report === undefined ? undefined : junitCases(report);
    if (!cases) return undefined;
    const compilerErrors = output.match(/^\[ERROR\] .*\.(java|kt):.*(\n {2}.*)*/gm) ?? [];
    return {
      tests: cases.map(({ className, name, status, summary, detail }) => ({
        name: `${className}.${name}`,
        status,
        message: withoutFrameworkFrames(detail) || summary,
      })),
      errors: /COMPILATION ERROR/.test(output) ? [[...new Set(compilerErrors)].join("\n")] : [],
    };
  },
};

function withoutFrameworkFrames(trace: string): string {
  return trace
    .split("\n")
    .filter((line) => !FRAMEWORK_FRAME.test(line))
    .join("\n");
}
