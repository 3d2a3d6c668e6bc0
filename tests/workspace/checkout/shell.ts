import { createHash } from "node:crypto";
import type { Workbench } from "../../../src/team/workbench.ts";
import { callTool } from "../harness.ts";

/** Runs a command in the real sandbox, and gives what it printed. */
export async function shell(bench: Workbench, command: string) {
  const { text } = await callTool(bench, "shell", "shell", { command });
  return text.replace(/\n*Exit code \d+.*$/s, "");
}

/** What git stores for a file in LFS. */
export function pointerTo(content: string) {
  const oid = createHash("sha256").update(content).digest("hex");
  const text = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${content.length}\n`;
  return { oid, text };
}
