import { type Results, type Runner, wrapperLines } from "./runner.ts";
import type { TestResult } from "./test-report.ts";

const TEST_LINE = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/gm;
const FAILURE = /^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)/gms;
const STARTED = /^running \d+ tests?$/m;

/** Stable Rust has no machine-readable test report, so this reads what the harness prints. */
export const cargoTest: Runner = {
  name: "cargo",
  sources: /\.rs$/,
  manifest: "Cargo.toml",
  invocation: /\bcargo test\b/,
  convention: "cargo test runs functions marked #[test], in a package (Cargo.toml).",

  command: () => "cargo test",

  instrument({ scratch, files }) {
    // Only a file in tests/ is a target of its own.
    const targets = files.map((file) => /^tests\/([^/]+)\.rs$/.exec(file)?.[1]);
    const only = targets.every(Boolean) ? targets.map((target) => `--test=${target}`) : [];
    // In quiet mode the harness prints dots instead of names.
    const dropped = "-q|--quiet|--no-fail-fast|--nocapture";
    return wrapperLines(scratch, { program: "cargo", dropped, added: ["--no-fail-fast", ...only] });
  },

  parse({ output }) {
    const [, crate] = /^error: could not compile `(.+?)`/m.exec(output) ?? [];
    if (!crate && !STARTED.test(output)) return undefined;
    const results: Results = { tests: [], errors: [] };
    if (crate) results.errors.push({ where: "the build", message: `${crate} does not compile.` });
    for (const section of output.split(/^(?= +(?:Running|Doc-tests) )/m)) {
      const [, file] = /^ +Running (?:unittests )?([^\s`]+)/.exec(section) ?? [];
      results.tests.push(...testsOf(section, file));
      if (STARTED.test(section) && !/^test result: /m.test(section)) {
        results.errors.push({ where: file ?? "doc tests", message: "It did not run to its end." });
      }
    }
    return results;
  },
};

function testsOf(section: string, file: string | undefined): TestResult[] {
  const messages = new Map([...section.matchAll(FAILURE)].map(([, name, text]) => [name, text]));
  return [...section.matchAll(TEST_LINE)].map(([, name = "", verdict]) => ({
    // A doc test's line moves with every edit above it.
    name: name.replace(/ \(line \d+\)/, ""),
    file,
    status: verdict === "ok" ? "passed" : verdict === "FAILED" ? "failed" : "skipped",
    message: messages.get(name)?.replace(/^note: run with `RUST_BACKTRACE.*/m, ""),
  }));
}
