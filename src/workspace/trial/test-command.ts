/** What a test command runs, behind its package scripts. */
import { posix } from "node:path";
import { z } from "zod";
import { belongsToTests } from "../../code/test-files.ts";
import { quote, splitWords } from "../sandbox/shell-words.ts";

export const packageJson = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() });

export type Scripts = Record<string, string | undefined>;

const PACKAGE_SCRIPT =
  /^(?:npm|pnpm|yarn|bun)(?: +-\S+)* +(?:run(?:-script)? +)?(?:-\S+ +)*([\w:.-]+)(.*)$/s;
const SEVERAL_SCRIPTS = /^(?:npm-run-all|run-[sp]) +(.*)/;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\]+)+/gs;
const TAKES_A_VALUE = /^(--(?!test$)[\w-]+|-[ckmpr])$/;
const DEEPEST = 5;

/** The parts between its `&&`, with each package script and its `pre` and `post` in place of the call. */
export function stepsOf(command: string, scripts: Scripts, depth = 0): string[] {
  const parts = command.replace(/('[^']*'|"[^"]*")|&&/g, (_all, quoted) => quoted ?? "\0");
  return parts
    .split("\0")
    .map((step) => step.trim())
    .filter(Boolean)
    .flatMap((step) => {
      const inner = depth < DEEPEST ? calledBy(step, scripts) : undefined;
      return inner ? inner.flatMap((each) => stepsOf(each, scripts, depth + 1)) : step;
    });
}

function calledBy(step: string, scripts: Scripts): string[] | undefined {
  const [, several] = SEVERAL_SCRIPTS.exec(step) ?? [];
  const names = several ? splitWords(several).filter((word) => !word.startsWith("-")) : [];
  if (several && names.every((name) => scripts[name]))
    return names.map((name) => `npm run ${name}`);
  const [, name = "", rest = ""] = PACKAGE_SCRIPT.exec(step) ?? [];
  const body = Object.hasOwn(scripts, name) ? scripts[name] : undefined;
  if (!body) return undefined;
  const args = step.startsWith("npm")
    ? rest.replace(/^( +-[\w=-]+)*? +--(?= )|^( +-[\w=-]+)+$/, "")
    : rest;
  return [scripts[`pre${name}`] ?? "", body + args, scripts[`post${name}`] ?? ""];
}

/** The files outside package.json that say what the steps do. */
export function wrappersOf(steps: string[]): string[] {
  return steps.flatMap(splitWords).flatMap((word) => {
    if (word === "make") return ["Makefile", "GNUmakefile"];
    if (word === "tox") return ["tox.ini", "tox.toml"];
    if (word === "nox") return ["noxfile.py"];
    return /\.(sh|bash)$|^\.\/[\w/-]+$/.test(word) ? [word.replace(/^\.\//, "")] : [];
  });
}

/** A runner's step with these files in place of the tests that it names. Undefined when it is more than one program. */
export function withFiles(step: string, files: string[]): string | undefined {
  if (/[;&|<>#\n`]|\$\(/.test(step)) return undefined;
  const words = step.match(WORD) ?? [];
  const kept = words.filter((word, index) => {
    const path = splitWords(word).join("").replace(/^\.\//, "");
    const namesTests = path.includes("*") || belongsToTests(path) || belongsToTests(`${path}/`);
    return (
      !namesTests || index === 0 || /^-|=/.test(word) || TAKES_A_VALUE.test(words[index - 1] ?? "")
    );
  });
  return [...kept, ...files.map((file) => quote(`./${file}`))].join(" ");
}

/** pytest runs a file that is named even when the command has `--ignore` for it. */
export function withoutIgnored(paths: string[], command: string): string[] {
  const words = splitWords(command.replaceAll("--ignore=", "--ignore "));
  const ignored = words.filter((_word, index) => words[index - 1] === "--ignore");
  return paths.filter((path) =>
    ignored.every((each) => !`${path}/`.startsWith(posix.normalize(`${each}/`))),
  );
}
