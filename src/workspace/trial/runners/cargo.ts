import { quote } from "../../sandbox/shell-words.ts";
import type { TestResult } from "../test-report.ts";
import type { Runner } from "./runner.ts";

const TEST_LINE = /^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/gm;
const FAILURE = /^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)/gms;

/** Stable Rust has no machine-readable test report, so this reads what the harness prints. */
export const cargoTest: Runner = {
  name: "cargo",
  sources: /\.rs$/,
  testFiles: /\.rs$/,
  manifest: "Cargo.toml",
  invocation: /\bcargo test\b/,
  convention: "cargo test runs functions marked #[test], in a package (Cargo.toml).",

  command({ path = "" }) {
    const [, target] = /^\.\/tests\/([^/]+)\.rs$/.exec(path) ?? [];
    return `cargo test --no-fail-fast${target ? ` --test=${quote(target)}` : ""}`;
  },

  // In quiet mode the harness prints dots instead of names.
  instrument: ({ command, expanded }) => (/ (-q|--quiet)\b/.test(expanded) ? undefined : command),

  parse({ output }) {
    if (/^error: could not compile/m.test(output)) {
      return { tests: [], errors: ["The code does not compile."] };
    }
    if (!/^running \d+ tests?$/m.test(output)) return undefined;
    return { tests: output.split(/^(?= +(?:Running|Doc-tests) )/m).flatMap(testsOf), errors: [] };
  },
};

function testsOf(section: string): TestResult[] {
  const [, file] = /^ +Running (?:unittests )?(\S+)/.exec(section) ?? [];
  const messages = new Map([...section.matchAll(FAILURE)].map(([, name, text]) => [name, text]));
  return [...section.matchAll(TEST_LINE)].map(([, name = "", verdict]) => ({
    name,
    file,
    status: verdict === "ok" ? "passed" : verdict === "FAILED" ? "failed" : "skipped",
    message: messages.get(name)?.replace(/^note: run with `RUST_BACKTRACE.*/m, ""),
  }));
}
