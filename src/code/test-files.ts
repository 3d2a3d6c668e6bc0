/** What counts as a test, for the whole product. Paths are from the project's folder. */
import type { CodeSymbol } from "./parse/facts.ts";

const TEST_FILES = [
  /(^|\/)((unit)?test_[^/]*|[^/]*_tests?|tests)\.py$/,
  /_test\.go$/,
  /(^|\/)tests(\/[^/]+)?\.rs$/,
  /([a-z\d](Tests?|TestCase)|(^|\/)src\/test\/(.*\/)?Test\w*)\.(java|kt|scala|cs|php|swift)$/,
  /([._-](test|spec)|(^|\/)test([_-][^/]*)?|(^|\/)(tests?|__tests__)\/.*(?<!\.d))\.[cm]?[jt]sx?$/,
  /_(test|spec)\.(rb|exs|dart|lua|c|cc|cpp)$|\.bats$/,
];

/** Deeper in a Python package, `test` and `testing` often hold product code, such as a framework's test client. */
const TEST_SUPPORT = [
  /(^|\/)(tests|__tests__|__snapshots__|__mocks__|__fixtures__|testdata|src\/test)\//,
  /^(test|testing|specs?|e2e|fixtures)\/|\/test\/.*(?<!\.py)$/,
  /(^|\/)conftest\.py$|\.(snap|golden)$/,
];

/** A file that a test runner would load as tests. */
export function isTestFile(path: string): boolean {
  return TEST_FILES.some((pattern) => pattern.test(path));
}

/** Test files, with their fixtures, helpers and snapshots. */
export function belongsToTests(path: string): boolean {
  return isTestFile(path) || TEST_SUPPORT.some((pattern) => pattern.test(path));
}

/** Whether a test runner would run it, by each language's conventions. */
export function isTest({ path, symbol }: { path: string; symbol: CodeSymbol }): boolean {
  const { kind, name, qualifiedName, signature } = symbol;
  if (kind !== "function" && kind !== "method") return kind === "test";
  if (path.endsWith(".py")) return name.startsWith("test") && isTestFile(path);
  if (path.endsWith(".go")) return /^(Test|Example|Fuzz)/.test(name) && isTestFile(path);
  if (path.endsWith(".java")) {
    return /@(\w+\.)*\w*Test\b/.test(signature) || (name.startsWith("test") && isTestFile(path));
  }
  const isAmongTests = /(^|\.)tests?\./.test(qualifiedName) || belongsToTests(path);
  return path.endsWith(".rs") && isAmongTests && signature.includes(`fn ${name}()`);
}

/** `cart` from `shop/cart.py`, `cart/index.ts`, `test_cart.py`, `cart/tests.py` or `CartTest.java`. */
export function subjectOf(path: string): string {
  const subjects = path.split("/").map((part) =>
    part
      .replace(/\.\w+$/, "")
      .replace(/^(__init__|__tests__|index|mod|tests?)$|^tests?_|[._](tests?|spec)$|Tests?$/, "")
      .toLowerCase(),
  );
  return subjects.findLast(Boolean) ?? "";
}
