/** The data of `run_tests`. */
export type TestReport = {
  framework: string;
  command: string;
  exitCode: number | null;
  /**
   * `passed` needs exit code 0 and, where results could be read, a test that passed and none that
   * failed. `error` means that tests could not be collected, compiled, started or finished.
   */
  outcome: "passed" | "failed" | "error" | "no tests";
  passed: number;
  failed: number;
  skipped: number;
  tests: TestResult[];
  /** Why tests could not be collected or compiled. */
  errors?: string[];
};

export type TestResult = {
  name: string;
  file?: string;
  status: "passed" | "failed" | "skipped";
  message?: string;
};

export function idOf({ file, name }: TestResult): string {
  return file ? `${file}::${name}` : name;
}
