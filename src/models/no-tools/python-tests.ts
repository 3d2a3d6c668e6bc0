const DEFINITION = /^(?:async +def|def|class) +(\w+)/;

/** The line with which tests reach what a module defines. */
export function importLine(module: string, code: string): string {
  return `from ${module} import ${namesIn(code).join(", ") || "*"}`;
}

/**
 * Makes a test file exercise the real code. A small model often pastes the function into the tests,
 * where they would pass whatever the coder wrote, or imports it from a module that it made up.
 */
export function boundTo(module: string, code: string, tests: string): string {
  const names = namesIn(code);
  const isReplaced = (statement: string): boolean => {
    const defined = /^(?:async +def|def|class) +(\w+)/m.exec(statement)?.[1];
    const imported = /^from \S+ import (.*)/.exec(statement)?.[1]?.split(/\W+/) ?? [];
    return [defined, ...imported].some((name) => name && names.includes(name));
  };
  const own = statementsOf(tests).filter((statement) => !isReplaced(statement));
  const body = [...new Set(own.map((statement) => statement.trimEnd()))];
  const lacksPytest = tests.includes("pytest.") && !body.includes("import pytest");
  const imports = [...(lacksPytest ? ["import pytest"] : []), importLine(module, code)];
  return [imports.join("\n"), ...body].join("\n\n");
}

function namesIn(code: string): string[] {
  return code.split("\n").flatMap((line) => {
    const name = DEFINITION.exec(line)?.[1];
    return name && !/^test/i.test(name) ? name : [];
  });
}

/** Those at the top level, each with its decorators and its body. */
function statementsOf(code: string): string[] {
  const statements: string[] = [];
  let isDecorated = false;
  for (const line of code.split("\n")) {
    const isTop = /^[^\s)\]}]/.test(line);
    statements.push(isTop && !isDecorated ? line : `${statements.pop() ?? ""}\n${line}`);
    if (isTop) isDecorated = line.startsWith("@");
  }
  return statements.filter((statement) => statement.trim());
}
