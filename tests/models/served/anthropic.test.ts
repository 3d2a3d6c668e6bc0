import { expect, test, vi } from "vitest";
import { createModel } from "../../../src/models/served/index.ts";
import type { ModelMessage } from "../../../src/team/model.ts";
import { afterCalls, asker, readA, serve, tools } from "../harness.ts";

const CLAUDE = { model: "claude-sonnet-5-5", api: "anthropic" } as const;
const ANTHROPIC = { dialect: "anthropic" } as const;
const thinking = { reasoning: "secret plan", redacted: "b3BhcXVl", text: "Looking.", pieceSize: 3 };

test.each([true, false])("signed thinking returns after a restart (stream: %s)", async (stream) => {
  const { ask, server } = await serve(
    [{ ...thinking, toolCalls: [readA, readA] }, "Teal."],
    { ...CLAUDE, stream },
    ANTHROPIC,
  );
  const stored = afterCalls(await ask({ tools }));
  const settings = { ...CLAUDE, baseUrl: server.url, apiKey: server.env.OPENAI_API_KEY };
  expect((await asker(createModel("coder", settings)).ask(stored)).text).toBe("Teal.");
  const [, reply, results] = server.requests[1].body.messages;
  expect(reply.content).toMatchObject([
    { type: "thinking", thinking: "secret plan" },
    { type: "redacted_thinking", data: "b3BhcXVl" },
    { type: "text", text: "Looking." },
    { type: "tool_use", input: { path: "a" } },
    { type: "tool_use" },
  ]);
  expect(results.content).toHaveLength(2);
  expect(server.refused).toEqual([]);
});

test("thinking that an edit has made void is left out, for that request alone", async () => {
  const { ask, server } = await serve([{ ...thinking, toolCalls: [readA] }], CLAUDE, ANTHROPIC);
  const stored = afterCalls(await ask({ tools }));
  await ask({ ...stored, system: "Be thorough." });
  await ask(stored);
  const thinks = server.requests.map(({ body }) => JSON.stringify(body).includes("secret plan"));
  expect([server.refused.length, thinks]).toEqual([0, [false, false, true]]);

  // Thinking that was stored without its request's digest is tried, and left out once refused.
  const undigested = JSON.parse(JSON.stringify(stored), (key, value) =>
    key === "prefix" ? undefined : value,
  );
  await ask({ ...undigested, system: "Be thorough." });
  expect([server.refused.length, server.requests.length]).toEqual([1, 4]);
});

test("a tool loop that began on a chat API carries on", async () => {
  const { ask, server } = await serve(["Teal."], CLAUDE, ANTHROPIC);
  const echo = { model: CLAUDE.model, message: { reasoning_content: "hm" }, calls: [null] };
  const round: ModelMessage[] = [
    { role: "assistant", text: "", toolCalls: [{ ...readA, id: "functions.read_file:0" }], echo },
    { role: "tool", toolCallId: "functions.read_file:0", text: "" },
  ];
  const messages: ModelMessage[] = [{ role: "user", text: "Hello" }, ...round, ...round];
  expect((await ask({ tools, messages })).text).toBe("Teal.");
  expect(server.refused).toEqual([]);
});

test("sends images", async () => {
  const { ask, server } = await serve(["Red."], CLAUDE, ANTHROPIC);
  const images = [{ mediaType: "image/png", base64: "AAAA" }];
  await ask({ messages: [{ role: "user", text: "Look", images }] });
  expect(server.requests[0].body.messages[0].content[0]).toEqual({
    type: "image",
    source: { type: "base64", media_type: "image/png", data: "AAAA" },
  });
});

test.each([
  ["claude-sonnet-5-5", "high", "high"],
  ["claude-sonnet-5-5", "none", "low"],
  ["claude-haiku-4-5", "high", undefined],
])("%s with the effort %s is sent %s", async (model, reasoningEffort, sent) => {
  const settings = { ...CLAUDE, model, reasoningEffort, temperature: 0 };
  const { ask, server } = await serve(["Hi"], settings, ANTHROPIC);
  await ask();
  expect(server.requests[0].body.output_config?.effort).toBe(sent);
});

test.each([
  ["anthropic", CLAUDE, 1],
  ["anthropic", CLAUDE, 15],
  ["openrouter", { model: "anthropic/claude-sonnet-5.5" }, 1],
  ["openrouter", { model: "anthropic/claude-sonnet-5.5" }, 15],
] as const)(
  "on %s, a tool loop writes each token once and reads the rest (%o, %i calls a round)",
  async (dialect, settings, calls) => {
    const reply = { reasoning: "hm", toolCalls: Array(calls).fill(readA) };
    const { ask, model } = await serve([reply], settings, { dialect });
    const messages: ModelMessage[] = [{ role: "user", text: "Read on. ".repeat(600) }];
    let before = 0;
    for (let round = 0; round < 5; round++) {
      const { text, toolCalls, echo, usage } = await ask({ tools, messages });
      const { inputTokens = 0, outputTokens = 0 } = usage ?? {};
      const fresh = inputTokens - before;
      expect([usage?.cachedTokens ?? 0, usage?.cacheWriteTokens]).toEqual([before, fresh]);
      const dollars = (before * 0.1 + fresh * 2.5 + outputTokens * 10) / 1e6;
      expect(usage && model.cost(usage)).toBeCloseTo(dollars, 9);
      before = inputTokens;
      messages.push({ role: "assistant", text, toolCalls, echo });
      for (const { id } of toolCalls) messages.push({ role: "tool", toolCallId: id, text: "teal" });
    }
  },
);

test("a role with no tools writes only what its next turn will share", async () => {
  const { ask, server } = await serve(["Hi"], CLAUDE, ANTHROPIC);
  const post: ModelMessage[] = [
    { role: "user", text: "A question. ".repeat(500) },
    { role: "assistant", text: "An answer." },
  ];
  const turn: ModelMessage = { role: "user", text: "Your turn" };
  for (const messages of [[post[0]], [...post, turn], [...post, ...post, turn]]) {
    await ask({ messages });
  }
  const [first, second, third] = server.bill;
  expect(first.written).toBe(0);
  expect(third.cached).toBe(second.written);
  expect(third.cached).toBeGreaterThan(1500);
});

test("a key of no single workspace names the variable, and works with the header", async () => {
  const options = { ...ANTHROPIC, workspaceId: "wrkspc_01" };
  const without = await serve(["Hi"], CLAUDE, options);
  await expect(without.ask()).rejects.toMatchObject({
    fault: "setup",
    billed: false,
    message: expect.stringContaining("Set `ANTHROPIC_WORKSPACE_ID`"),
  });
  const headers = { "anthropic-workspace-id": "wrkspc_01" };
  const { ask } = await serve(["Hi"], { ...CLAUDE, headers }, options);
  expect((await ask()).text).toBe("Hi");
});

test("with no key, none is sent, nor any from the environment", async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", "another-key");
  vi.stubEnv("ANTHROPIC_CUSTOM_HEADERS", "gateway-api-key: another-key");
  const { ask, server } = await serve(["Hi"], { ...CLAUDE, apiKey: undefined }, ANTHROPIC);
  await expect(ask()).rejects.toMatchObject({ fault: "setup" });
  expect(Object.keys(server.refused[0].headers).join()).not.toMatch(/api-key|authorization/);
});
