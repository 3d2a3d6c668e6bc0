import { tool } from "@langchain/core/tools";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { calls, gate, open, solo, TASK, textOf } from "../harness.ts";

const own = (run, more = {}) => ({
  name: "act",
  description: "",
  parameters: {},
  run: vi.fn(run),
  ...more,
});
const add = tool(async ({ a, b }) => a + b, {
  name: "add",
  description: "Adds.",
  schema: z.object({ a: z.number(), b: z.number() }),
});
const withTools = (tools, replies) => open("sop", [solo({ tools })], { Alice: replies });
const lastResult = (model) =>
  model.requests.at(-1).messages.findLast(({ role }) => role === "tool").text;

test("a LangChain tool is offered and run, and each request extends the last", async () => {
  const { thread, model } = await withTools([add], [calls("add", { a: 2, b: 3 }), "Five."]);
  await thread.say("ann", TASK);
  const [first, second] = model.requests;
  expect(first.tools).toMatchObject([{ name: "add", parameters: { required: ["a", "b"] } }]);
  expect(second.messages).toMatchObject([
    ...first.messages,
    { role: "assistant" },
    { role: "tool", text: "5" },
  ]);
  expect(thread.transcript().at(-1)).toBe("Alice: Five.");
});

test("a message between two calls is in the next request, and gone once deleted", async () => {
  let id = "";
  const act = own(async () => {
    if (id) await thread.delete(id);
    else id = await thread.send("ben", "use metres");
    return "ok";
  });
  const { thread, model } = await withTools([act], [calls("act"), calls("act", { n: 2 }), "Done."]);
  await thread.say("ann", TASK);
  expect(model.requests[1].messages.at(-1)).toEqual({
    role: "user",
    text: "[ben, a person]\nuse metres",
  });
  expect(textOf(model.requests[2])).not.toContain("use metres");
});

test.each([
  [calls("add", '{"a": 1,'), "not a valid JSON object"],
  [{ ...calls("add", { a: 1, b: 2 }), cutOff: true }, "cut off at the output limit"],
  [calls("add", { a: "one" }), "add failed"],
  [calls("subtract"), "There is no tool called subtract. The tools are: add."],
])("a bad call goes back to the model: %j", async (call, advice) => {
  const { thread, model } = await withTools([add], [call, "Sorry."]);
  expect((await thread.say("ann", TASK)).status).toBe("finished");
  expect(lastResult(model)).toContain(advice);
});

test.each([
  [undefined, "(No output.)"],
  [null, "null"],
  [{ rows: 2 }, '{"rows":2}'],
])("a tool may return %j", async (output, text) => {
  const { thread, model } = await withTools([own(async () => output)], [calls("act"), "Done."]);
  expect((await thread.say("ann", TASK)).status).toBe("finished");
  expect(lastResult(model)).toBe(text);
});

test("the same call for ever comes to an end", async () => {
  const act = own(async () => "same");
  const { thread } = await open("sop", [solo({ tools: [act] })], () => calls("act"));
  expect((await thread.say("ann", TASK)).status).toBe("finished");
  expect(act.run).toHaveBeenCalledTimes(3);
});

test.each([
  ["Approve", 1, "sent"],
  ["Refuse", 0, "ben refused this call"],
])("a call that needs approval shows its arguments and waits: %s", async (label, times, result) => {
  const act = own(async () => "sent", { approval: true });
  const { thread, model, shown } = await withTools([act], [calls("act", { to: "all" }), "Done."]);
  expect((await thread.say("ann", TASK)).status).toBe("waiting");
  expect(shown()).toContain('"to": "all"');
  await thread.restart();
  expect(await thread.press("ben", label)).toMatchObject({ status: "finished", modelCalls: 2 });
  expect(act.run).toHaveBeenCalledTimes(times);
  expect(lastResult(model)).toContain(result);
});

test("ask_person waits for an answer, which a deletion takes back", async () => {
  const act = own(async () => {
    await thread.delete(await answer);
    return "ok";
  });
  const { thread, model } = await withTools(
    ["ask", act],
    [calls("ask_person", { question: "Colour?" }), calls("act"), "Done."],
  );
  expect(await thread.say("ann", TASK)).toMatchObject({ status: "waiting", reason: "Colour?" });
  const answer = thread.send("ann", "vermilion");
  await answer;
  await thread.settled();
  expect(textOf(model.requests[1])).toContain("vermilion");
  expect(textOf(model.requests[2])).not.toContain("vermilion");
  expect(JSON.stringify(await thread.events())).not.toContain("vermilion");
});

test.each([
  [false, 1, "Outcome unknown"],
  [true, 2, "again"],
])("a restart in the middle of a call, repeatable: %s", async (repeatable, times, result) => {
  const held = gate();
  const act = own(async () => "again", { repeatable });
  act.run.mockImplementationOnce(held.step);
  const { thread, model } = await withTools([act], [calls("act"), "Done."]);
  await thread.send("ann", TASK);
  await held.reached;
  await thread.restart();
  expect((await thread.settled()).modelCalls).toBe(2);
  expect(act.run).toHaveBeenCalledTimes(times);
  expect(lastResult(model)).toContain(result);
});

const call = (name, n) => ({ name, arguments: { n } });
const results = (model) =>
  model.requests.at(-1).messages.flatMap(({ role, text }) => (role === "tool" ? [text] : []));

test("reads in one reply run together, never beside a write, and are told in order", async () => {
  const log: string[] = [];
  let release = () => {};
  const second = new Promise<void>((resolve) => {
    release = resolve;
  });
  const run = async ({ n }) => {
    log.push(`+${n}`);
    // The first cannot end until the second has.
    await (n === 1 ? second : new Promise(setImmediate));
    log.push(`-${n}`);
    if (n === 2) release();
    return `result ${n}`;
  };
  const toolCalls = [call("look", 1), call("look", 2), call("act", 3), call("look", 4)];
  const tools = [own(run, { name: "look", readOnly: true }), own(run)];
  const { thread, model } = await withTools(tools, [{ toolCalls }, "Done."]);
  await thread.say("ann", TASK);
  expect(log.join(" ")).toBe("+1 +2 -2 -1 +3 -3 +4 -4");
  expect(results(model)).toEqual(["result 1", "result 2", "result 3", "result 4"]);
});

test("a restart among reads repeats only the one that had not ended", async () => {
  const held = gate();
  const look = own(async ({ n }) => `result ${n}`, { readOnly: true, repeatable: true });
  look.run.mockImplementationOnce(held.step);
  const toolCalls = [call("act", 1), call("act", 2)];
  const { thread, model } = await withTools([look], [{ toolCalls }, "Done."]);
  await thread.send("ann", TASK);
  await vi.waitUntil(
    async () => JSON.stringify(await thread.events()).includes("result 2"),
    20_000,
  );
  await thread.restart();
  await thread.settled();
  expect(look.run.mock.calls.map(([{ n }]) => n)).toEqual([1, 2, 1]);
  expect(results(model)).toEqual(["result 1", "result 2"]);
});

test("stop between two calls runs no second one", async () => {
  const act = own(async () => {
    await thread.send("ann", "@Troupe stop");
    return "ok";
  });
  const once = { name: "act", arguments: {} };
  const { thread } = await withTools([act], [{ toolCalls: [once, once] }]);
  expect(await thread.say("ann", TASK)).toMatchObject({ status: "paused", modelCalls: 1 });
  expect(act.run).toHaveBeenCalledTimes(1);
});

test("code can narrow the tools of a request, hear the model's calls and make its own", async () => {
  const act = own(async () => "mine");
  const run = async (context) => {
    const heard = [];
    await context.ask("Go", {
      tools: ["add"],
      onTool: (name, _, { failed }) => heard.push(`${name} ${failed ?? "ran"}`),
    });
    return `${heard} ${(await context.tool("act")).text}`;
  };
  const { thread } = await open("sop", [solo({ tools: [add, act], run })], {
    Alice: [calls("add", { a: 1, b: 1 }), calls("act"), "Done."],
  });
  await thread.say("ann", TASK);
  expect(thread.transcript().at(-1)).toBe("Alice: add ran,act true mine");
});
