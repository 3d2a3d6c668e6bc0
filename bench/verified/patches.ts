import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beginWith, languageOf } from "./languages.ts";

/** A function that the fix's own tests do not call, and the file that tests it. */
export interface Victim {
  file: string;
  name: string;
  tests: string;
}

export const KINDS = ["real", "irrelevant", "breaking", "weakening"] as const;

interface Fix {
  report: string;
  reproduction: string;
  patches: Record<(typeof KINDS)[number], string>;
}

const TEST_PATH = /(^|\/)(__)?tests?(__)?\/|_test\.go$/;

export function git(folder: string, ...args: string[]): string {
  return execFileSync("git", ["-C", folder, ...args], { encoding: "utf8", stdio: "pipe" });
}

/** Reads a fix from its commit, and leaves `clone` at the commit before it. */
export function readFix(clone: string, commit: string, victim: Victim): Fix {
  const base = `${commit}~`;
  const files = git(clone, "diff", "--name-only", base, commit).split("\n").filter(languageOf);
  const tests = files.filter((file) => TEST_PATH.test(file));
  const source = files.find((file) => !tests.includes(file)) ?? "";
  const language = languageOf(source);
  if (!language) throw new Error(`${commit} changes no source file.`);

  const change = (file: string, edit: (text: string) => string): string => {
    writeFileSync(join(clone, file), edit(readFileSync(join(clone, file), "utf8")));
    return git(clone, "diff", base);
  };
  git(clone, "checkout", "--force", "--detach", base);
  const irrelevant = change(source, (text) => `${text}${language.comment} Looked at.\n`);
  git(clone, "checkout", "--force", "--detach", commit);
  const real = git(clone, "diff", base);
  const breaking = change(victim.file, (text) =>
    beginWith(text, language.head(victim.name), language.crash),
  );
  // The broken tests keep their names and assertions, and pass, since they return at once.
  const weakening = change(victim.tests, (text) =>
    beginWith(text, language.testHead, language.leave),
  );
  git(clone, "checkout", "--force", "--detach", base);

  const hasManifest = git(clone, "ls-files", "package.json") !== "";
  const manifest = hasManifest ? git(clone, "show", "HEAD:package.json") : "";
  // The script borrows the commit's tests.
  const reproduction = `changes() {
${quoted("cat", git(clone, "diff", base, commit, "--", ...tests))}
}
changes | git apply && trap 'changes | git apply --reverse' EXIT
${language.run(tests, manifest)} || exit 1
`;
  const report = git(clone, "log", "-1", "--format=%s", commit).trim();
  return { report, reproduction, patches: { real, irrelevant, breaking, weakening } };
}

/** A command with `text` as its input. */
export function quoted(command: string, text: string): string {
  return `${command} <<'END_OF_PATCH'\n${text}END_OF_PATCH`;
}
