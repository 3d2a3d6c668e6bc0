import { describe, expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../servers/model/index.ts";
import { hasSandbox, isFullSuite } from "../support/needs.ts";
import {
  IN_A_TERMINAL,
  Launched,
  MAIN,
  makeFolder,
  removeFolder,
  runCli,
} from "../support/serve.ts";
import { calls } from "./script.ts";

const TEAM =
  "name: tester\nsupervisor: sop\nroles:\n" +
  "  - { name: Alice, watch: [UserRequirement], actions: [{ name: Work, tools: [test] }] }";
const COMMAND = ["run", "run the tests", "--team", "./team.yaml", "--repo", "shop"];

/** Alice runs the tests and posts the result. A question about set-up gets `answer`. */
async function prepare(files: Record<string, string>, answer: object = {}) {
  const questions: string[] = [];
  const model = await startModelServer(({ toolNames, text, last }) => {
    if (toolNames.includes("submit")) {
      questions.push(text);
      return calls("submit", answer);
    }
    return last.includes("$ cat deps") ? `Alice saw: ${last}` : calls("run_tests", {});
  });
  onTestFinished(() => model.close());
  return { questions, setting: { servers: [model], files: { "team.yaml": TEAM, ...files } } };
}

describe.runIf(hasSandbox && isFullSuite)("troupe run", () => {
  test("with no manifest a model reads the CI workflow once, and its install waits for approval", async () => {
    const { questions, setting } = await prepare(
      {
        "troupe.yaml": "approval: [shell]",
        "shop/.github/workflows/ci.yml": "- run: ./setup.sh",
        "shop/setup.sh": "echo installed-by-ci >deps",
      },
      { setup: "sh setup.sh", test: "cat deps; false" },
    );
    const cwd = makeFolder(setting.files);
    const troupe = [process.execPath, MAIN, ...COMMAND];
    const cli = new Launched(["python3", "-c", IN_A_TERMINAL, ...troupe], { ...setting, cwd });
    onTestFinished(() => cli.signal("SIGKILL").then(() => removeFolder(cwd)));
    await cli.printed("Ctrl-D leaves");
    expect(cli.stdout).toMatch(/would be installed first.*sh setup\.sh/s);
    expect(cli.stdout).not.toContain("Alice saw");
    cli.type("approve");
    const { code, stdout } = await cli.ended;
    expect(stdout).toMatch(
      /Installing dependencies.*setup: sh setup\.sh.*Alice saw.*installed-by-ci/s,
    );
    expect(code).toBe(0);
    expect(questions).toEqual([expect.stringContaining("- run: ./setup.sh")]);
  });

  test("--setup and --test take the place of what the manifests say", async () => {
    const { setting } = await prepare({ "shop/go.mod": "require a v1" });
    const flags = ["--setup", "echo by-flag >deps", "--test", "cat deps; false"];
    const { code, stdout } = await runCli([...COMMAND, ...flags], setting);
    expect(stdout).toMatch(/Alice saw.*by-flag/s);
    expect(stdout).not.toContain("go mod download");
    expect(code).toBe(0);
  });
});
