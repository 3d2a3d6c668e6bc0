import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { shellTools } from "../../../src/tools/groups/shell.ts";
import { testTools } from "../../../src/tools/groups/test.ts";
import type { Workspace } from "../../../src/workspace/commands/port.ts";
import type { Sandbox } from "../../../src/workspace/sandbox/port.ts";

/** A folder with these files, removed when the test ends. */
export function folderWith(files: Record<string, string> = {}, prefix = "troupe-test-") {
  const root = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

/** The command tools on a workspace that only counts its changes. */
export function project(
  sandbox: Sandbox,
  files: Record<string, string> = {},
  options: Partial<Workspace["commands"]> & { part?: string; prefix?: string } = {},
) {
  const root = folderWith(files, options.prefix);
  const changes: string[] = [];
  const workspace: Workspace = {
    root,
    cwd: join(root, options.part ?? ""),
    commands: { env: {}, ...options },
    tree: { tracked: async () => [] },
    async change(description, work) {
      const value = await work();
      changes.push(description);
      return { value, checkpoint: `checkpoint-${changes.length}`, changed: ["made.txt"] };
    },
  };
  const tools = [...shellTools(workspace, sandbox), ...testTools(workspace, sandbox)];
  async function call(name: string, args: Record<string, unknown> = {}) {
    const tool = tools.find((candidate) => candidate.name === name);
    const result = await tool?.run(args, { signal: new AbortController().signal });
    if (typeof result !== "object") throw new Error(`${name} gave no result`);
    return result;
  }
  return { root, changes, tools, call };
}
