import { describe, expect, test } from "vitest";
import { afterCalls, readA, refusal, serve, tools } from "../harness.ts";

const SERVERS = [
  ["openai", "gpt-5-mini", "chat"],
  ["openai", "gpt-5.6", "responses"],
  ["azure", "gpt-5-mini", "chat"],
  ["anthropic", "claude-opus-5-5", "chat"],
  ["anthropic", "claude-opus-5-5", "anthropic"],
  ["gemini", "gemini-2.5-pro", "chat"],
  ["ollama", "qwen3:8b", "chat"],
  ["llamacpp", "local", "chat"],
  ["vllm", "local", "chat"],
  ["openrouter", "openai/gpt-5-mini", "chat"],
] as const;
const image = { mediaType: "image/png", base64: "AAAA" };
const withImage = { messages: [{ role: "user" as const, text: "Look", images: [image] }] };

describe.each(SERVERS)("%s with %s on %s", (dialect, model, api) => {
  test.each([
    [true, false],
    [true, true],
    [false, true],
  ])("runs a tool loop (stream asked: %s, plain reply: %s)", async (stream, plain) => {
    // The Messages API parses the calls of a whole reply itself.
    const half = { name: "read_file", arguments: '{"path": "b' };
    const toolCalls = [readA, plain && api === "anthropic" ? readA : half];
    const common = { reasoning: "secret plan", plain, pieceSize: 3 };
    const last = { ...common, text: "Teal, José.", usage: { input: 9, output: 4 } };
    const { ask, server, shown } = await serve(
      [{ ...common, toolCalls }, last],
      { model, api, stream },
      { dialect },
    );
    const first = await ask({ tools, expectsCall: true });
    expect(first.toolCalls).toMatchObject(toolCalls);
    expect(await ask(afterCalls(first))).toEqual({
      text: "Teal, José.",
      toolCalls: [],
      cutOff: false,
      usage: { inputTokens: 9, outputTokens: 4 },
    });
    expect(shown.at(-1)).toBe("Teal, José.");
    expect(shown.join()).not.toContain("secret");
    expect(server.refused).toEqual([]);
  });

  test("tells a cut-off reply from a broken one", async () => {
    const { ask } = await serve(
      [
        { text: "Half", finish: "length" },
        { text: "Half", fault: "end" },
        { text: "Half", fault: "drop" },
        { text: "Half", fault: { error: { code: 502, message: "Upstream died" } } },
      ],
      { model, api },
      { dialect },
    );
    expect(await ask()).toMatchObject({ text: "Half", cutOff: true });
    for (let fault = 0; fault < 3; fault++) {
      await expect(ask()).rejects.toMatchObject({ fault: "transient", billed: true });
    }
  });

  test("an error before any output is free", async () => {
    const fault = { error: { type: "overloaded_error", message: "Overloaded" } };
    const { ask } = await serve([{ fault }], { model, api }, { dialect });
    await expect(ask()).rejects.toMatchObject({
      fault: "transient",
      billed: false,
      badReply: false,
    });
  });

  test("sends the settings' headers, and never repeats their values", async () => {
    const headers = { "x-gateway": "Bearer hunter2-gate" };
    const reply = refusal(403, "No entry for hunter2-gate");
    const { ask, server } = await serve([reply], { model, api, headers }, { dialect });
    await expect(ask()).rejects.toThrow("No entry for [key]");
    expect(server.requests[0].headers).toMatchObject(headers);
  });

  test("lists what is served in place of a model that is not", async () => {
    const models = ["text-embedding-3", "other-1", "<!channel>", "other-2"];
    const { ask } = await serve(["Hi"], { model, api }, { dialect, models });
    const message = expect.stringContaining("It serves `other-1`, `other-2`.");
    await expect(ask()).rejects.toMatchObject({ fault: "setup", message, billed: false });
  });
});

test("moves to the Responses API when told to, and carries reasoning there", async () => {
  const { ask, server } = await serve([{ reasoning: "hm", toolCalls: [readA] }], {
    model: "gpt-5.6",
  });
  await ask(afterCalls(await ask({ tools })));
  expect(server.refused).toHaveLength(1);
  expect(server.requests[1].body.store).toBe(false);
  expect(server.requests[1].body.input[1]).toMatchObject({ encrypted_content: btoa("hm") });
});

test("gives OpenRouter its reasoning back whole", async () => {
  const reply = { reasoning: "one two", pieceSize: 2, toolCalls: [readA] };
  const { ask, server } = await serve([reply], {}, { dialect: "openrouter" });
  await ask(afterCalls(await ask({ tools })));
  expect(server.requests[1].body.messages[2].reasoning_details).toMatchObject([
    { text: "one two" },
  ]);
});

test.each([
  ["Unrecognized request argument: stream_options", "stream_options", undefined],
  ["Unsupported parameter: 'max_tokens'.", "max_completion_tokens", 2000],
  ["max_tokens is too large: 2000. This model supports at most 1024", "max_tokens", 1024],
  ["max_tokens: 2000 > 1024, which is the maximum allowed", "max_tokens", 1024],
  [
    "'max_tokens' is too large: 2000. This model's maximum context length is 2000",
    "max_tokens",
    500,
  ],
  ["`temperature` is deprecated for this model.", "temperature", undefined],
  ["Unsupported value: 'stream' does not support true", "stream", undefined],
])("adapts to and remembers: %s", async (message, field, value) => {
  const { ask, server } = await serve([refusal(400, message), "Hi"], {
    model: "x",
    temperature: 0,
  });
  await ask();
  await ask();
  const sent = server.requests.map(({ body }) => body[field]);
  expect(sent[0]).not.toEqual(value);
  expect(sent.slice(1)).toEqual([value, value]);
});

test("gives up when no adaptation helps", async () => {
  const { ask, server } = await serve(
    [refusal(400, "Unsupported: max_tokens, max_completion_tokens")],
    { model: "x" },
  );
  await expect(ask()).rejects.toMatchObject({ fault: "refused" });
  expect(server.requests).toHaveLength(2);
});

test.each(["ollama", "llamacpp", "vllm", "openrouter"] as const)(
  "falls back to text tools and drops images on %s",
  async (dialect) => {
    const call = '<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>';
    const { ask, model, server } = await serve([call], {}, { dialect, lacks: ["tools", "vision"] });
    const reply = await ask({ tools, ...withImage });
    expect(reply.toolCalls).toMatchObject([readA]);
    expect(server.requests.at(-1)?.system).toContain("## read_file");
    expect(server.requests.at(-1)?.last).toContain("cannot see");
    expect(model.vision).toBe(false);
    await ask(afterCalls(reply));
    expect(server.requests.at(-1)?.last).toBe(
      '<tool_result name="read_file">\nteal\n</tool_result>',
    );
  },
);

test.each(["chat", "responses"] as const)(
  "sends images and counts cache reads and writes on %s",
  async (api) => {
    const { ask, server } = await serve(
      [{ usage: { input: 9, output: 1, cached: 5, written: 3 } }],
      { api },
    );
    const usage = { inputTokens: 9, cachedTokens: 5, cacheWriteTokens: 3 };
    expect(await ask(withImage)).toMatchObject({ text: "", usage });
    expect(JSON.stringify(server.requests[0].body)).toContain("data:image/png;base64,AAAA");
  },
);

test("learns llama.cpp's window and forces calls there, with no key", async () => {
  const { ask, model, server } = await serve(
    ["Hi"],
    { apiKey: undefined },
    { dialect: "llamacpp" },
  );
  await ask({ tools, expectsCall: true });
  await ask({ tools, expectsCall: true });
  expect(server.requests.map(({ body }) => body.tool_choice)).toEqual([undefined, "required"]);
  expect(server.requests[0].headers.authorization).toBeUndefined();
  expect(model.contextWindow).toBe(8192);
});

test("leaves out the patterns that llama.cpp cannot make a grammar of", async () => {
  const { ask, server } = await serve(["Hi"], {}, { dialect: "llamacpp" });
  const properties = { pattern: { type: "string", pattern: "\\S" } };
  const grep = { name: "grep", description: "", parameters: { type: "object", properties } };
  expect((await ask({ tools: [grep] })).text).toBe("Hi");
  expect(server.requests.at(-1)?.body.tools[0].function.parameters).toEqual({
    type: "object",
    properties: { pattern: { type: "string" } },
  });
});

test("ends a reply that looped until its limit at the first lap, so that it is not continued", async () => {
  const lap = "assert product([2, 3]) == 6\n";
  const { ask } = await serve([{ text: `Tests:\n${lap.repeat(30)}assert pro`, finish: "length" }]);
  expect(await ask()).toMatchObject({ text: `Tests:\n${lap.trim()}`, cutOff: false });
});

test("recognises Ollama on any port", async () => {
  const { ask, model } = await serve(
    ["Hi"],
    { model: "qwen3:8b" },
    { dialect: "ollama", window: 65_536 },
  );
  await ask();
  expect([model.contextWindow, model.maxOutputTokens]).toEqual([4096, 1024]);
  await model.checkWindow?.(new AbortController().signal);
  expect(model.contextWindow).toBe(65_536);
});

test("maps a tool name that servers refuse, both ways", async () => {
  const { ask } = await serve([{ toolCalls: [{ name: "mcp_list_bugs", arguments: "" }] }]);
  const reply = await ask({ tools: [{ ...tools[0], name: "mcp:list.bugs" }] });
  expect(reply.toolCalls).toMatchObject([{ name: "mcp:list.bugs", arguments: "{}" }]);
});
