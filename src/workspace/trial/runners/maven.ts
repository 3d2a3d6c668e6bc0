import { basename } from "node:path";
import { quote } from "../../sandbox/shell-words.ts";
import { junitCases } from "./junit.ts";
import { appendLine, type Runner } from "./runner.ts";

/** Where Maven and Gradle write JUnit's reports. */
const FIND_REPORTS =
  "find . -name '.?*' -prune -o -name node_modules -prune -o -type f " +
  String.raw`\( -path '*/target/*-reports/TEST-*.xml' -o -path '*/build/test-results/*/TEST-*.xml' \)`;
const FRAMEWORK_FRAME = /^\s+at (org\.junit|org\.opentest4j|org\.apache\.maven|java\.base|jdk\.)/;

export const maven: Runner = {
  name: "maven",
  sources: /\.(java|kt)$/,
  manifest: "pom.xml",
  invocation: /\b(mvnw?|gradlew?)\b/,
  report: "junit",
  convention: "Maven runs classes named *Test under src/test/java.",

  command: () => "mvn -B -q test",

  instrument({ scratch, folder, files, expanded }) {
    if (!maven.invocation.test(expanded)) return [];
    const classes = files.map((file) => basename(file).replace(/\W.*/, "")).join(",");
    const only = classes ? ` -Dtest=${classes} -Dsurefire.failIfNoSpecifiedTests=false` : "";
    const collect = `cd ${quote(folder)}; ${FIND_REPORTS} -exec cat {} + >${quote(`${scratch}/junit`)}`;
    return [
      // Otherwise a failure in one module keeps the later ones from running.
      appendLine("MAVEN_OPTS", `-Dmaven.test.failure.ignore=true${only}`),
      // The reports of an earlier run would pass for this one's.
      `${FIND_REPORTS} -exec rm {} +`,
      `trap ${quote(collect)} EXIT`,
    ];
  },

  parse({ reports, output }) {
    const cases = junitCases(reports.join("")) ?? [];
    const compilerErrors = new Set(output.match(/^\[ERROR\] .*\.(java|kt):.*(\n {2}.*)*/gm));
    const error = /COMPILATION ERROR/.test(output)
      ? [...compilerErrors].join("\n")
      : /The forked VM terminated.*/.exec(output)?.[0];
    if (reports.length === 0 || (cases.length === 0 && error === undefined)) return undefined;
    return {
      tests: cases.map(({ className, name, status, summary, detail }) => ({
        name: `${className}.${name}`,
        status,
        message: withoutFrameworkFrames(detail) || summary,
      })),
      errors: error === undefined ? [] : [{ where: "the build", message: error }],
    };
  },
};

function withoutFrameworkFrames(trace: string): string {
  return trace
    .split("\n")
    .filter((line) => !FRAMEWORK_FRAME.test(line))
    .join("\n");
}
