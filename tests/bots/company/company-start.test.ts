import { expect, onTestFinished, test } from "vitest";
import { scriptedModel, startThread } from "../../../src/app/testing.ts";
import { checkStart } from "../../../src/bots/company/start-check.ts";
import { defineAction, defineRole } from "../../../src/team/definitions.ts";
import { defineTeam } from "../../../src/team/teams/team-faults.ts";
import { hasToolchain, isFullSuite } from "../../support/needs.ts";
import { describeSandboxed } from "../../support/sandbox.ts";

/** What QA says of the command, and each file as the trial left it. */
async function trial(files: Record<string, string>, command: string) {
  const after: Record<string, unknown> = {};
  const action = defineAction({
    name: "Try",
    tools: ["files", "shell"],
    async run(context) {
      for (const [path, content] of Object.entries(files)) {
        await context.tool("write_file", { path, content });
      }
      const { text, output = "" } = await checkStart(context, command);
      for (const path of (await context.tool("list_files")).data) {
        after[path] = (await context.tool("read_file", { path })).data.text;
      }
      return `${text}\n${output}`;
    },
  });
  const roles = [defineRole({ name: "Quinn", watch: ["UserRequirement"], actions: [action] })];
  const team = defineTeam({ name: "trial", supervisor: "sop", roles });
  const thread = await startThread({ team, model: scriptedModel({}) });
  onTestFinished(() => thread.close());
  const { messages } = await thread.say("Ana", "@Troupe try it");
  return { text: messages.at(-1).text, after };
}

describeSandboxed("a trial start", () => {
  test("leaves the project's files as they were", async () => {
    const files = { "scores.json": "[]\n", "level.txt": "easy\n" };
    const { text, after } = await trial(files, "echo [7] >scores.json; mv level.txt played.txt");
    expect(text).toContain("ran and ended cleanly");
    expect(after).toEqual(files);
  });

  test.runIf(isFullSuite)("gives a full-screen program a terminal", async () => {
    const files = { "main.py": "import curses\n\ncurses.wrapper(lambda screen: screen.getch())\n" };
    expect((await trial(files, "python3 main.py")).text).toContain("still running after 5 seconds");
  });

  test.runIf(hasToolchain("cargo"))("does not take a slow build for the program", async () => {
    const { text } = await trial(
      {
        "Cargo.toml": '[package]\nname = "game"\nversion = "0.1.0"\nedition = "2021"\n',
        "build.rs": "fn main() { std::thread::sleep(std::time::Duration::from_secs(6)); }\n",
        "src/main.rs": 'fn main() { panic!("no level file"); }\n',
      },
      "cargo run",
    );
    expect(text).toMatch(/It does not start.*no level file/s);
  });
});
