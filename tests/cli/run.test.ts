import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Conversation } from "../e2e/conversation.ts";
import {
  calls,
  DEV_SCRIPT,
  HANG,
  held,
  refusal,
  type Script,
  type ScriptedModel,
  startScriptedModel,
} from "../e2e/script.ts";
import { teamFiles } from "../e2e/teams.ts";
import { startSlack } from "../servers/slack/index.ts";
import {
  IN_A_TERMINAL,
  Launched,
  MAIN,
  makeFolder,
  removeFolder,
  runCli,
  startCli,
  startServe,
} from "../support/serve.ts";

const trio = (bobWatches: string) => `name: trio
supervisor: sop
roles:
  - { name: Alice, watch: [UserRequirement], actions: [WriteCode] }
  - { name: Bob, watch: [${bobWatches}], actions: [WriteTest] }
  - { name: Charlie, watch: [WriteTest], actions: [WriteReview] }
`;
const FILES = {
  ...teamFiles(),
  "chain.yaml": trio("WriteCode"),
  "loop.yaml": trio("WriteCode, WriteReview"),
  "other.yaml": "teams: [./chain.yaml]\ndefaultTeam: trio\nbudget: { run: 7 }",
};
const hasPty = spawnSync("python3", ["-c", "import pty"]).status === 0;

let model: ScriptedModel;
beforeAll(async () => {
  model = await startScriptedModel();
});
afterEach(() => expect(model.violations).toEqual([]));
afterAll(() => model.close());

function prepare(script?: Script, files: Record<string, string> = {}) {
  const cwd = makeFolder({ ...FILES, ...files });
  onTestFinished(() => removeFolder(cwd));
  const part = model.cast(script);
  const setting = { cwd, servers: [model] };
  const command = ["run", `write the note for ${part.marker}`];
  const run = (...args: string[]) => runCli([...command, ...args], setting);
  const kept = (cli: Launched) => {
    onTestFinished(async () => void (await cli.signal("SIGKILL")));
    return cli;
  };
  return {
    ...part,
    cwd,
    run,
    start: (...args: string[]) => kept(startCli([...command, ...args], setting)),
    startInTerminal(...args: string[]) {
      const troupe = [process.execPath, MAIN, ...command, ...args];
      return kept(new Launched(["python3", "-c", IN_A_TERMINAL, ...troupe], setting));
    },
    /** Fails on any line of standard output that is not JSON. */
    async json(...args: string[]) {
      const ended = await run("--json", ...args);
      const lines = ended.stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      const speakers = lines.filter(({ type }) => type === "message").map(({ from }) => from);
      return { ...ended, lines, speakers, end: lines.at(-1) };
    },
  };
}

describe("for people", () => {
  test("a reply shows while it is being written, and Ctrl-C pauses", async () => {
    const cli = prepare({
      Alice: [{ text: "First line\nSecond line\nThi", fault: "stall" }],
    }).start();
    await cli.printed("● Alice\nFirst line");
    const { code, stdout } = await cli.signal("SIGINT");
    expect(stdout).toContain("Paused");
    expect(code).toBe(3);
  });

  test("each reply of the dev team prints once, and --out gets the files", async () => {
    const { run, cwd } = prepare(DEV_SCRIPT);
    const { code, stdout } = await run("--team", "dev", "--out", "made/here");
    expect(stdout.match(/● \w+/g)).toEqual(["● Alice", "● Bob", "● Charlie"]);
    expect(stdout).toMatch(/ {2}Alice → write_file product.py\n.*I wrote `product`/s);
    expect(stdout).toMatch(/Finished.*Cost.*Wrote made\/here\/project.zip/s);
    expect(readdirSync(join(cwd, "made/here"))).toEqual(["project.zip"]);
    expect(code).toBe(0);
  });

  test("a file that a role attaches is written, even with no --out", async () => {
    const team =
      "name: t\nroles: [{ name: Alice, watch: [UserRequirement], actions: [{ name: Say, tools: [repo] }] }]";
    const script = { Alice: [calls("attach_file", { path: "rows.csv", text: "a,b" }), "Here."] };
    const { json, cwd } = prepare(script, { "t.yaml": team });
    const { end } = await json("--team", "./t.yaml");
    const path = end.files.find((each) => each.endsWith("/rows.csv"));
    expect(readFileSync(resolve(cwd, path), "utf8")).toBe("a,b");
  });

  test("a model cannot steer the terminal, and --out overwrites nothing", async () => {
    const script = { Alice: ["Plain \u001b[2J\u001b]0;title\u0007text\rhere"] };
    const { run, cwd } = prepare(script, { "out/result.md": "Mine" });
    const { stdout } = await run("--out", "out");
    expect(stdout).toContain("Plain text");
    expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    expect(readFileSync(join(cwd, "out/result.md"), "utf8")).toBe("Mine");
    expect(readFileSync(join(cwd, "out/result-2.md"), "utf8")).toContain("Bob, take 1");
  });

  test("what is typed reaches the team, and `finish` ends a hanging call", async () => {
    const draft = held();
    const { start, requests } = prepare({ Alice: [draft], Bob: [HANG] });
    const cli = start();
    await expect.poll(() => requests("Alice")).toHaveLength(1);
    cli.type("Keep it short");
    cli.type("status");
    await cli.printed("Alice is working");
    draft.release("A draft");
    await expect.poll(() => requests("Bob")[0]?.text).toContain("Keep it short");
    cli.type("finish");
    expect(await cli.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("Finished") });
  });

  test.runIf(hasPty)("a review is answered in a terminal", async () => {
    const { startInTerminal, requests } = prepare();
    const cli = startInTerminal("--team", "seat");
    await cli.printed("Type ");
    cli.type("Add the date");
    await expect.poll(() => cli.stdout.match(/Is it ready\?/g)).toHaveLength(2);
    cli.type("approve");
    const { code, stdout } = await cli.ended;
    expect(requests("Alice")[1].text).toContain("Add the date");
    expect(stdout).toMatch(/Bob, take 1.*Finished/s);
    expect(code).toBe(0);
  });

  test.runIf(hasPty)("Ctrl-D leaves a run that waits", async () => {
    const cli = prepare().startInTerminal("--team", "seat");
    await cli.printed("Ctrl-D leaves");
    cli.child.stdin.write("\u0004");
    expect((await cli.ended).code).toBe(3);
  });
});

describe("--json", () => {
  test("the first reference trace: Alice, Bob, Charlie, end", async () => {
    const { code, lines, end, stderr } = await prepare().json(
      "--team",
      "chain.yaml",
      "--rounds",
      "5",
    );
    expect(lines).toMatchObject([
      { type: "route", next: "Alice", reason: "Alice watches UserRequirement" },
      { type: "message", from: "Alice", causeBy: "WriteCode", text: "Alice, take 1" },
      { type: "route", next: "Bob", reason: "Bob watches WriteCode" },
      { type: "message", from: "Bob", causeBy: "WriteTest" },
      { type: "route", next: "Charlie" },
      { type: "message", from: "Charlie", causeBy: "WriteReview" },
      { type: "route", next: "FINISH" },
      { type: "end", status: "finished", modelCalls: 3 },
    ]);
    expect(end.usd).toBeGreaterThan(0);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  });

  test.each(["--rounds", "--n-round"])("the second reference trace, with %s 5", async (flag) => {
    const { code, speakers, end } = await prepare().json("--team", "loop.yaml", flag, "5");
    expect(speakers).toEqual(["Alice", "Bob", "Charlie", "Bob", "Charlie"]);
    expect(end).toMatchObject({ status: "paused", reason: expect.stringContaining("5 rounds") });
    expect(code).toBe(3);
  });

  test("outside sop a round is one turn", async () => {
    const { code, speakers } = await prepare().json("--team", "led", "--rounds", "1");
    expect({ code, speakers }).toEqual({ code: 3, speakers: ["Alice"] });
  });

  test.each(["--budget", "--investment"])(
    "%s below one call's cost makes no call",
    async (flag) => {
      const { code, end } = await prepare().json(flag, "0.0001");
      expect(end).toMatchObject({ type: "end", status: "paused", usd: 0, modelCalls: 0 });
      expect(code).toBe(3);
    },
  );

  test("a review with no terminal waits, and exits 3", async () => {
    const { code, end } = await prepare().json("--team", "seat");
    expect(end).toMatchObject({
      status: "waiting",
      reason: expect.stringContaining("Is it ready?"),
    });
    expect(code).toBe(3);
  });

  test("with no model to be had it exits 2 and says what to set", async () => {
    const { code, stderr } = await runCli(["run", "--json", "multiply a list"]);
    expect(stderr).toMatch(/No model is set up.*OPENAI_API_KEY/);
    expect(code).toBe(2);
  });

  test.each([
    [1, refusal(429, "insufficient_quota", "Quota exceeded."), "out of credit"],
    [2, refusal(401, "invalid_api_key", "Wrong key."), "OPENAI_API_KEY"],
  ])("a model's refusal exits %i and says what to do", async (exit, reply, advice) => {
    const { code, end, stderr } = await prepare({ Alice: [reply] }).json();
    expect(end).toMatchObject({ status: "failed", reason: expect.stringContaining(advice) });
    expect(stderr).toContain(advice);
    expect(code).toBe(exit);
  });

  test("what a team's own code logs goes to standard error", async () => {
    const { json } = prepare({ Alice: [calls("mark", { job: "this" })] });
    const { lines, stderr } = await json("--team", "teams/coded.mjs");
    expect(lines).toContainEqual({
      type: "tool",
      from: "Alice",
      name: "mark",
      args: { job: "this" },
    });
    expect(stderr).toBe("mark this\n");
  });

  test("--config chooses the settings", async () => {
    const { speakers } = await prepare().json("--config", "other.yaml");
    expect(speakers).toEqual(["Alice", "Bob", "Charlie"]);
  });

  test("--repo delivers a patch that applies over uncommitted work, and leaves the repository alone", async () => {
    const script = { Alice: [calls("write_file", { path: "a.txt", content: "New\n" })] };
    const { json, cwd } = prepare(script, { "shop/a.txt": "Old\n" });
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
        cwd: join(cwd, "shop"),
        encoding: "utf8",
      });
    git("init", "-q");
    git("add", ".");
    git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`);
    git("commit", "-qm", "Start");
    for (const name of ["a.txt", "b.txt", ".env"]) writeFileSync(join(cwd, "shop", name), "Mine\n");
    const before = git("status", "--porcelain");
    const { code, end, stderr } = await json("--team", "handy", "--repo", "shop", "--out", "out");
    expect(stderr).toContain("Untracked files that go in: b.txt\nLeft out: .env\n");
    expect(stderr).toContain("without their uncommitted work: vendor\n");
    expect(readFileSync(join(cwd, ".troupe/.gitignore"), "utf8")).toBe("*\n");
    expect({ code, changes: git("status", "--porcelain") }).toEqual({ code: 0, changes: before });
    git("apply", join(cwd, end.files[0]));
    expect(readFileSync(join(cwd, "shop/a.txt"), "utf8")).toBe("New\n");
  });
});

test.each([
  ["--team piar", /"piar".*pair/],
  ["--budget 0", /--budget.*above zero/],
  ["--investment 1,5", /1,5.*point for cents/],
  ["--rounds 1.5", /whole number/],
  ["--repo nowhere", /"nowhere" is not a folder/],
  ["--out troupe.yaml", /--out troupe.yaml cannot be used as a folder/],
  ["--config gone.yaml", /gone.yaml/],
  ["--rouds 2", /--rounds/],
])("%s exits 2 before any model call, with nothing on standard output", async (args, remedy) => {
  const { run, requests } = prepare();
  const { code, stdout, stderr } = await run("--json", ...args.split(" "));
  expect(stderr).toMatch(remedy);
  expect(stderr).not.toMatch(/\bat .*:\d+:\d+/);
  expect({ code, stdout, requests: requests() }).toEqual({ code: 2, stdout: "", requests: [] });
});

test("an empty task exits 2 with an example", async () => {
  const ended = await runCli(["run", " "], { servers: [model] });
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("troupe run") });
});

test("works beside `serve`, on the same data, and neither takes the other's run", async () => {
  const { json, cwd, requests } = prepare();
  const slack = await startSlack();
  onTestFinished(() => slack.close());
  const serve = await startServe({ cwd, servers: [slack, model] });
  onTestFinished(() => serve.close());
  const draft = held();
  const t = new Conversation(slack, model.cast({ Alice: [draft] }));
  await t.start();
  await t.request("Alice");

  expect(await json()).toMatchObject({ code: 0, speakers: ["Alice", "Bob"] });
  draft.release("A draft");
  await t.closing();
  expect(t.speeches()).toEqual(["Alice: A draft", "Bob: Bob, take 1"]);
  expect([requests().length, t.part.requests().length]).toEqual([2, 2]);
  expect(slack.violations).toEqual([]);
});
