import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, HANG, refusal, route } from "../e2e/script.ts";
import type { SeenRequest } from "../servers/model/index.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import {
  addCode,
  addTasks,
  isSingle,
  numberIn,
  python,
  setUp,
  solves,
  teamFile,
} from "./harness.ts";

const attemptOf = (request: SeenRequest) =>
  `${numberIn(request)} ${isSingle(request) ? "single" : "team"}`;

/** Each call may cost a little over $0.10, and costs $0.05. */
const priced = (url: string) => `models:
  default:
    model: priced
    baseUrl: ${url}
    apiKey: \${OPENAI_API_KEY}
    maxOutputTokens: 1000
    price: { input: 0.01, output: 100 }
`;
const paid = (request: SeenRequest) => ({
  text: solves(request),
  usage: { input: 1, output: 500 },
});

describeSandboxed("troupe eval", () => {
  test.each(["dev", "any"])("sets %s beside a single agent that has its tools", async (team) => {
    const scene = await setUp({ "tasks.jsonl": addTasks(2) }, (request) => {
      const n = numberIn(request);
      if (request.toolNames.includes("route")) return route("FINISH");
      if (request.last.includes("Choose who handles")) return calls("submit", { team: "dev" });
      if (isSingle(request)) return python(addCode(n, 1));
      if (request.system.startsWith("You are Charlie")) return "Verdict: approved";
      if (request.last.startsWith("Wrote")) return "It is written.";
      const check = `from add import add_${n}\n\ndef test_it():\n    assert add_${n}(0) == ${n}`;
      return request.system.startsWith("You are Alice")
        ? calls("write_file", { path: "add.py", content: addCode(n) })
        : calls("write_file", { path: "test_add.py", content: check });
    });
    const { code, stdout, stderr } = await scene.run("--team", team);

    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/Solved +\| 2 of 2 \(100\.0%\) +\| 1 of 2 \(50\.0%\)/);
    expect(stdout).toMatch(/95% interval +\| 34\.2% to 100\.0% \| 9\.5% to 90\.5%/);
    expect(stdout).toContain("The team solved 1 more task, which chance could explain");
    expect(stderr).toMatch(/^\[\d\/4\] Add\/2 single: not solved: AssertionError/m);
    expect(stderr).not.toContain("\x1b");
    expect(scene.report()).toMatchObject({ scored: 2, p: 1, single: { modelCalls: 2 } });
    expect(scene.read("report.md")).toMatch(/Add\/2 +\| solved +\| not solved/);
    expect(scene.read("attempts/002-Add_2/team.md")).toContain("Tests passed");
    const tools = scene.model.requests.find(isSingle)?.toolNames;
    expect(tools).toEqual(expect.arrayContaining(["write_file", "shell", "run_tests"]));
    expect(scene.model.violations).toEqual([]);
    expect(readdirSync(scene.cwd).sort()).toEqual(["out", "tasks.jsonl", "team.yaml"]);
  });

  test("hides the answers, the results and the web, even inside a readable folder", async () => {
    const team = teamFile(["shell", "fetch"]);
    const files = { "tasks.jsonl": addTasks(1), "team.yaml": team, "open.txt": "in plain sight" };
    const scene = await setUp({ ...files, "troupe.yaml": "sandbox: { read: [.] }" });
    const command = `ls; echo >left-behind; cd ${scene.cwd}; cat open.txt tasks.jsonl out/eval.json out/attempts/*/*`;
    scene.respond = (request) =>
      request.text.includes("in plain sight") ? solves(request) : calls("shell", { command });
    expect((await scene.run()).code).toBe(0);

    const [, team2, , single2] = scene.model.requests;
    expect([team2?.last, single2?.last]).toEqual(
      Array(2).fill(expect.stringContaining("in plain sight")),
    );
    expect(single2?.last).not.toMatch(/^left-behind|budgetUsd|return x/m);
    for (const { body, toolNames } of scene.model.requests) {
      expect(JSON.stringify(body)).not.toContain("HIDDEN");
      expect(toolNames.toSorted()).toEqual(["debug_run", "shell"]);
    }
  });

  test.each(["SIGKILL", "SIGINT"] as const)(
    "after %s, pays only for what had not ended",
    async (signal) => {
      const scene = await setUp({ "tasks.jsonl": addTasks(3) }, (request) =>
        attemptOf(request) === "2 team" ? HANG : solves(request),
      );
      const first = scene.start("--parallel", "1");
      await expect.poll(() => scene.model.requests.length).toBe(4);
      expect((await scene.run()).stderr).toContain("another troupe eval is at work");
      const { code } = await first.signal(signal);
      if (signal === "SIGINT") {
        expect(code).toBe(3);
        expect(first.stdout).toContain("Left out: 1 task that only one side attempted.");
      }

      scene.respond = solves;
      expect((await scene.run("--parallel", "1")).code).toBe(0);
      expect(scene.model.requests.slice(4).map(attemptOf)).toEqual([
        "2 team",
        "3 team",
        "3 single",
      ]);
      expect(scene.report()).toMatchObject({ team: { solved: 3 }, single: { solved: 3 } });
      expect(existsSync(join(scene.cwd, "out", ".work"))).toBe(false);
    },
  );

  test("resumes with more tasks, but not with another team, model or task set", async () => {
    const files = { "tasks.jsonl": addTasks(2), "team.yaml": teamFile(), "troupe.yaml": "{}" };
    const scene = await setUp(files);
    expect((await scene.run("--limit", "1")).code).toBe(0);
    const changes = {
      "team (small has changed since)": { "team.yaml": teamFile(["files"]) },
      "task set (tasks.jsonl has changed since)": { "tasks.jsonl": addTasks(3) },
      "cap for each run ($3.00, not $1.00)": { "troupe.yaml": "budget: { run: 1 }" },
    };
    for (const [said, change] of Object.entries(changes)) {
      scene.write({ ...files, ...change });
      expect(await scene.run()).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`another ${said}`),
      });
    }
    scene.write({ ...files, "troupe.yaml": priced(scene.model.url) });
    expect((await scene.run()).stderr).toContain("with another model");

    scene.write({ ...files, "tasks.jsonl": `\ufeff${addTasks(2).replaceAll("\n", "\r\n")}` });
    expect((await scene.run("--only", "Add/2")).code).toBe(0);
    expect(scene.model.requests).toHaveLength(4);
    expect(scene.report().scored).toBe(2);
  });

  test("keeps to the total budget in parallel, through a crash and across resumes", async () => {
    const scene = await setUp({ "tasks.jsonl": addTasks(4) }, () => HANG);
    scene.write({ "troupe.yaml": priced(scene.model.url) });
    const first = scene.start("--budget", "0.25");
    await expect.poll(() => scene.model.requests.length).toBe(2);
    await first.signal("SIGKILL");

    // The two lost calls may have cost their worst, which leaves too little for a third.
    scene.respond = paid;
    expect(await scene.run()).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("Raise --budget"),
    });
    expect(scene.model.requests).toHaveLength(2);

    expect((await scene.run("--budget", "0.42", "--parallel", "2")).code).toBe(3);
    expect(scene.model.requests).toHaveLength(5);
    expect(scene.report().spent.usd).toBeCloseTo(0.35, 3);
    expect(scene.report()).toMatchObject({
      scored: 1,
      team: { solved: 1, spend: { usd: expect.closeTo(0.05, 4) } },
    });

    expect((await scene.run("--budget", "1")).code).toBe(0);
    expect(scene.model.requests).toHaveLength(10);
    expect(scene.report().scored).toBe(4);
  });

  test("an outage is not a failure to solve, and a resume tries again", async () => {
    const down = { status: 503, body: "down", headers: { "retry-after": "0" } };
    const scene = await setUp({ "tasks.jsonl": addTasks(2) }, (request) =>
      attemptOf(request) === "1 single" ? down : solves(request),
    );
    const { code, stderr } = await scene.run();
    expect([code, scene.report().scored]).toEqual([1, 1]);
    expect(stderr).toContain("Add/1 single: left for a resume");

    scene.respond = () => refusal(401, "invalid_api_key", "Incorrect API key provided.");
    expect((await scene.run()).code).toBe(2);

    scene.respond = solves;
    expect((await scene.run()).code).toBe(0);
    expect(scene.report()).toMatchObject({ scored: 2, single: { solved: 2, modelCalls: 2 } });
  });

  test("stops when the model stays down, but tasks that always fail hold up no resume", async () => {
    const down = { status: 500, body: "down", headers: { "retry-after": "0" } };
    const scene = await setUp({ "tasks.jsonl": addTasks(4) }, (request) =>
      numberIn(request) < 4 ? down : solves(request),
    );
    expect((await scene.run("--parallel", "1")).stdout).toContain("Stopped early.");
    expect(scene.model.requests.map(numberIn)).not.toContain(4);
    expect((await scene.run("--parallel", "1")).code).toBe(1);
    expect(scene.report().scored).toBe(1);
  });

  test("a question is told that there is no more to know, and the work goes on", async () => {
    const files = { "tasks.jsonl": addTasks(1), "team.yaml": teamFile(["ask"]) };
    const scene = await setUp(files, (request) =>
      request.text.includes("use your own judgement")
        ? solves(request)
        : calls("ask_person", { question: "Integers only?" }),
    );
    expect((await scene.run()).code).toBe(0);
    const totals = { solved: 1, stoppedShort: 0, modelCalls: 2 };
    expect(scene.report()).toMatchObject({ team: totals, single: totals });
  });

  test("a run that keeps asking is scored as it stands", async () => {
    const files = { "tasks.jsonl": addTasks(1), "team.yaml": teamFile(["files", "ask"]) };
    const scene = await setUp(files, (request) =>
      isSingle(request) || request.text.includes("sum.py")
        ? calls("ask_person", { question: `Is that all? (${scene.model.requests.length})` })
        : calls("write_file", { path: "sum.py", content: addCode(1) }),
    );
    const { code, stdout, stderr } = await scene.run();
    expect(code).toBe(0);
    expect(stderr).toContain("Add/1 team: solved (the run waited for a person)");
    expect(stderr).toContain("single: not solved: no file or reply defines add_1 (the run waited");
    expect(stdout).toContain("Taken as it stood: 2 runs");
  });

  test("refuses what cannot work before any model is called", async () => {
    const scene = await setUp({ "tasks.jsonl": addTasks(1), "mine/notes.txt": "" });
    const refused = (said: string) => ({ code: 2, stderr: expect.stringContaining(said) });
    expect(await scene.run("--out", "mine")).toMatchObject(refused("it holds other files"));
    expect(await scene.run("--team", "fix")).toMatchObject(refused("needs a repository"));
    for (const kind of ["host", "off"]) {
      scene.write({ "troupe.yaml": `sandbox: { kind: "${kind}" }` });
      expect(await scene.run()).toMatchObject(refused("An evaluation needs a sandbox"));
    }
    expect(scene.model.requests).toEqual([]);
  });
});
