import { join } from "node:path";
import type { Exercise, ExerciseContext, Score, Work } from "../attempt.ts";
import type { Instance } from "../task-file.ts";
import { atBase, PatchRefused, runHiddenTests, type TestRun, type Tests } from "./hidden-tests.ts";
import { BRANCH, fetchBase, projectOf, sourceFor } from "./source.ts";

/** The answer is a patch. */
export function instanceExercise(
  instance: Instance,
  { settings, sandbox, signal }: ExerciseContext,
): Exercise<string> {
  const { tests } = instance;
  const source = sourceFor(instance, settings.repos);
  const { setup, setupEnv, test, lint, env, timeoutMs } = source;
  const url = join(settings.dataDir, "base.git");
  const base = { url, branch: BRANCH, channels: [], setup, setupEnv, test, lint, env, timeoutMs };
  const repos = { [projectOf(instance.repo)]: base };
  const context = { settings: { ...settings, repos }, sandbox, signal };

  let ready: Promise<void> | undefined;
  const prepare = (): Promise<void> => {
    // A `setup` that fails shows here, before anything is paid for, and not as a failed tool call.
    ready ??= fetchBase(instance, source, url, signal).then(() => atBase(context, async () => {}));
    return ready;
  };
  let control: Promise<string | undefined> | undefined;

  return {
    text: `Resolve this issue by changing the repository's code.\n\n${instance.problem}`,
    repos,
    prepare,
    answerIn: patchIn,
    async score(patch) {
      if (!tests) return { solved: null, detail: "the task file gives no FAIL_TO_PASS tests" };
      if (!test) {
        return { solved: null, detail: `\`repos\` gives no \`test\` command for ${instance.repo}` };
      }
      await prepare();
      control ??= faultOfEnvironment(context, instance, tests);
      const fault = await control;
      return fault ? { solved: null, detail: fault } : scorePatch(context, instance, tests, patch);
    },
  };
}

/** Without the comments that a team may put above it. */
function patchIn({ files }: Work): string {
  const patch = Buffer.from(files[0]?.bytes ?? []).toString();
  return patch.slice(Math.max(0, patch.search(/^diff --git /m)));
}

/** Without a patch the tests must do as the instance says, or a result would only describe the machine. */
async function faultOfEnvironment(
  context: ExerciseContext,
  instance: Instance,
  tests: Tests,
): Promise<string | undefined> {
  let run: TestRun;
  try {
    run = await runHiddenTests(context, instance, tests, "");
  } catch (error) {
    if (error instanceof PatchRefused) return `the test patch does not apply (${error.message})`;
    throw error;
  }
  const broken = missing("PASS_TO_PASS", tests.passToPass, run);
  if (broken) return `even without a patch, ${broken} (${run.ending})`;
  if (/command not found|No module named '?pytest/.test(run.ending)) {
    return `the tests did not start (${run.ending})`;
  }
  const isFixed = !missing("FAIL_TO_PASS", tests.failToPass, run);
  return isFixed
    ? "FAIL_TO_PASS passes without a patch, so the tests do not run this code"
    : undefined;
}

async function scorePatch(
  context: ExerciseContext,
  instance: Instance,
  tests: Tests,
  patch: string,
): Promise<Score> {
  if (!patch.trim()) return { solved: false, detail: "there is no patch" };
  try {
    const run = await runHiddenTests(context, instance, tests, patch);
    const fault =
      missing("FAIL_TO_PASS", tests.failToPass, run) ??
      missing("PASS_TO_PASS", tests.passToPass, run);
    return { solved: !fault, detail: fault ?? "FAIL_TO_PASS and PASS_TO_PASS passed" };
  } catch (error) {
    if (!(error instanceof PatchRefused)) throw error;
    return { solved: false, detail: `the patch does not apply (${error.message})` };
  }
}

function missing(list: string, names: string[], { passed }: TestRun): string | undefined {
  const others = names.filter((name) => !passed.has(name));
  if (others.length === 0) return undefined;
  return `${others.length} of ${names.length} in ${list} did not pass, first ${others[0]}`;
}
