import { expect, test } from "vitest";
import type { ServerOptions } from "../../servers/model/index.ts";
import { open, role, solo, TASK } from "../../team/harness.ts";
import { serve } from "../harness.ts";

const QWEN = { model: "qwen3:8b", provider: "ollama" } as const;
const { signal } = new AbortController();

test.each([
  ["qwen3:8b", undefined, 65_536],
  ["qwen3", undefined, 65_536],
  ["qwen3:8b", 8192, 8192],
  ["qwen3:8b", 131_072, 65_536],
  ["qwen3.5:cloud", undefined, 262_144],
])("%s with contextWindow %s holds %i tokens", async (name, contextWindow, expected) => {
  const settings = { ...QWEN, model: name, contextWindow };
  const { model } = await serve(["Hi"], settings, { dialect: "ollama", window: 65_536 });
  expect(await model.checkWindow?.(signal)).toBe(true);
  expect(model.contextWindow).toBe(expected);
});

test("thinking is off where it could use up the reply, unless the settings ask for it", async () => {
  const lost = { reasoning: "on and on", finish: "length" };
  const { ask, server } = await serve(["Hi", lost, "Hi"], QWEN, { dialect: "ollama" });
  for (const maxOutputTokens of [1024, 8192, 8192]) await ask({ maxOutputTokens });
  const efforts = server.requests.map(({ body }) => body.reasoning_effort);
  expect(efforts).toEqual(["none", undefined, "none"]);
  const asked = await serve(["Hi"], { ...QWEN, reasoningEffort: "high" }, { dialect: "ollama" });
  await asked.ask();
  expect(asked.server.requests[0].body.reasoning_effort).toBe("high");
});

async function teamOn(options: ServerOptions) {
  const { model, server } = await serve(["Done."], QWEN, options);
  const tool = { name: "big", description: "word ".repeat(1500), parameters: {}, run: () => "" };
  const roles = [
    solo({}, { model: "local" }),
    role("Bob", "Use", ["Work"], { tools: [tool] }, { model: "local" }),
  ];
  const team = await open("sop", roles, {}, { models: { local: model } });
  await team.thread.say("ann", TASK);
  return { ...team, server };
}

test("a window too small for any role stops the run before its first call, until it is raised", async () => {
  const options: ServerOptions = { dialect: "ollama" };
  const { thread, server, shown } = await teamOn(options);
  expect(shown()).toMatch(/4,096 tokens, is too small.*Bob's tools.*OLLAMA_CONTEXT_LENGTH/);
  expect(shown()).not.toContain("contextWindow");
  expect(server.requests).toEqual([]);
  options.window = 32_768;
  await thread.say("ann", "@Troupe resume");
  expect(server.requests.map(({ toolNames }) => toolNames)).toEqual([[], ["big"]]);
});

test("a server that does not tell its window is taken to have the smallest", async () => {
  const { shown } = await teamOn({ dialect: "ollama", window: 32_768, lacks: ["ownApi"] });
  expect(shown()).toMatch(/4,096 tokens, is too small.*Set `models.coder.contextWindow`/);
});

test("a model that has not been pulled is not blamed on its window", async () => {
  const { shown } = await teamOn({ dialect: "ollama", models: ["gemma4:latest"] });
  expect(shown()).toContain("It serves `gemma4:latest`. `ollama pull qwen3:8b` fetches this one.");
});
