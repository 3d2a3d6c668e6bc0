// The real runtime and a real model. The first run downloads 270 MB into the user's cache.
import { afterAll, beforeAll, expect, test } from "vitest";
import { openEmbeddedModel } from "../../src/models/embedded/index.ts";
import { choiceTool } from "../../src/team/supervisor/choice.ts";
import { asking, never } from "../models/embedded/harness.ts";

const { env } = process;
const call = { signal: never };
let model: Awaited<ReturnType<typeof openEmbeddedModel>>;

beforeAll(async () => {
  model = await openEmbeddedModel({
    model: env.TROUPE_EMBEDDED_MODEL ?? "HuggingFaceTB/SmolLM2-135M-Instruct",
    hubUrl: env.HF_ENDPOINT,
    hubToken: env.HF_TOKEN,
    env,
    signal: never,
    report() {},
    onSkip() {},
  });
});
afterAll(() => model?.close());

test("answers, and reads a repeated prompt from its cache", async () => {
  const request = asking("What is the capital of France?", { maxOutputTokens: 20 });
  const shown: string[] = [];
  const first = await model.complete(request, { ...call, onText: (text) => shown.push(text) });
  expect(first.text).toContain("Paris");
  expect(shown.at(-1)).toBe(first.text);
  const { usage } = await model.complete(request, call);
  expect(usage?.cachedTokens).toBe(Number(first.usage?.inputTokens) - 1);
});

test("stops at the output limit, and refuses what does not fit", async () => {
  expect(await model.complete(asking("Tell a story.", { maxOutputTokens: 3 }), call)).toMatchObject(
    { cutOff: true, usage: { outputTokens: 3 } },
  );
  await expect(model.complete(asking("word ".repeat(9000)), call)).rejects.toMatchObject({
    fault: "overflow",
  });
});

test("can route only to a name that is offered", async () => {
  const route = choiceTool("route", "", [{ name: "Zoë" }, { name: "Xu" }], { reason: "Why." });
  const request = asking("Choose Bob.", { tools: [route], expectsCall: true });
  const { toolCalls } = await model.complete(request, call);
  expect(["Zoë", "Xu"]).toContain(JSON.parse(toolCalls[0].arguments).next);
});

test("answers again after an abort in mid-reply", async () => {
  const stop = new AbortController();
  const aborted = { signal: stop.signal, onText: () => stop.abort("finish") };
  await expect(model.complete(asking("Tell a long story."), aborted)).rejects.toBe("finish");
  const request = asking("What is the capital of France?", { maxOutputTokens: 20 });
  expect((await model.complete(request, call)).text).toContain("Paris");
});
