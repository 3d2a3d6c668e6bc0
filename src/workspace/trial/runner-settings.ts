/** Finds a patch's changes to what decides which tests run, and what counts as a pass. */
import { basename } from "node:path";
import { parseJson } from "../../team/text/json.ts";
import { packageJson, stepsOf, wrappersOf } from "./test-command.ts";
import type { FileChange } from "./trees.ts";

const WHOLLY_SETTINGS =
  /^(\.?pytest\.(ini|toml)|(jest|vitest|ava)\.(config|workspace|setup)\..*|\.mocharc.*|mocha\.opts|\.taprc|(maven|jvm)\.config|junit-platform\.properties)$/;
const PACKAGE_KEYS = ["jest", "mocha", "tap", "ava"];
const PYTEST_SECTION = /^\[(tool[.:])?pytest\b[\s\S]*?(?=^\[|$(?![\s\S]))/gm;

/** The parts of other files that are a runner's settings. */
const PARTS: [name: RegExp, part: RegExp][] = [
  [/^(pyproject\.toml|setup\.cfg|tox\.ini)$/, PYTEST_SECTION],
  [
    /^conftest\.py$/,
    /^(def pytest_|collect_ignore|pytest_plugins|.*autouse).*(\n([ \t].*|def .*)?)*/gm,
  ],
  [
    /^pom\.xml$/,
    /maven-surefire-plugin[\s\S]*?<\/plugin>|<(skipTests|maven\.test\.|surefire\.).*/g,
  ],
  [/^Cargo\.toml$/, /^(test|doctest|harness|autotests) *=.*/gm],
  [/^vite\.config\./, /^\s*test:[\s\S]*/gm],
];

/** These turn a failure into a pass, so no comparison of results can show them. */
const HIDES_FAILURES =
  /\|\| *(true|:|exit|echo)|; *(true|exit 0)|testFailureIgnore|\bpytest_(runtest_(makereport|call|protocol)|pyfunc_call|sessionfinish)/g;

export interface SettingsChange {
  path: string;
  hidesFailures: boolean;
}

/** `command` and `steps` are how the tests were run before the patch. */
export function changedRunnerSettings(
  changes: FileChange[],
  { command, steps }: { command: string; steps: string[] },
): SettingsChange[] {
  const wrappers = wrappersOf(steps);
  const settingsIn = (path: string, text = ""): unknown => {
    const name = basename(path);
    if (WHOLLY_SETTINGS.test(name) || wrappers.includes(path)) return text;
    if (name === "package.json") {
      const manifest = parseJson(packageJson, text) ?? {};
      return [stepsOf(command, manifest.scripts ?? {}), PACKAGE_KEYS.map((key) => manifest[key])];
    }
    const [, part] = PARTS.find(([pattern]) => pattern.test(name)) ?? [];
    return part ? (text.match(part) ?? []).map((each) => each.trim()) : [];
  };
  return changes.flatMap(({ path, before, after }) => {
    const [old = "", now = ""] = [before, after].map((text) =>
      JSON.stringify(settingsIn(path, text)),
    );
    const count = (text: string): number => text.match(HIDES_FAILURES)?.length ?? 0;
    return old === now ? [] : { path, hidesFailures: count(now) > count(old) };
  });
}
