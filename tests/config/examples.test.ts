import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PLATFORMS } from "../../src/app/platforms.ts";
import { loadSettings } from "../../src/app/settings.ts";
import { builtInTeams } from "../../src/bots/index.ts";
import { check } from "../../src/cli/check.ts";
import { settingsShape } from "../../src/config/settings-file/read-settings.ts";
import { folderWith } from "./folder.ts";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const manual = read("docs/settings.md");
const env = { GITHUB_TOKEN: "example" };

test("the example files load as they are copied", async () => {
  const cwd = folderWith({
    ".env": read(".env.example"),
    "troupe.yaml": read("config/troupe.example.yaml"),
    "support.yaml": read("config/teams/support.yaml"),
  });
  const text = await check({ file: "support.yaml", builtIn: builtInTeams, cwd, env: {} });
  expect(text).toContain("ReviewReply.rejected (from Lead)");
  expect(text).not.toContain("Warning");
});

test("the example settings load with every commented setting turned on", () => {
  const cwd = folderWith({
    "troupe.yaml": read("config/troupe.example.yaml").replace(/^( *)# (?= *\w+:( |$))/gm, "$1"),
    "config/teams/support.yaml": "",
  });
  expect(loadSettings({ cwd, env }).settings).toMatchObject({
    models: { local: { contextWindow: 32768 } },
    teams: [expect.stringContaining("support.yaml")],
    repos: { shop: { token: "example" } },
    mcp: { tracker: { approval: true } },
  });
});

test("the manual names every top-level key and example variable", () => {
  const variables = read(".env.example").match(/[A-Z_]+(?==)/g) ?? [];
  const missing = [...Object.keys(settingsShape(PLATFORMS)), ...variables].filter(
    (name) => !manual.includes(`\`${name}\``),
  );
  expect(missing).toEqual([]);
});
