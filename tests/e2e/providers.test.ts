import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { git } from "../servers/github/repository.ts";
import { type ServerOptions, startModelServer } from "../servers/model/index.ts";
import type { Reply, SeenRequest } from "../servers/model/types.ts";
import { startProxy } from "../servers/proxy/index.ts";
import { startSlack } from "../servers/slack/index.ts";
import { hasSandbox, isFullSuite } from "../support/needs.ts";
import { makeFolder, removeFolder, runCli, startServe } from "../support/serve.ts";
import { Conversation } from "./conversation.ts";

const FILES = {
  "troupe.yaml": "teams: [./handy.yaml]\ndefaultTeam: handy\n",
  "handy.yaml": `name: handy
supervisor: sop
roles: [{ name: Alice, watch: [UserRequirement], actions: [{ name: Draft, tools: [files] }] }]`,
};

interface Case extends ServerOptions {
  name: string;
  /** The host of a provider that has no variable for its address. */
  host?: string;
  env?: Record<string, string>;
  sent: [path: string, model: string];
}

const CASES: Case[] = [
  {
    name: "OpenAI Chat",
    env: { TROUPE_MODEL: "gpt-5.2" },
    sent: ["/v1/chat/completions", "gpt-5.2"],
  },
  { name: "OpenAI Responses", sent: ["/v1/responses", "gpt-6.1-sol"] },
  {
    name: "Anthropic",
    dialect: "anthropic",
    workspaceId: "wrkspc_01",
    env: { ANTHROPIC_WORKSPACE_ID: "wrkspc_01" },
    sent: ["/v1/messages", "claude-sonnet-5-5"],
  },
  {
    name: "Gemini",
    dialect: "gemini",
    host: "generativelanguage.googleapis.com",
    sent: ["/v1beta/openai/chat/completions", "gemini-3.8-flash"],
  },
  {
    name: "OpenRouter",
    dialect: "openrouter",
    host: "openrouter.ai",
    sent: ["/api/v1/chat/completions", "anthropic/claude-sonnet-5.5"],
  },
  { name: "Ollama", dialect: "ollama", window: 32_768, sent: ["/v1/chat/completions", "qwen3:8b"] },
];

let slack: Awaited<ReturnType<typeof startSlack>>;
beforeAll(async () => {
  slack = await startSlack();
});
afterAll(() => slack.close());

/** Writes a file, reads it back, and quotes it. */
function respond({ text, last }: SeenRequest, round: number): Reply {
  const calls = [
    { name: "write_file", arguments: { path: "note.txt", content: "teal\n" } },
    { name: "read_file", arguments: { path: "note.txt" } },
  ].slice(round, round + 1);
  const answer = `[THINK]A private thought.[/THINK]It says ${/teal/.exec(last) ?? text}.`;
  return { reasoning: "A private plan.", toolCalls: calls, text: calls.length > 0 ? "" : answer };
}

// Every other end-to-end test runs on OpenAI's chat API.
const RUN = CASES.filter(
  ({ name }) => isFullSuite || !["OpenAI Chat", "OpenRouter"].includes(name),
);

test.for(RUN)("a team with tools finishes on $name, given only its variables", async (each) => {
  let round = 0;
  const model = await startModelServer((request) => respond(request, round++), each);
  onTestFinished(() => model.close());
  const proxy = each.host ? await startProxy({ [each.host]: model.url }) : undefined;
  onTestFinished(() => proxy?.close());
  const address = each.dialect ? {} : { OPENAI_BASE_URL: model.url };
  const env = { ...model.providerEnv, ...address, ...proxy?.env, ...each.env };
  const serve = await startServe({ servers: [slack], env, files: FILES });
  onTestFinished(() => serve.close());

  const talk = new Conversation(slack, { marker: "Ann", requests: () => model.requests });
  await talk.start();
  await talk.closing();
  expect(talk.speeches()).toEqual(["Alice: It says teal."]);
  expect(JSON.stringify(talk.posts())).not.toContain("private");
  expect(model.requests.map(({ path, body }) => [path, body.model])).toEqual(
    Array(3).fill(each.sent),
  );
  expect([...slack.violations, ...model.violations]).toEqual([]);
  if (each.sent[1].includes("claude")) {
    const [, second, third] = model.bill;
    expect([model.refused, third.cached]).toEqual([[], second.input]);
  }
});

test.runIf(hasSandbox)(
  "`fix` does not start in Ollama's smallest window, and says what to change",
  async () => {
    const model = await startModelServer(() => "Hi", { dialect: "ollama" });
    const cwd = makeFolder({ "shop/cart.py": "TOTAL = 1\n" });
    onTestFinished(() => model.close().then(() => removeFolder(cwd)));
    for (const command of ["init -q", "add .", "commit -qm Start"]) {
      git(join(cwd, "shop"), command.split(" "));
    }
    const args = ["run", "--team", "fix", "--repo", "shop", "the total is wrong"];
    const { stdout, stderr } = await runCli(args, { cwd, env: model.providerEnv });
    expect(stdout + stderr).toMatch(/4,096 tokens, is too small.*OLLAMA_CONTEXT_LENGTH=32768/);
    expect(model.requests).toEqual([]);
  },
);
