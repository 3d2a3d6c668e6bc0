import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { calls, HANG, type Script, type ScriptedModel, startScriptedModel } from "../e2e/script.ts";
import { teamFiles } from "../e2e/teams.ts";
import { ConsoleClient } from "../servers/console/client.ts";
import { closedAfterTest, sharedPostgres } from "../store/support.ts";
import { lacksPostgres } from "../support/postgres.ts";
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

const FILES = {
  ...teamFiles(),
  "loop.yaml": `name: loop
supervisor: sop
roles:
  - { name: Alice, watch: [UserRequirement, Check], actions: [Write] }
  - { name: Bob, watch: [Write], actions: [Check] }
`,
  "coded.mjs": `export default { name: "coded", supervisor: "sop", roles: [{
  name: "Alice", watch: ["UserRequirement"],
  actions: [{ name: "Write", tools: ["files", "test"], run: async (context) => "Coded: " + (await context.ask()) }],
}] };`,
};
const WRITE = calls("write_file", { path: "a.txt", content: "New\n" });
/** So dear that the call after it does not fit a cap of $1. */
const DEAR_WRITE = { ...WRITE, usage: { input: 10_000_000, output: 1 } };

let model: ScriptedModel;
beforeAll(async () => {
  model = await startScriptedModel();
});
afterAll(() => model.close());

function folder(files = {}) {
  const made = makeFolder(files);
  onTestFinished(() => removeFolder(made));
  return made;
}

const linesOf = ({ stdout }) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const saidIn = (ended) =>
  linesOf(ended).flatMap(({ type, text }) => (type === "message" ? text : []));

function prepare(script?: Script, { files = {}, env = {} } = {}) {
  const cwd = folder({ ...FILES, ...files });
  const part = model.cast(script);
  const setting = { cwd, servers: [model], env };
  const run = ["run", `write the note for ${part.marker}`];
  const troupe = (...args: string[]) => runCli(args, setting);
  const kept = (cli: Launched) => {
    onTestFinished(async () => void (await cli.signal("SIGKILL")));
    return cli;
  };
  return {
    ...part,
    cwd,
    troupe,
    run: (...args: string[]) => troupe(...run, ...args),
    inTerminal: (...args: string[]) =>
      kept(
        new Launched(["python3", "-c", IN_A_TERMINAL, process.execPath, MAIN, ...args], setting),
      ),
    /** Resolves once the model has had this many requests. */
    async hanging(requests: number, ...args: string[]) {
      const cli = kept(startCli([...run, ...args], setting));
      await expect.poll(() => part.requests().length).toBe(requests);
      return cli;
    },
    locks: () => readdirSync(join(cwd, ".troupe/locks")).filter((name) => name !== ".gitignore"),
    status: async () => linesOf(await troupe("runs", "--json"))[0].status,
    async serve() {
      const api = ConsoleClient.of((await closedAfterTest(startServe(setting))).output);
      const path = "/api/runs/1/1";
      return { api, view: () => api.ask(path), order: (body) => api.ask(path, body) };
    },
  };
}

test("a run at its cap gives the command that carries it on, and its page has its files", async () => {
  const t = prepare({ Alice: [DEAR_WRITE, "Written."] });
  const paused = await t.run("--team", "handy", "--budget", "1", "--out", "out");
  expect(paused.code).toBe(3);
  expect(paused.stdout).not.toMatch(/type|mention|press/i);
  const [, command] = /To carry on: troupe (runs resume 1 --budget \d+)\n$/.exec(paused.stdout);

  const { api, view } = await t.serve();
  const { deliverables, actions } = await view();
  expect(actions).toEqual(["resume", "finish", "budget"]);
  expect(Buffer.from(await api.bytes(deliverables[0].path)).toString()).toBe("New\n");

  expect((await t.troupe("runs", "resume", "1")).code).toBe(3);
  const resumed = await t.troupe(...command.split(" "));
  expect(resumed).toMatchObject({ code: 0, stdout: expect.stringContaining("Written.") });
  expect(readdirSync(join(t.cwd, "out"))).toEqual(["a.txt"]);
  expect(t.requests()).toHaveLength(2);
});

test("--rounds allows that many more", async () => {
  const t = prepare();
  const first = await t.run("--team", "loop.yaml", "--rounds", "1", "--json");
  expect(linesOf(first).at(-1)).toMatchObject({ id: 1, status: "paused" });
  rmSync(join(t.cwd, "loop.yaml"));
  const next = await t.troupe("runs", "resume", "1", "--rounds", "3", "--json");
  expect(saidIn(next)).toEqual(["Bob, take 1", "Alice, take 2", "Bob, take 2"]);
  expect(next).toMatchObject({ code: 3, stderr: expect.stringContaining("runs resume 1") });
});

test("a killed run keeps its repository, team code, --test and .env, from another folder", async () => {
  const dotEnv = Object.entries(model.env).map((pair) => pair.join("="));
  const t = prepare(
    { Alice: [WRITE, HANG, calls("run_tests", {}), "Written."] },
    { files: { "shop/a.txt": "Old\n", ".env": dotEnv.join("\n") } },
  );
  const args = ["--team", "coded.mjs", "--repo", "shop", "--test", "grep New a.txt"];
  await (await t.hanging(2, ...args)).signal("SIGKILL");

  const elsewhere = { cwd: folder(), env: { TROUPE_DATA_DIR: join(t.cwd, ".troupe") } };
  const ended = await runCli(["runs", "resume", "1", "--json", "--out", "here"], elsewhere);
  expect({ code: ended.code, said: saidIn(ended) }).toEqual({ code: 0, said: ["Coded: Written."] });
  expect(t.requests().at(-1).last).toMatch(/passed.*grep New a.txt/s);
  const { files, estimated } = linesOf(ended).at(-1);
  expect(estimated).toBe(true);
  expect(files[0]).toContain(join(elsewhere.cwd, "here"));
  execFileSync("git", ["apply", files[0]], { cwd: join(t.cwd, "shop") });
  expect(readFileSync(join(t.cwd, "shop/a.txt"), "utf8")).toBe("New\n");
});

test("a run whose terminal closes is interrupted, and can be deleted", async () => {
  const t = prepare({ Alice: [HANG] });
  const cli = await t.hanging(1, "--team", "coded.mjs");
  // A process that is only suspended may come back.
  cli.child.kill("SIGSTOP");
  expect(await t.status()).toBe("running");
  expect((await t.troupe("runs", "delete", "1")).stderr).toContain("Stop it in its terminal");
  expect(await t.troupe("runs", "resume", "1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("still alive in another process"),
  });
  cli.child.kill("SIGCONT");
  await cli.signal("SIGHUP");
  expect(await t.status()).toBe("interrupted");

  rmSync(join(t.cwd, "coded.mjs"));
  expect((await t.troupe("runs", "resume", "1")).stderr).toMatch(/Put that back at .*coded.mjs/);
  expect((await t.troupe("runs", "delete", "1")).code).toBe(0);
  expect(t.locks()).toEqual([]);
});

test("a finished run, a chat's and an unknown id are refused", async () => {
  const t = prepare();
  await t.run();
  const { api } = await t.serve();
  await api.say({ channel: "general" }, `@Troupe a note for ${t.marker}`);
  await expect.poll(() => t.requests().length).toBeGreaterThan(2);
  const errors = [/has finished/, /not a terminal run.*in its thread/, /There is no run 3/];
  for (const [index, error] of errors.entries()) {
    const ended = await t.troupe("runs", "resume", String(index + 1), "--json");
    expect(ended).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(error) });
  }
});

test("a review that found no terminal is asked again, with hints for a terminal", async () => {
  const t = prepare();
  expect((await t.run("--team", "seat")).stdout).toContain("in a terminal: troupe runs resume 1");
  const cli = t.inTerminal("runs", "resume", "1");
  await cli.printed("Type approve, what should change, or finish.");
  expect(cli.stdout).toContain("Is it ready?");
  for (const line of ["help", "stop", "stop", "raise the budget to 9", "approve"]) cli.type(line);
  const { code, stdout } = await cli.ended;
  expect(stdout).toMatch(/type `resume`.*type `budget 9`/s);
  expect(stdout).not.toMatch(/mention|press |\/troupe|react with/i);
  expect(code).toBe(0);
});

describe("on its page", () => {
  test("a killed run shows as interrupted, and Resume, Stop and Finish work", async () => {
    const t = prepare({ Alice: [WRITE, HANG, HANG] });
    const cli = await t.hanging(2, "--team", "coded.mjs", "--out", "out");
    const { view, order } = await t.serve();
    await cli.signal("SIGKILL");
    await expect.poll(view).toMatchObject({ status: "paused", isInterrupted: true });

    await order({ action: "resume" });
    await expect.poll(() => t.requests().length).toBe(3);
    await order({ action: "stop" });
    await expect.poll(t.locks).toEqual([]);
    expect(await view()).toMatchObject({ isInterrupted: false, deliverables: [{ name: "a.txt" }] });

    rmSync(join(t.cwd, "coded.mjs"));
    await expect(order({ action: "resume" })).rejects.toThrow(/409.*Put that back/);
    await order({ action: "finish" });
    await expect.poll(view).toMatchObject({ status: "finished", changed: ["a.txt"] });
    expect(readdirSync(join(t.cwd, "out"))).toEqual(["a.txt"]);
  });

  test("a top-up reaches a terminal that waits at its prompt", async () => {
    const t = prepare();
    const cli = t.inTerminal("run", `a note for ${t.marker}`, "--budget", "0.0001");
    await cli.printed("Type budget +2 or finish.");
    await (await t.serve()).order({ action: "budget", amount: "2" });
    expect(await cli.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("Finished") });
  });
});

describe.skipIf(lacksPostgres)("on PostgreSQL", () => {
  const postgres = sharedPostgres();

  test("a run is alive until it is killed, and can then be resumed", async () => {
    const env = { TROUPE_DATABASE_URL: await postgres().freshDatabase() };
    const t = prepare({ Alice: [HANG] }, { env });
    const cli = await t.hanging(1);
    expect(await t.status()).toBe("running");
    await cli.signal("SIGKILL");
    await expect.poll(t.status).toBe("interrupted");
    expect((await t.troupe("runs", "resume", "1")).code).toBe(0);
  });
});
