import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ConfigError } from "../../src/config/config-error.ts";
import { defineTeam } from "../../src/team/teams/team-faults.ts";

export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "troupe-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The message of the `ConfigError` that `load` must throw, with the folder left out of its paths. */
export async function faultsOf(load: () => unknown) {
  const error = await Promise.resolve()
    .then(load)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  return (error as Error).message.replace(/\S*troupe-config-\w+\//g, "");
}

export const smallDev = defineTeam({
  name: "dev",
  roles: [
    {
      name: "Alice",
      profile: "Coder",
      watch: ["UserRequirement"],
      actions: [{ name: "WriteCode", prompt: "Code.", tools: ["files"], run: async () => "code" }],
    },
    { name: "Bob", watch: ["WriteCode"], actions: [{ name: "WriteTest", inputs: { count: 5 } }] },
    { name: "Charlie", watch: ["WriteTest"], actions: [{ name: "WriteReview" }] },
  ],
});
