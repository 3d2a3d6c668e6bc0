import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fenced } from "../../team/text/code-blocks.ts";
import { oneLine } from "../../team/text/text.ts";
import { remove } from "../../workspace/files/disk.ts";
import { type Exercise, type ExerciseContext, Outage, type Score } from "../attempt.ts";
import type { FunctionTask } from "../task-file.ts";
import { findSolution, type Solution } from "./find-solution.ts";

/** The official harness allows 3 seconds, which a busy machine would turn into failures. */
const LONGEST_CHECK_MS = 60_000;

/**
 * Runs the prompt, the solution and the tests in one namespace, as the official harness does. Only
 * the mark that follows `check` is a pass, since a solution can exit with any code that it likes.
 */
const HARNESS = `
import json, os, sys, types

def main():
    with open("job.json", encoding="utf-8") as file:
        job = json.load(file)
    os.remove("job.json")
    report = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    def say(text):
        report.write("\\n" + job["mark"] + " " + text + "\\n")
        report.flush()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    os.chdir("files")
    sys.path += [os.path.abspath(job["folder"]), os.getcwd()]
    module = sys.modules["__solution__"] = types.ModuleType("__solution__")
    names = module.__dict__
    say("started")
    try:
        if job["isBody"]:
            exec(job["prompt"] + "\\n" + job["code"], names)
        else:
            exec(opening(job["prompt"]), names)
            exec(compile(job["code"], "solution", "exec"), names)
        exec(compile(job["test"], "test", "exec"), names)
        exec("check(" + job["entryPoint"] + ")", names)
        say("passed")
    except BaseException as error:
        say("failed " + " ".join((type(error).__name__ + " " + str(error)[:500]).split()))
    os._exit(0)

def opening(prompt):
    # A prompt may end on a signature, or be words alone.
    for text in (prompt, prompt + "\\n    pass\\n"):
        try:
            return compile(text, "prompt", "exec")
        except SyntaxError:
            pass
    return ""

main()
`;

export function functionExercise(
  task: FunctionTask,
  context: ExerciseContext,
): Exercise<Solution | null> {
  return {
    text:
      `Write the Python function \`${task.entryPoint}\`, so that it does what is described here. ` +
      `Keep its name and its parameters.\n\n${fenced(task.prompt.trim(), "python")}`,
    repos: {},
    answerIn: (work) => findSolution(task, work),
    async score(solution) {
      if (solution) return check(task, solution, context);
      return { solved: false, detail: `no file or reply defines ${task.entryPoint}` };
    },
  };
}

async function check(
  { prompt, test, entryPoint }: FunctionTask,
  { from, code, isBody = false, modules }: Solution,
  { settings, sandbox, signal }: ExerciseContext,
): Promise<Score> {
  await mkdir(settings.dataDir, { recursive: true });
  const workspace = await mkdtemp(join(settings.dataDir, "score-"));
  try {
    const mark = randomUUID();
    const job = { mark, prompt, test, entryPoint, code, isBody, folder: dirname(from) };
    await mkdir(join(workspace, "files"));
    for (const [path, text] of Object.entries(modules)) {
      await mkdir(dirname(join(workspace, "files", path)), { recursive: true });
      await writeFile(join(workspace, "files", path), text);
    }
    await writeFile(join(workspace, "job.json"), JSON.stringify(job));
    await writeFile(join(workspace, "harness.py"), HARNESS);
    const { output, limit } = await sandbox.run({
      script: "python3 -I harness.py",
      workspace,
      timeoutMs: Math.min(settings.sandbox.timeoutMs, LONGEST_CHECK_MS),
      signal,
    });
    const said = [...output.matchAll(new RegExp(`^${mark} (.*)$`, "gm"))].at(-1)?.[1];
    if (said === undefined) {
      throw new Outage(`python3 did not start in the sandbox: ${oneLine(output, 300) || limit}`);
    }
    if (said === "passed") return { solved: true, detail: "the hidden tests passed" };
    if (said !== "started")
      return { solved: false, detail: oneLine(said.replace("failed ", ""), 200) };
    const detail = limit
      ? `it ran into the ${limit} limit`
      : "it exited before the tests had ended";
    return { solved: false, detail };
  } finally {
    await remove(workspace);
  }
}
