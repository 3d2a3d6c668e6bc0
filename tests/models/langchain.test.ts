import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { expect, test } from "vitest";
import { fromLangChain } from "../../src/models/langchain/index.ts";
import { afterCalls, asker, readA, tools } from "./harness.ts";

class Scripted extends BaseChatModel {
  constructor(fields) {
    super(fields);
    this.respond = fields.respond;
    this.maxTokens = fields.maxTokens;
  }
  _llmType() {
    return "scripted";
  }
  async _generate(messages, options) {
    const message = await this.respond(messages, options.tools, this.maxTokens);
    return { generations: [{ text: "", message }] };
  }
}

class WithTools extends Scripted {
  bindTools(bound) {
    return this.withConfig({ tools: bound });
  }
}

test("runs a tool loop within the output limit", async () => {
  const seen = [];
  const respond = (messages, bound, limit) => {
    seen.push([messages.map((message) => message.type).join(), bound[0].function.name, limit]);
    return new AIMessage({
      content: "",
      tool_calls: [{ name: "read_file", args: { path: "a" } }],
      usage_metadata: { input_tokens: 5, output_tokens: 2, total_tokens: 7 },
    });
  };
  const { ask } = asker(fromLangChain(new WithTools({ respond })));
  const reply = await ask({ tools });
  expect(reply).toMatchObject({ toolCalls: [readA], usage: { inputTokens: 5, outputTokens: 2 } });
  await ask(afterCalls(reply));
  expect(seen[1]).toEqual(["system,human,ai,tool", "read_file", 2000]);
});

test("a model without bindTools calls tools through text", async () => {
  const respond = ([system]) => {
    expect(system.content).toContain("## read_file");
    return new AIMessage('<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>');
  };
  const { ask } = asker(fromLangChain(new Scripted({ respond })));
  expect((await ask({ tools })).toolCalls).toMatchObject([readA]);
});

test("streams without reasoning", async () => {
  const { ask, shown } = asker(
    fromLangChain(new FakeListChatModel({ responses: ["<think>x</think>Hi"] })),
  );
  expect([(await ask()).text, shown]).toEqual(["Hi", ["H", "Hi"]]);
});

test("maps a provider's error", async () => {
  const respond = () => Promise.reject(Object.assign(new Error("No"), { status: 401 }));
  const { ask } = asker(fromLangChain(new Scripted({ respond })));
  await expect(ask()).rejects.toMatchObject({ fault: "setup" });
});

test("an abort does not wait for the model", async () => {
  const stop = new AbortController();
  const respond = () => new Promise(() => stop.abort("finish"));
  const { ask } = asker(fromLangChain(new Scripted({ respond })));
  await expect(ask({}, stop.signal)).rejects.toBe("finish");
});
