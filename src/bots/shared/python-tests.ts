import type { SourceFile } from "./file-blocks.ts";
import { pythonModule } from "./languages.ts";

const DEFINITION = /^(?:async\s+def|def|class)\s+(\w+)/;
const STAND_IN_MODULE = /^(your|my|the)_?\w*$|^(main|module|code|solution|app|src)$/;

/**
 * Makes a test file exercise the real code. Models often paste the function into the tests, where it
 * would pass whatever the coder wrote, or import it from a module that they made up.
 */
export function bindToCode(
  tests: string,
  sources: SourceFile[],
  { isCutOff = false } = {},
): string {
  const owners = new Map(
    sources.flatMap(({ path, code }) =>
      code.split("\n").flatMap((line) => {
        const name = DEFINITION.exec(line)?.[1];
        return name && !/^test/i.test(name) ? [[name, pythonModule(path)] as const] : [];
      }),
    ),
  );
  const modules = new Set(sources.map(({ path }) => pythonModule(path)));
  let isCopy = false;
  let definition = 0;
  const lines = withoutRepeats(tests, isCutOff)
    .split("\n")
    .flatMap((line, index, all) => {
      definition = Math.max(definition, index);
      while (all[definition]?.startsWith("@")) definition++;
      const undecorated = all[definition];
      if (/^[^\s)#]/.test(line)) isCopy = owners.has(DEFINITION.exec(undecorated ?? "")?.[1] ?? "");
      return isCopy ? [] : [withRealModule(line, owners, modules)];
    });
  const body = lines.join("\n").trim();
  const imports = lines.filter((line) => /^\s*(from|import)\s/.test(line)).join("\n");
  const isMissing = (name: string): boolean =>
    new RegExp(`(?<![\\w.])${name}\\b`).test(body) &&
    !new RegExp(`^\\s*(?:from\\s+\\S+\\s+)?import\\s.*(\\b${name}\\b|\\*|\\($)`, "m").test(imports);
  const added = [
    ...(/\bpytest\./.test(body) && isMissing("pytest") ? ["import pytest"] : []),
    ...[...owners].flatMap(([name, module]) =>
      isMissing(name) ? `from ${module} import ${name}` : [],
    ),
  ];
  if (added.length === 0) return body;
  const future = /^(from __future__ .*\n)*/.exec(body)?.[0] ?? "";
  const rest = body.slice(future.length).trimStart();
  return `${future}${added.join("\n")}\n${/^(from|import)\s/.test(rest) ? "" : "\n"}${rest}`;
}

/** A small model may write the same test again and again, until it is cut off. */
function withoutRepeats(tests: string, isCutOff: boolean): string {
  const parts = tests.split(/\n(?<=\n\n)(?=def test)/);
  const kept: string[] = [];
  for (const [index, part] of parts.entries()) {
    // Whole lines are compared, since `== 1` does not repeat `== 10`. A cut can fall anywhere.
    const isUnfinished = isCutOff && index === parts.length - 1;
    const lines = `${part.trimEnd()}${isUnfinished ? "" : "\n"}`;
    if (!kept.some((earlier) => earlier.startsWith(lines))) kept.push(part);
  }
  return kept.join("\n");
}

function withRealModule(line: string, owners: Map<string, string>, modules: Set<string>): string {
  const [, module = "", names = ""] = /^from\s+([\w.]+)\s+import\s+([\w\s,*]+)/.exec(line) ?? [];
  if (!module || modules.has(module)) return line;
  const imported = names.split(",").map((name) => name.trim());
  const owner =
    owners.get(imported[0] ?? "") ??
    (imported[0] === "*" && STAND_IN_MODULE.test(module) && [...modules][0]);
  return owner && imported.every((name) => name === "*" || owners.has(name))
    ? line.replace(/^from\s+[\w.]+/, `from ${owner}`)
    : line;
}
