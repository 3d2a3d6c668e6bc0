/** vitest, jest and mocha. The first two write the same JSON report, and our reporter for mocha follows them. */
import { join, relative } from "node:path";
import { z } from "zod";
import { parseJson } from "../../../team/text/json.ts";
import { SCRATCH_FOLDER } from "../../sandbox/port.ts";
import { JAVASCRIPT_SOURCES, ownFrames } from "./javascript.ts";
import { appendLine, type Evidence, type Results, type Runner, writeLine } from "./runner.ts";

const assertion = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});

const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string().optional(),
      message: z.string().optional(),
      assertionResults: z.array(assertion),
    }),
  ),
});

const HOLDS_NO_TESTS = /No test suite found|must contain at least one test/;

/** Mocha's own JSON reporter can write to a file only in newer versions, and cannot narrow a run. */
const MOCHA_REPORTER = `
module.exports = function (runner) {
  const testResults = [];
  const isWanted = ({ file }) => files.length === 0 || !file || files.includes(file);
  const prepare = (suite) => {
    suite.bail(false);
    suite.suites.forEach(prepare);
  };
  runner.suite.suites = runner.suite.suites.filter(isWanted);
  runner.suite.tests = runner.suite.tests.filter(isWanted);
  prepare(runner.suite);
  const record = (status) => (test, error) => {
    const titles = test.titlePath ? test.titlePath() : [test.fullTitle()];
    const name = test.file || (test.parent && test.parent.file) || "mocha";
    const message = error ? String(error.stack || error.message || error) : "";
    if (error) console.log(titles.join(" > ") + "\\n" + message);
    const result = { title: titles.pop(), ancestorTitles: titles, status, failureMessages: [message] };
    // The tests behind a failed hook never start.
    const isHook = test.type === "hook";
    testResults.push({ name, status, message, assertionResults: isHook ? [] : [result] });
  };
  runner.on("pass", record("passed"));
  runner.on("fail", record("failed"));
  runner.on("pending", record("pending"));
  runner.on("end", () => {
    writeFileSync(report, JSON.stringify({ testResults }));
    // A failed test can leave a server open, and mocha would wait for it for ever.
    setTimeout(() => process.exit(), 2000).unref();
  });
};`;

interface Options {
  name: string;
  /** The names of its programs. */
  programs: string;
  /** JavaScript for the arguments that it gains, from `report` and `files`. */
  added: string;
  exports?: string;
  command: string;
  foundNothing: RegExp;
}

/** Node loads this before every program, and the runner alone gains arguments. */
function hookOf(
  { name, programs, added, exports = "" }: Options,
  scratch: string,
  files: string[],
): string {
  return `
const { readFileSync, realpathSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const report = ${JSON.stringify(`${scratch}/${name}-report-`)} + process.pid;
const files = ${JSON.stringify(files)};
const { runMain } = Module;
// Some coverage tools start the runner inside their own process, through this.
Module.runMain = (...args) => {
  const { argv, env } = process;
  if (!env.TROUPE_IN_TESTS && /\\/(${programs})(\\.[cm]?js)?$/.test(argv[1])) {
    env.TROUPE_IN_TESTS = "1";
    const bail = argv.findIndex((word) => /^(--bail(=.*)?|-b)$/.test(word));
    if (bail > 0) argv.splice(bail, /^\\d+$/.test(argv[bail + 1]) ? 2 : 1);
    argv.push(...${added});
  }
  return runMain(...args);
};${exports}`;
}

function jestLike(options: Options): Runner {
  const { name, programs, command, foundNothing } = options;
  return {
    name,
    sources: JAVASCRIPT_SOURCES,
    manifest: "package.json",
    invocation: new RegExp(`(^|[\\s/])(${programs})(\\.[cm]?js)?(\\s|$)`),
    foundNothing,
    convention: `${name} runs files named like test/cart.test.js.`,
    report: `${name}-report`,
    command: () => command,
    instrument({ scratch, folder, files }) {
      // The ending keeps the project's linter away from it.
      const hook = `${scratch}/${name}.hook`;
      const paths = files.map((file) => join(folder, file));
      return [
        writeLine(hook, hookOf(options, scratch, paths)),
        appendLine("NODE_OPTIONS", `--require ${JSON.stringify(hook)}`),
      ];
    },
    parse,
  };
}

export const vitest = jestLike({
  name: "vitest",
  programs: "vitest",
  // Before its version 1.1, it refuses the last two options.
  added: `["--reporter=default", "--reporter=json", "--outputFile.json=" + report, ...files,
    .../"version": "(0|1\\.0)\\./.test(readFileSync(require("node:path").join(realpathSync(argv[1]), "../package.json"), "utf8"))
      ? [] : ["--bail=0", "--exclude=**/${SCRATCH_FOLDER}/**"]]`,
  command: "vitest run",
  foundNothing: /No test files found|No test suite found/,
});

export const jest = jestLike({
  name: "jest",
  programs: "jest|react-scripts",
  added: `["--json", "--outputFile=" + report, "--bail=0", "--forceExit",
    ...(files.length > 0 ? ["--coverage=false", "--runTestsByPath", ...files] : [])]`,
  command: "jest",
  foundNothing: /No tests found|must contain at least one test/,
});

export const mocha = jestLike({
  name: "mocha",
  programs: "_?mocha",
  added: `["--reporter", __filename]`,
  exports: MOCHA_REPORTER,
  command: "mocha",
  foundNothing: /No test files found/,
});

function parse({ reports, folder }: Evidence): Results | undefined {
  const parsed = reports.flatMap((report) => parseJson(jestReport, report) ?? []);
  if (parsed.length === 0) return undefined;
  const results: Results = { tests: [], errors: [] };
  for (const suite of parsed.flatMap(({ testResults }) => testResults)) {
    const { name, status, message = "", assertionResults } = suite;
    const file = name.startsWith("/") ? relative(folder, name) : name;
    const hasFailedTest = assertionResults.some((test) => test.status === "failed");
    if (status === "failed" && !hasFailedTest && !HOLDS_NO_TESTS.test(message)) {
      results.errors.push({ where: file, message: ownFrames(message, folder) });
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
}
