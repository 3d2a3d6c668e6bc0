import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { findCodeBlocks } from "../../src/team/text/code-blocks.ts";
import { startModelServer } from "../servers/model/index.ts";

const ROOT = resolve(import.meta.dirname, "../..");
const EXAMPLES = ["tutorial", "triage", "testing"];
/** No provider's package is installed, so this one is given the type of another chat model. */
const PROVIDER = `declare module "@langchain/anthropic" {
  import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
  export const ChatAnthropic: new (fields: { model: string }) => BaseChatModel;
}`;
let project = "";

async function node(args, env = {}) {
  const options = {
    cwd: project,
    env: { PATH: process.env.PATH, TROUPE_EMBEDDED_MODEL: "off", ...env },
  };
  const { stdout } = await promisify(execFile)(process.execPath, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

async function programsIn(page) {
  const blocks = findCodeBlocks(await readFile(join(ROOT, page), "utf8"));
  return blocks.filter(({ code }) => code.includes('from "troupe'));
}

async function serverFor(respond) {
  const server = await startModelServer(respond);
  onTestFinished(() => server.close());
  return server;
}

/** A user's project that depends on the built package, with the docs' examples compiled strictly. */
beforeAll(async () => {
  project = await mkdtemp(join(tmpdir(), "troupe-docs-"));
  await mkdir(join(project, "node_modules"));
  await symlink(ROOT, join(project, "node_modules/troupe"));
  for (const name of ["@langchain", "@types", "zod"]) {
    await symlink(join(ROOT, "node_modules", name), join(project, "node_modules", name));
  }
  const blocks = await programsIn("docs/teams.md");
  expect(blocks).toHaveLength(EXAMPLES.length);
  for (const [index, { code }] of blocks.entries()) {
    await writeFile(join(project, `${EXAMPLES[index]}.ts`), code);
  }
  const scripts = await programsIn("docs/models.md");
  expect(scripts).toHaveLength(1);
  await writeFile(join(project, "models.ts"), scripts[0].code);
  await writeFile(join(project, "provider.d.ts"), PROVIDER);
  const compilerOptions = {
    strict: true,
    module: "NodeNext",
    target: "ES2023",
    types: ["node"],
    skipLibCheck: true,
  };
  await writeFile(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await writeFile(join(project, "package.json"), '{"type":"module"}');
  await node([join(ROOT, "node_modules/.bin/tsc")]);
});

afterAll(() => rm(project, { recursive: true, force: true }));

test("the tutorial runs against a model server", async () => {
  const server = await serverFor(({ system }) => {
    if (system.startsWith("You are Alice")) return "Here:\n```python\ndef product(xs): ...\n```";
    return system.startsWith("You are Bob") ? "```python\ndef test_one(): ...\n```" : "No zero.";
  });
  expect((await node(["tutorial.js"], server.env)).trim().split("\n")).toEqual([
    "User: Multiply a list of numbers",
    "Alice: def product(xs): ...",
    "Bob: def test_one(): ...",
    "Charlie: No zero.",
    "finished",
  ]);
  expect(server.requests[1].last).toMatch(/def product.*Write 5 pytest tests/s);
  expect(server.violations).toEqual([]);
});

test("with no model, the tutorial fails and shows why", async () => {
  await expect(node(["tutorial.js"])).rejects.toThrow("No model is set up. Put ");
});

test("the module from defineTeam runs as a team file, tool and all", async () => {
  const server = await serverFor(({ last }) =>
    last.includes("left on Monday")
      ? JSON.stringify({ summary: last, urgent: false })
      : { toolCalls: [{ name: "find_order", arguments: { id: "7" } }] },
  );
  const command = [
    join(ROOT, "dist/cli/main.js"),
    "run",
    "--json",
    "--team",
    "./triage.js",
    "where is 7?",
  ];
  const lines = (await node(command, server.env))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ from: "Dana", text: "Order 7 left on Monday." }),
  );
  expect(lines.at(-1)).toMatchObject({ status: "finished", modelCalls: 2 });
});

test("the testing example passes its own assertions", async () => {
  await expect(node(["testing.js"])).resolves.toBe("");
});
