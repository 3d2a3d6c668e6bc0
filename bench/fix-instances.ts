// Runs the fix team on real repositories with a scripted model. See bench/README.md.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { scriptedModel, startThread } from "../src/app/testing.ts";
import { fix } from "../src/bots/fix/index.ts";
import { TOOLS } from "../src/bots/fix/steps.ts";
import { REPRODUCE } from "../src/bots/library/thread.ts";
import { adopt, currentPatch, runTrial } from "../src/bots/library/trial.ts";
import type { ActionContext } from "../src/team/action-context.ts";
import type { TeamInput } from "../src/team/definitions.ts";
import { SCRIPTS, type Script } from "./fix-scripts.ts";
import { fail, readJsonLines } from "./script.ts";

interface Instance {
  instance_id: string;
  base_commit: string;
  problem_statement: string;
  patch: string;
  test_patch: string;
  FAIL_TO_PASS: string[];
  candidates: { run: string; resolved: boolean; patch: string }[];
}

interface Job {
  instance: Instance;
  script: Script;
  repository: string;
  environment: string;
  env: Record<string, string>;
}

const USAGE = `Usage: npx tsx bench/fix-instances.ts DATA.jsonl FOLDER [--only ID] [--part patch|verdicts]
FOLDER holds repos/ID, a clone whose HEAD is the base commit, and envs/ID, a Python environment.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, part: { type: "string" } },
});
const [data, folder] = positionals;
if (!data || !folder || ![undefined, "patch", "verdicts"].includes(values.part)) fail(USAGE);

const instances = readJsonLines<Instance>(data).filter(
  ({ instance_id }) => instance_id === (values.only ?? instance_id),
);
if (instances.length === 0) fail(`${data} has no instance ${values.only ?? "at all"}.`);

for (const instance of instances) {
  const job = jobOf(instance, folder);
  if (values.part !== "verdicts") await fromMentionToPatch(job);
  if (values.part !== "patch") await reportVerdicts(job);
}

function jobOf(instance: Instance, home: string): Job {
  const id = instance.instance_id;
  const repository = resolve(home, "repos", id);
  const head = execFileSync("git", ["-C", repository, "rev-parse", "HEAD"]).toString().trim();
  if (head !== instance.base_commit) fail(`${repository} must be at ${instance.base_commit}.`);
  const environment = realpathSync(resolve(home, "envs", id));
  const env = {
    PATH: `${environment}/bin:/usr/bin:/bin`,
    PYTHONPATH: "src:.",
    // Compiling SymPy anew for every command would take most of the time.
    PYTHONDONTWRITEBYTECODE: "0",
  };
  const script = SCRIPTS[id] ?? fail(`There is no script for ${id}.`);
  return { instance, script, repository, environment, env };
}

function call(name: string, args: object): { toolCalls: { name: string; arguments: object }[] } {
  return { toolCalls: [{ name, arguments: args }] };
}

function applying(patch: string): { command: string } {
  return {
    command: `git apply --recount <<'END_OF_PATCH'\n${patch.replace(/\n$/, "")}\nEND_OF_PATCH`,
  };
}

/** The model is given the report, and never the hidden tests. */
async function mention(job: Job, team: TeamInput): Promise<{ patch?: Uint8Array; last: string }> {
  const { instance, script, repository, environment, env } = job;
  const test = `def test_report():\n${script.check.replace(/^/gm, "    ")}\n`;
  const model = scriptedModel({
    Reproducer: [
      call("write_file", { path: "troupe_repro.py", content: `${script.check}\n` }),
      call("submit", { command: "python3 troupe_repro.py", text: "This is the report's example." }),
    ],
    Coder: [
      call("shell", applying(instance.patch)),
      call("write_file", { path: script.testPath, content: test }),
      "I applied the project's own fix.",
    ],
    Verifier: [call("submit", { verdict: "approved", text: "It is the project's own fix." })],
  });
  const settings = {
    repos: { real: { url: repository, channels: ["local"], env, timeout: "20m" } },
    sandbox: { read: [environment] },
  };
  const thread = await startThread({ team, model, settings });
  try {
    const task = `@Troupe team=${team.name} repo=real ${instance.problem_statement}`;
    const { files, status, reason } = await thread.say("Reporter", task);
    if (status !== "finished") throw new Error(`${reason}\n${thread.transcript().join("\n")}`);
    return { patch: files[0]?.bytes, last: thread.posts().at(-1)?.text ?? "" };
  } finally {
    await thread.close();
  }
}

async function fromMentionToPatch(job: Job): Promise<void> {
  const { instance, repository, env } = job;
  const { patch, last } = await mention(job, fix);
  console.log(`\n## ${instance.instance_id}\n${last}`);
  const cwd = mkdtempSync(join(tmpdir(), "troupe-bench-"));
  try {
    const archive = execFileSync("git", ["-C", repository, "archive", "HEAD"], {
      maxBuffer: 2 ** 30,
    });
    execFileSync("tar", ["-x"], { cwd, input: archive });
    execFileSync("git", ["apply"], { cwd, input: instance.test_patch });
    const files = [...instance.test_patch.matchAll(/^\+\+\+ b\/(.*\.py)$/gm)].map(
      ([, path]) => path,
    );
    const ids = instance.FAIL_TO_PASS.map((id) => (id.includes("::") ? id : `${files[0]}::${id}`));
    const exitCode = (): number | null =>
      spawnSync("python3", ["-m", "pytest", "-q", ...ids], { cwd, env }).status;
    const before = exitCode();
    execFileSync("git", ["apply"], { cwd, input: patch });
    const after = exitCode();
    console.log(`FAIL_TO_PASS: exit code ${before} without the team's patch, ${after} with it`);
    if (before !== 1 || after !== 0) process.exitCode = 1;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Puts each published candidate through the verifier's trial, in place of the coder's patch. */
async function reportVerdicts(job: Job): Promise<void> {
  const { instance_id, candidates } = job.instance;
  async function tryAll(context: ActionContext): Promise<string> {
    const { checkpoint } = await currentPatch(context);
    for (const { run, resolved, patch } of candidates) {
      const applied = await context.tool("shell", applying(patch));
      const { outcome, reason, lines } = await runTrial(context);
      if (outcome === "empty") throw new Error(`${run} did not apply: ${applied.text}`);
      const agreement = resolved === (outcome === "proven") ? "agrees" : "DISAGREES";
      const label = resolved ? "resolved" : "unresolved";
      console.log([instance_id, run, label, outcome, agreement, reason, ...lines].join("\t"));
      await adopt(context, checkpoint);
    }
    return "Done.";
  }
  const actions = [{ name: "TryCandidates", tools: TOOLS, run: tryAll }];
  const roles = [...fix.roles.slice(0, 1), { name: "Verifier", watch: [REPRODUCE], actions }];
  await mention(job, { name: "verdicts", supervisor: "sop", roles });
}
