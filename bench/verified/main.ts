// Set-up and "Verified" on public repositories, with no settings. See bench/README.md.

import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Reply, type SeenRequest, startModelServer } from "../../tests/servers/model/index.ts";
import { fail } from "../script.ts";
import { git, KINDS, quoted, readFix, type Victim } from "./patches.ts";
import REPOSITORIES from "./repositories.json" with { type: "json" };

const USAGE = `Usage: npx tsx bench/verified/main.ts FOLDER [--part setup|${KINDS.join("|")}] [--only NAME]
FOLDER holds a clone of each repository in repositories.json, under its name without the owner.`;
const COMMAND = resolve(import.meta.dirname, "../../dist/cli/main.js");
const TESTER = `name: tester
supervisor: sop
roles:
  - name: Tester
    goal: Run the tests.
    watch: [UserRequirement]
    actions: [{ name: Test, prompt: Run the tests., tools: [test] }]
`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { part: { type: "string", multiple: true }, only: { type: "string", multiple: true } },
});
const folder = positionals[0] ?? fail(USAGE);
const parts = values.part ?? ["setup", ...KINDS];
const home = mkdtempSync(join(tmpdir(), "troupe-verified-"));
const tally = new Map<string, boolean[]>();
console.log(`Each run's thread and patch are kept in ${home}.`);

for (const { name, head, fixes } of REPOSITORIES) {
  if (values.only && !values.only.includes(basename(name))) continue;
  const clone = join(home, basename(name));
  git(home, "clone", "--recurse-submodules", resolve(folder, basename(name)), clone);
  if (parts.includes("setup")) await runTests(clone, head);
  for (const commit of fixes?.commits ?? [])
    await tryPatches(clone, commit, fixes?.victim as Victim);
}
for (const [part, results] of tally) {
  const what = part === "setup" ? "suites ran" : `${part} patches were verified`;
  console.log(`${results.filter(Boolean).length} of ${results.length} ${what}`);
}

function call(name: string, args: object): Reply {
  return { toolCalls: [{ name, arguments: args }] };
}

function report(part: string, label: string, since: number, isYes: boolean, line: string): void {
  tally.set(part, [...(tally.get(part) ?? []), isYes]);
  console.log([label, part, `${Math.round((Date.now() - since) / 1000)} s`, line].join("\t"));
}

/** Runs `troupe run`, and gives the folder of its files. A role repeats its last reply. */
async function troupe(
  label: string,
  args: string[],
  script: Record<string, (Reply | ((request: SeenRequest) => Reply))[]>,
): Promise<string> {
  const model = await startModelServer((request) => {
    const replies = script[/^You are (\w+)/.exec(request.system)?.[1] ?? ""] ?? [];
    const reply = (replies.length > 1 ? replies.shift() : replies[0]) ?? "I cannot tell.";
    return typeof reply === "function" ? reply(request) : reply;
  });
  const out = join(home, "runs", label);
  mkdirSync(out, { recursive: true });
  const options = { cwd: home, env: { ...process.env, ...model.env }, maxBuffer: 2 ** 28 };
  const thread = await new Promise<string>((done) => {
    const argv = [COMMAND, "run", "--out", out, ...args];
    execFile("node", argv, options, (_, stdout, stderr) => done(stdout + stderr)).stdin?.end();
  });
  writeFileSync(`${out}.txt`, thread);
  await model.close();
  return out;
}

async function runTests(clone: string, head: string): Promise<void> {
  git(clone, "checkout", "--force", "--detach", head);
  writeFileSync(join(home, "tester.yaml"), TESTER);
  const since = Date.now();
  let result = "";
  const repeat = ({ last }: SeenRequest): string => (result ||= last);
  const args = ["--team", "tester.yaml", "--repo", clone, "Run the tests."];
  await troupe(basename(clone), args, { Tester: [call("run_tests", {}), repeat] });
  const counts = result.split("\n").find((line) => /\b[1-9]\d* passed/.test(line));
  report("setup", basename(clone), since, counts !== undefined, counts ?? result.slice(0, 200));
}

async function tryPatches(clone: string, commit: string, victim: Victim): Promise<void> {
  const fix = readFix(clone, commit, victim);
  const label = `${basename(clone)}-${commit.slice(0, 7)}`;
  for (const kind of KINDS.filter((each) => parts.includes(each))) {
    const since = Date.now();
    const args = ["--team", "fix", "--repo", clone, `candidates=1 ${fix.report}`];
    const out = await troupe(`${label}-${kind}`, args, {
      Reproducer: [
        call("write_file", { path: "troupe_repro.sh", content: fix.reproduction }),
        call("submit", { command: "sh troupe_repro.sh" }),
      ],
      Coder: [
        call("shell", { command: quoted("git apply", fix.patches[kind]) }),
        "That is my fix.",
      ],
      Verifier: [call("submit", { verdict: "approved", text: "Good." })],
    });
    const patch = join(out, "changes.patch");
    const header = existsSync(patch) ? readFileSync(patch, "utf8").split("\n")[0] : undefined;
    report(kind, label, since, /^\W*Verified/.test(header ?? ""), header ?? "There is no patch.");
  }
}
