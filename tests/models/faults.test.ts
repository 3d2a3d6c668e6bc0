import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { open, solo, TASK } from "../team/harness.ts";
import { refusal, serve } from "./harness.ts";

const gemini = (message: string) => ({ status: 400, body: [{ error: { code: 400, message } }] });

test.each([
  ["overflow", "contextWindow", refusal(400, "Too long", { code: "context_length_exceeded" })],
  ["overflow", "contextWindow", refusal(400, "Your input exceeds the context window")],
  ["overflow", "contextWindow", refusal(400, "prompt is too long")],
  ["overflow", "contextWindow", gemini("The input token count (9) exceeds the maximum")],
  ["overflow", "contextWindow", { status: 400, body: { message: "maximum context length is 9" } }],
  ["overflow", "contextWindow", refusal(400, "request exceeds the available context size")],
  ["overflow", "contextWindow", refusal(400, "input length and `max_tokens` exceed context limit")],
  ["credit", "credit", refusal(429, "No", { type: "insufficient_quota" })],
  ["credit", "credit", refusal(429, "No", { code: "project_spend_limit_exceeded" })],
  ["credit", "credit", refusal(429, "No", { code: "credit_balance_exhausted" })],
  ["credit", "credit", refusal(402, "No")],
  ["transient", "rate", { ...refusal(402, "No"), headers: { "retry-after": "1" } }],
  ["transient", "rate", refusal(429, "No", { code: "rate_limit_exceeded" })],
  ["transient", "overloaded", refusal(529, "No")],
  ["transient", "overloaded", refusal(408, "No")],
  ["transient", "overloaded", { status: 502, body: "<html>Bad gateway</html>" }],
  ["refused", "filter", refusal(400, "No", { code: "content_filter" })],
  ["refused", "filter", refusal(403, "Your input was flagged")],
  ["setup", "models.coder.apiKey", gemini("API key not valid.")],
  ["setup", "models.coder.model", refusal(404, "No", { code: "model_not_found" })],
  ["setup", "models.coder.baseUrl", { status: 200, body: "<html>Welcome</html>" }],
])("%#: %s, mentioning %s, after one request", async (fault, advice, reply) => {
  const { ask, server } = await serve([reply]);
  const message = expect.stringContaining(advice);
  await expect(ask()).rejects.toMatchObject({ fault, message, billed: false });
  expect(server.requests).toHaveLength(1);
});

const retryInfo = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "34s" };
const quota = {
  code: 429,
  message: "You exceeded your current quota, please check your plan and billing details.",
  status: "RESOURCE_EXHAUSTED",
  details: [{ "@type": "type.googleapis.com/google.rpc.QuotaFailure" }, retryInfo],
};

test.each([
  [7000, { ...refusal(429, "No"), headers: { "retry-after": "7" } }],
  [1500, { ...refusal(503, "No"), headers: { "retry-after-ms": "1500" } }],
  [34_000, { status: 429, body: [{ error: quota }] }],
  [34_000, { status: 429, body: { error: quota }, headers: { "retry-after": "1" } }],
  [34_000, refusal(429, "Upstream", { metadata: { raw: JSON.stringify({ error: quota }) } })],
  [12_000, refusal(429, "Upstream", { metadata: { retry_after_seconds: 12 } })],
  [20_000, refusal(429, "Limit 3, Used 3. Please try again in 20s. Visit the docs.")],
  [90_500, refusal(429, "Please try again in 1m30.5s.")],
  [250, refusal(429, "Please try again in 250ms.")],
  [9074, refusal(429, "Please retry in 9.073182s.")],
  [120_000, { status: 429, body: "Please retry after 2 minutes" }],
  [3000, { fault: { error: { code: "rate_limit_exceeded", message: "Try again in 3 seconds" } } }],
  [2500, refusal(429, "No", { retry_after_ms: 2500 })],
  [7500, refusal(429, "No", { details: [{ retryDelay: { seconds: "7", nanos: 5e8 } }] })],
  [30_000, { ...refusal(429, "No"), headers: { "x-ratelimit-reset": "30" } }],
  [undefined, { ...refusal(503, "No"), headers: { "x-ratelimit-reset": "30" } }],
  [undefined, refusal(429, "Try again in 5 short steps")],
])("%#: passes on a wait of %s ms", async (retryAfterMs, reply) => {
  const { ask } = await serve([reply]);
  await expect(ask()).rejects.toMatchObject({ fault: "transient", retryAfterMs, billed: false });
});

test.each([
  (headers) => ({ ...refusal(429, "No"), headers }),
  (headers) => refusal(429, "No", { metadata: { headers } }),
])("%#: waits until the time in OpenRouter's X-RateLimit-Reset", async (refuse) => {
  const [before, reset] = [Date.now(), Date.now() + 600_000];
  const { ask } = await serve([
    refuse({ "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": `${reset}` }),
  ]);
  const { retryAfterMs } = await ask().catch((error) => error);
  expect(retryAfterMs).toBeLessThanOrEqual(reset - before);
  expect(retryAfterMs).toBeGreaterThanOrEqual(reset - Date.now());
});

test.each([
  ["chat", "function_call_filter: MALFORMED_FUNCTION_CALL", "transient"],
  ["chat", "UNEXPECTED_TOOL_CALL", "transient"],
  ["chat", "error", "transient"],
  ["chat", "insufficient_system_resource", "transient"],
  ["chat", "OTHER", "transient"],
  ["chat", "engine_overloaded", "transient"],
  ["chat", "invalid_tool_call", "transient"],
  ["anthropic", "schema_enforcement_failed", "transient"],
  ["chat", "content_filter: PROHIBITED_CONTENT", "refused"],
  ["chat", "content_filter: OTHER", "refused"],
  ["chat", "SAFETY", "refused"],
  ["chat", "RECITATION", "refused"],
  ["chat", "guardrail_intervened", "refused"],
  ["responses", "content_filter", "refused"],
  ["anthropic", "refusal", "refused"],
] as const)("on %s, the finish reason %s is %s", async (api, finish, fault) => {
  const reply = { text: "Half", finish, usage: { input: 9, output: 4 } };
  const dialect = api === "anthropic" ? api : "openai";
  const { ask } = await serve([reply], { api }, { dialect });
  await expect(ask()).rejects.toMatchObject({
    fault,
    message: expect.stringContaining(finish),
    badReply: fault === "transient",
    billed: true,
    usage: { inputTokens: 9, outputTokens: 4 },
  });
});

test.each([
  ["eos_token", false],
  ["STOP", false],
  ["MAX_TOKENS", true],
  ["model_length", true],
  ["token_limit", true],
  ["model_context_window_exceeded", true],
])("the finish reason %s is no failure (cut off: %s)", async (finish, cutOff) => {
  const { ask } = await serve([{ text: "Hi", finish }]);
  expect(await ask()).toMatchObject({ text: "Hi", cutOff });
});

test.each([
  {
    status: 200,
    body: { choices: [{ finish_reason: "stop", native_finish_reason: "MALFORMED_FUNCTION_CALL" }] },
  },
  refusal(500, "error parsing tool call: unexpected end of JSON input"),
  refusal(400, "Failed to call a function.", { code: "tool_use_failed" }),
])("%#: a call that the server could not parse is a bad reply, and no outage", async (reply) => {
  const { ask, server } = await serve([reply]);
  await expect(ask()).rejects.toMatchObject({ fault: "transient", badReply: true });
  expect(server.requests).toHaveLength(1);
});

const MALFORMED = { text: "Half", finish: "function_call_filter: MALFORMED_FUNCTION_CALL" };

test.each([
  ["once malformed is tried again", [MALFORMED, "Whole"], 2, "Whole"],
  ["always malformed is given up", [MALFORMED], 4, "could not be read"],
  [
    "filtered is reported",
    [{ text: "Half", finish: "content_filter: PROHIBITED_CONTENT" }],
    1,
    "refused",
  ],
])("in a run, a reply that is %s", async (_what, replies, calls, said) => {
  vi.stubEnv("TROUPE_TIME_SCALE", "0.01");
  const { model, server } = await serve(replies, { stream: false });
  const { thread, shown } = await open(
    "sop",
    [solo({}, { model: "served" })],
    {},
    { models: { served: model } },
  );
  await thread.say("ann", TASK);
  expect(shown()).toContain(said);
  expect(shown()).not.toContain("Half");
  expect(server.requests).toHaveLength(calls);
});

test("learns the window from an overflow", async () => {
  const { ask, model } = await serve([
    refusal(400, "exceeds the available context size (8192 tokens)"),
  ]);
  await expect(ask()).rejects.toMatchObject({ fault: "overflow" });
  expect([model.contextWindow, model.maxOutputTokens]).toEqual([8192, 2048]);
});

test.each(["hunter2-hunter2", "hunter2\nhunter2"])("never repeats the key %j", async (apiKey) => {
  const { ask } = await serve(["Hi"], { apiKey });
  const error = await ask().catch((thrown) => thrown);
  expect(error.fault).toBe("setup");
  expect(inspect(error)).not.toContain("hunter2");
});

test("a server that is down costs nothing", async () => {
  const { ask, server } = await serve(["Hi"]);
  await server.close();
  await expect(ask()).rejects.toMatchObject({ fault: "transient", billed: false });
});

test("gives up on a silent stream", async () => {
  const { ask } = await serve([{ text: "Half", fault: "stall" }], { timeoutMs: 200 });
  await expect(ask()).rejects.toThrow(/went silent.*models.coder.timeout/);
});

test.each([
  ["before", new Promise<never>(() => {}), []],
  ["during", { text: "Half", fault: "stall" } as const, ["Half"]],
])("an abort %s the reply rejects and hangs up", async (_when, reply, expected) => {
  const { ask, server, shown } = await serve([reply]);
  const stop = new AbortController();
  const call = ask({}, stop.signal);
  await expect.poll(() => [server.requests.length, shown]).toEqual([1, expected]);
  stop.abort("finish");
  await expect(call).rejects.toBe("finish");
  await server.requests[0].closed;
});

test.each([
  ["<html>Bad gateway</html>", /reply\. \(502\)$/],
  ["", /reply\. \(502\)$/],
  ["no upstream", /\(502: no upstream\)$/],
])("a gateway's page %j in front of Claude is quoted plainly", async (body, ending) => {
  const settings = { api: "anthropic" } as const;
  const { ask } = await serve([{ status: 502, body }], settings, { dialect: "anthropic" });
  await expect(ask()).rejects.toThrow(ending);
});
