import { quote } from "../../sandbox/shell-words.ts";
import type { TestResult } from "../test-report.ts";
import { type JunitCase, junitCases } from "./junit.ts";
import type { Runner } from "./runner.ts";

/** pytest's and Python's own way to an import, with the lines that quote it. */
const IMPORT_FRAMES =
  /^(?:<frozen importlib\S*|\S*\/(?:_pytest|importlib)\/\S*) in .*\n(?: {4}.*\n)*/gm;

export const pytest: Runner = {
  name: "pytest",
  sources: /\.py$/,
  testFiles: /(^|\/)(test_[^/]*|[^/]*_test)\.py$/,
  invocation: /\bpytest\b/,
  foundNothing: /no tests ran|^=* ?\d+ (skipped|deselected)\b.* in \d/m,
  convention: "pytest runs functions named test_* in files named test_*.py.",

  command: ({ path }) => `python3 -m pytest -q --tb=short${path ? ` ${quote(path)}` : ""}`,

  instrument({ command, expanded, extend, report }) {
    // The older family of report names each test's file.
    const options = `--junitxml=${quote(report)} -o junit_family=xunit1`;
    const cache = String.raw`-o \"cache_dir=$HOME/.cache/pytest\"`;
    const line = /--junit-?xml/.test(expanded) ? extend(options) : command;
    if (!line) return undefined;
    return `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS ${cache} "${quote(options)}\n${line}`;
  },

  parse({ report, output }) {
    const cases = report ? junitCases(report) : undefined;
    if (!cases) return undefined;
    const uncollected = cases.filter(({ summary }) => summary === "collection failure");
    return {
      tests: cases.filter((entry) => entry.name && !uncollected.includes(entry)).map(resultOf),
      errors: uncollected.map(({ file, name, detail }) => `${file ?? name}: ${lastLine(detail)}`),
      ...(uncollected.length > 0 && { output: output.replace(IMPORT_FRAMES, "") }),
    };
  },
};

function lastLine(detail: string): string {
  return detail.trim().split("\n").at(-1)?.replace(/^E\s+/, "") ?? "";
}

function resultOf({ name, className, file, status, summary, detail }: JunitCase): TestResult {
  const module = file?.replace(/\.py$/, "").replaceAll("/", ".");
  const classes =
    module && className.startsWith(module) ? className.slice(module.length) : className;
  return {
    name: [...classes.split(".").filter(Boolean), name].join("::"),
    file,
    status,
    message: status === "failed" ? detail || summary : summary,
  };
}
