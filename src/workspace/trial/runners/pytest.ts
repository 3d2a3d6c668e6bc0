import { join } from "node:path";
import { quote } from "../../sandbox/shell-words.ts";
import { type JunitCase, junitCases } from "./junit.ts";
import { appendLine, type Runner } from "./runner.ts";
import type { TestResult } from "./test-report.ts";

/** pytest's and Python's own way to an import, with the lines that quote it. */
const IMPORT_FRAMES =
  /^(?:<frozen importlib\S*|\S*\/(?:_pytest|importlib)\/\S*) in .*\n(?: {4}.*\n)*/gm;

const STOPPED =
  /^!+ (stopping after \d+ failures|_pytest\.outcomes\.Exit.*?|KeyboardInterrupt) !+$/m;

export const pytest: Runner = {
  name: "pytest",
  sources: /\.py$/,
  invocation: /\bpy\.?test\b/,
  takesFiles: true,
  report: "pytest",
  foundNothing: /no tests ran|^=* ?\d+ (skipped|deselected)\b.* in \d/m,
  convention: "pytest runs functions named test_* in files named test_*.py.",

  command: () => "python3 -m pytest -q --tb=short",

  instrument({ scratch, folder, files }) {
    const options = [
      // pytest expands the variable, so that each run of it has a report of its own.
      `--junitxml=${scratch}/pytest-$TROUPE_PYTHON_PID`,
      // The older family of report names each test's file.
      ...["-o", "junit_family=xunit1", "--continue-on-collection-errors", "--maxfail=0"],
      ...files.map((file) => join(folder, file)),
    ];
    return [
      appendLine("PYTEST_ADDOPTS", options.map(quote).join(" ")),
      "export TOX_OVERRIDE='testenv.pass_env+=PYTEST_ADDOPTS,PYTHONPATH'",
    ];
  },

  parse({ reports, output }) {
    const cases = reports.length > 0 ? junitCases(reports.join("")) : undefined;
    if (!cases) return undefined;
    const uncollected = cases.filter(({ summary }) => summary === "collection failure");
    const errors = uncollected.map(({ file, name, detail }) => ({
      where: file ?? name,
      message: lastLine(detail),
    }));
    const [, stop] = STOPPED.exec(output) ?? [];
    return {
      tests: cases.filter((entry) => entry.name && !uncollected.includes(entry)).map(resultOf),
      errors: stop ? [...errors, { where: "pytest", message: `It ended early: ${stop}` }] : errors,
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
