import type { Definition } from "../../code/graph/index.ts";

/** Whether a test runner would run it, by each language's conventions. */
export function isTest({ path, symbol }: Definition): boolean {
  const { kind, name, qualifiedName, signature } = symbol;
  if (kind !== "function" && kind !== "method") return kind === "test";
  if (path.endsWith(".py")) {
    return name.startsWith("test") && /(^|\/)((unit)?test[^/]*|[^/]*_tests?)\.py$/.test(path);
  }
  if (path.endsWith("_test.go")) return /^(Test|Example|Fuzz)/.test(name);
  if (path.endsWith(".java")) {
    return /@(\w+\.)*\w*Test\b/.test(signature) || (/^test/.test(name) && /Test/.test(path));
  }
  const isAmongTests = /(^|\.)tests?\./.test(qualifiedName) || /(^|\/)tests(\/|\.rs$)/.test(path);
  return path.endsWith(".rs") && isAmongTests && signature.includes(`fn ${name}()`);
}

/** A script of plain assertions has no test symbols, but is named as a test. */
export function isNamedAsTest(path: string): boolean {
  return /\.(test|spec)\.[cm]?[jt]sx?$/.test(path);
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
