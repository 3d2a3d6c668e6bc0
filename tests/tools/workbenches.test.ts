import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Settings } from "../../src/config/settings.ts";
import type { ToolGroup } from "../../src/team/tool.ts";
import { kindOfGroup, TOOL_GROUPS } from "../../src/team/tool.ts";
import { toolName } from "../../src/tools/mcp/tool-name.ts";
import { createWorkbenches } from "../../src/tools/workbenches.ts";
import { hasSandbox } from "../support/needs.ts";
import { callTool, hostedShop, settingsWith, signal, Thread } from "../workspace/harness.ts";

function open(settings: Settings, repo?: string, id?: string) {
  const workbenches = createWorkbenches(settings, { hidden: [settings.dataDir] });
  onTestFinished(() => workbenches.close());
  return { workbenches, bench: workbenches.open(new Thread(settings, repo, id).request) };
}

function toolsOf(group: ToolGroup) {
  if ("off" in group) throw new Error(group.off);
  return group.tools;
}

test("listing tools and handing over nothing touch neither the disk nor the remote", async () => {
  const { github, settings } = await hostedShop({ a: "one" });
  const { bench } = open(settings, "shop");
  const tools = toolsOf(await bench.group("files", signal));
  expect(tools.filter((tool) => tool.repeatable).map((tool) => tool.name)).toEqual([
    "list_files",
    "read_file",
    "search_files",
    "search_by_meaning",
    "outline",
    "find_symbol",
    "find_tests",
    "show_changes",
    "attach_file",
    "write_file",
    "edit_file",
    "undo_edit",
    "delete_file",
    "move_file",
    "describe_change",
  ]);
  const reading = toolsOf(await bench.group("repo", signal)).map(({ name }) => name);
  expect(reading).toEqual(tools.slice(0, 9).map(({ name }) => name));
  for (const { name } of tools.filter((tool) => tool.name.includes("_"))) {
    const [server = "", tool = ""] = name.split(/_(.*)/);
    expect(toolName(server, tool, [server])).not.toBe(name);
  }
  expect(JSON.stringify(tools)).not.toMatch(/\$schema|exclusiveMinimum|9007199254740991/);
  expect(await bench.handOver(signal)).toEqual({ files: [], changed: [], publishable: false });
  await bench.close();
  expect([existsSync(settings.dataDir), github.requests]).toEqual([false, []]);
});

test("a command on the host is not run again after a crash", async () => {
  const settings = settingsWith();
  settings.sandbox.kind = "host";
  const tools = toolsOf(await open(settings).bench.group("shell", signal));
  expect(tools.find(({ name }) => name === "shell")?.repeatable).toBe(false);
});

test("only the groups that the settings name need approval", async () => {
  const { bench } = open(settingsWith({ approval: ["fetch"] }));
  expect(toolsOf(await bench.group("fetch", signal))).toMatchObject([{ approval: true }]);
  expect(toolsOf(await bench.group("files", signal)).some((tool) => tool.approval)).toBe(false);
});

test.each([
  ["shell", "sandbox.kind"],
  ["test", "sandbox.kind"],
  ["search", "web.search"],
  ["mcp:tracker", '"tracker"'],
  ["telepathy", "Choose from files"],
])("the group %s says why it is off", async (name, advice) => {
  const { bench } = open(settingsWith());
  expect(await bench.group(name, signal)).toEqual({ off: expect.stringContaining(advice) });
});

test("every built-in group has its file", async () => {
  const { bench } = open(settingsWith());
  for (const name of TOOL_GROUPS.filter((each) => kindOfGroup(each) !== "turn")) {
    expect(Object.keys(await bench.group(name, signal))[0]).toMatch(/^(tools|off)$/);
  }
});

test("a closed workbench refuses work, and erasing removes only that thread's folder", async () => {
  const settings = settingsWith();
  const { workbenches, bench } = open(settings);
  await callTool(bench, "files", "write_file", { path: "a", content: "a" });
  expect((await bench.handOver(signal)).changed).toEqual(["a"]);
  await new Thread(settings, undefined, "t2").sh("true");
  await bench.close();
  await expect(bench.readFile("a", signal)).rejects.toThrow("closed");
  await expect(workbenches.erase("..")).rejects.toThrow("cannot name");
  await workbenches.erase("t1");
  expect(readdirSync(join(settings.dataDir, "workspaces"))).toEqual(["t2"]);
});

test.runIf(hasSandbox)(
  "in the real sandbox, commands get what setup made, and neither git's data nor a secret",
  async () => {
    const { github, settings } = await hostedShop(
      { "app/requirements.txt": "", "app/.gitignore": "deps\n" },
      {
        path: "app",
        setup: 'mkdir deps && printf %s "$KEY" | wc -c > deps/length',
        setupEnv: { KEY: "setup-only-key" },
      },
    );
    settings.sandbox.kind = "auto";
    const { bench } = open(settings, "shop");
    const command = "cp deps/length copied; env; cat ../../git/HEAD || echo no-git-data";
    const result = await callTool(bench, "shell", "shell", { command });
    expect(result.text).toContain("no-git-data");
    expect(result.text).not.toMatch(new RegExp(`setup-only-key|${github.token}`));
    expect((await callTool(bench, "files", "read_file", { path: "copied" })).text.trim()).toBe(
      "14",
    );
    expect((await bench.handOver(signal)).changed).toEqual(["app/copied"]);
  },
);

test("a barred group is off, in forks too, and its server is never started", async () => {
  const settings = settingsWith();
  settings.mcp.tracker = { command: "no-such-program", args: [], env: {}, approval: false };
  const { workbenches } = open(settings);
  const barred = { "mcp:tracker": "Not here." };
  const bench = workbenches.open({ ...new Thread(settings).request, barred });
  for (const each of [bench, bench.fork("a", undefined)]) {
    expect(await each.group("mcp:tracker", signal)).toEqual({ off: "Not here." });
  }
});
