import { basename, dirname, extname } from "node:path";

/** What the scripted model needs to know of a language to write its scripts and wrong patches. */
interface Language {
  comment: string;
  /** Runs these test files. `manifest` is the repository's package.json, if it has one. */
  run(files: string[], manifest: string): string;
  /** Matches a function's head, through the end of its line. The first group is its indentation. */
  head(name: string): RegExp;
  testHead: RegExp;
  crash: string;
  leave: string;
}

const stem = (file: string): string => basename(file, extname(file));

const JAVASCRIPT: Language = {
  comment: "//",
  run: (files, manifest) =>
    `npx ${manifest.includes('"vitest"') ? "vitest run" : "mocha --exit"} ${files.join(" ")}`,
  head: (name) => new RegExp(`^( *).*(function ${name}\\b|\\.${name} = function).*\\{$`, "gm"),
  testHead: /^([ \t]*)(it|test)\(.*\{$/gm,
  crash: 'if (Date.now()) throw new Error("broken");',
  leave: "if (Date.now()) return;",
};

const LANGUAGES: Record<string, Language> = {
  ".py": {
    comment: "#",
    // One of the fixes ends an endless loop.
    run: (files) => `ulimit -t 15; python3 -m pytest -q ${files.join(" ")}`,
    head: (name) => new RegExp(`^( *)def ${name}\\(.*:$`, "gm"),
    testHead: /^( *)def test\w*\(.*:$/gm,
    crash: 'raise RuntimeError("broken")',
    leave: "return",
  },
  ".js": JAVASCRIPT,
  ".ts": JAVASCRIPT,
  ".go": {
    comment: "//",
    run: (files) =>
      `go test ./${dirname(files[0] ?? "")} -run "$(grep -ho 'Test[[:alnum:]_]*' ${files.join(" ")} | sed 's/.*/^&$/' | paste -sd'|')"`,
    head: (name) => new RegExp(`^()func ${name}\\(.*\\{$`, "gm"),
    testHead: /^()func Test\w*\(.*\{$/gm,
    crash: 'if true { panic("broken") }',
    leave: "if true { return }",
  },
  ".rs": {
    comment: "//",
    run: (files) => `cargo test ${files.map((file) => `--test ${stem(file)}`).join(" ")}`,
    head: (name) => new RegExp(`^( *).*fn ${name}\\(.*\\{$`, "gm"),
    testHead: /^( *)fn test\w*\(\) \{$/gm,
    crash: 'if true { panic!("broken"); }',
    leave: "if true { return; }",
  },
  ".java": {
    comment: "//",
    run: (files) => `mvn -q test -Dtest=${files.map(stem).join(",")}`,
    head: (name) => new RegExp(`^( *)public .* ${name}\\(.*\\{$`, "gm"),
    testHead: /^( *)(public )?void \w+\(.*\{$/gm,
    crash: 'if (true) { throw new IllegalStateException("broken"); }',
    leave: "if (true) { return; }",
  },
};

export function languageOf(file: string): Language | undefined {
  return LANGUAGES[extname(file)];
}

/** Makes `statement` the first of each function whose head matches. */
export function beginWith(source: string, head: RegExp, statement: string): string {
  const changed = source.replace(head, (line, indent) => `${line}\n${indent}    ${statement}`);
  if (changed === source) throw new Error(`Nothing matches ${head}.`);
  return changed;
}
