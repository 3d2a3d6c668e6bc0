import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EmbeddedModel } from "../../../src/models/embedded/embedded-model.ts";
import { Engine } from "../../../src/models/embedded/engine.ts";
import { RuntimeFault } from "../../../src/models/embedded/runtime.ts";
import { withoutEcho, withoutLoop } from "../../../src/models/repetition.ts";
import { choiceTool } from "../../../src/team/supervisor/choice.ts";
import { asking, FAKE_RUNTIME, GGUF, never, tempFolder, writeFolder } from "./harness.ts";

const call = { signal: never };

async function openModel(runtime = FAKE_RUNTIME) {
  const folder = writeFolder(tempFolder(), { "tiny.gguf": GGUF });
  const engine = new Engine(runtime, join(folder, "tiny.gguf"));
  onTestFinished(() => engine.close());
  await engine.start();
  return new EmbeddedModel("tinyllama", engine);
}

test("streams, counts tokens, reuses the shared prefix and keeps to its limits", async () => {
  const model = await openModel();
  expect([model.contextWindow, model.maxOutputTokens, model.cost()]).toEqual([4096, 1024, 0]);
  const shown: string[] = [];
  expect(await model.complete(asking("Hi!"), { ...call, onText: (t) => shown.push(t) })).toEqual({
    text: "Hi!",
    toolCalls: [],
    cutOff: false,
    usage: { inputTokens: 14, outputTokens: 3, cachedTokens: 0 },
  });
  expect(shown).toEqual(["H", "Hi", "Hi!"]);
  expect(await model.complete(asking("Hello", { maxOutputTokens: 2 }), call)).toMatchObject({
    text: "He",
    cutOff: true,
    usage: { cachedTokens: 11 },
  });
  await expect(model.complete(asking("x".repeat(4000)), call)).rejects.toMatchObject({
    fault: "overflow",
  });
  expect(await model.complete(asking("loop"), call)).toMatchObject({
    text: "Again and again.",
    cutOff: false,
  });
});

test("keeps reasoning out of a reply, and out of what is shown of it", async () => {
  const model = await openModel();
  const shown: string[] = [];
  const options = { ...call, onText: (text) => shown.push(text) };
  const reply = await model.complete(asking("<think>secret</think>Hi"), options);
  expect([reply.text, shown]).toEqual(["Hi", ["H", "Hi"]]);
});

test("routes by grammar, and calls other tools through text", async () => {
  const model = await openModel();
  const route = choiceTool("route", "", [{ name: "Bob" }], { reason: "", instruction: "" });
  const routed = await model.complete(asking("Who?", { tools: [route], expectsCall: true }), call);
  expect(routed.toolCalls.map(({ name, arguments: args }) => [name, JSON.parse(args)])).toEqual([
    [
      "route",
      { next: { type: "string", enum: ["Bob"] }, reason: { type: "string", maxLength: 160 } },
    ],
  ]);

  const tools = [{ name: "read_file", description: "Reads.", parameters: {} }];
  const written = 'Looking.\n<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>';
  expect(await model.complete(asking(written, { tools }), call)).toMatchObject({
    text: "Looking.",
    toolCalls: [{ name: "read_file", arguments: '{"path":"a"}' }],
  });
  expect((await model.complete(asking("history", { tools }), call)).text).toContain("## read_file");
});

test("takes calls in turn, and an abort frees both the caller and the model", async () => {
  const model = await openModel();
  const [running, queued] = [new AbortController(), new AbortController()];
  let shown = "";
  const onText = (text: string) => {
    shown = text;
  };
  const first = model.complete(asking("hang"), { signal: running.signal, onText });
  const second = model.complete(asking("hang"), { signal: queued.signal });
  const rest = ["three", "four"].map((text) => model.complete(asking(text), call));
  await expect.poll(() => shown).toBe("hang");
  queued.abort("not wanted");
  await expect(second).rejects.toBe("not wanted");
  running.abort("finish");
  await expect(first).rejects.toBe("finish");
  expect((await Promise.all(rest)).map(({ text }) => text)).toEqual(["three", "four"]);
});

test("a runtime that blocks holds up neither an abort nor closing", async () => {
  const model = await openModel();
  const stop = new AbortController();
  const onText = (text: string) => text === "block" && stop.abort("finish");
  await expect(model.complete(asking("block"), { signal: stop.signal, onText })).rejects.toBe(
    "finish",
  );
  await model.close();
  await expect(model.complete(asking("Hi"), call)).rejects.toThrow("Troupe is stopping");
});

test("answers again after an error, and after a crash", async () => {
  const model = await openModel();
  await expect(model.complete(asking("throw"), call)).rejects.toMatchObject({
    fault: "refused",
    message: "tinyllama could not answer: No KV slot",
  });
  await expect(model.complete(asking("crash"), call)).rejects.toMatchObject({ fault: "transient" });
  expect((await model.complete(asking("Back"), call)).text).toBe("Back");
});

test("a runtime that does not load is told from a model that does not", async () => {
  await expect(openModel(join(tempFolder(), "missing.mjs"))).rejects.toThrow(RuntimeFault);
});

test("a loop is cut to one lap, and its code block closed", () => {
  const lap = "def test_empty():\n    assert product([]) == 1\n\n";
  expect(withoutLoop(`\`\`\`python\nx = 1\n\n${lap.repeat(12)}def te`)).toBe(
    `\`\`\`python\nx = 1\n\n${lap.trimEnd()}\n\`\`\``,
  );
});

test("ordinary repetition is no loop", () => {
  const asserts = Array.from({ length: 40 }, (_, n) => `assert double(${n}) == ${2 * n}\n`);
  for (const text of [asserts.join(""), "-".repeat(120), "[0, 0, 0],\n".repeat(9), ""]) {
    expect(withoutLoop(text)).toBeUndefined();
  }
});

test("a reply that goes on into a copy of the prompt ends before it", () => {
  const prompt = "[Ana, a person]\nhi\n\n[Your turn]\nGreet her.";
  expect(withoutEcho("Hello.\n\n[Your turn]\nGre", prompt)).toBe("Hello.");
  expect(withoutEcho("Use this:\n[Service]\nUser=ana", prompt)).toBeUndefined();
});
