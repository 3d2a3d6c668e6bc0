import { expect, onTestFinished } from "vitest";
import type { ModelSettings } from "../../src/config/settings.ts";
import { createModel } from "../../src/models/served/index.ts";
import type { Model, ModelReply, ModelRequest } from "../../src/team/model.ts";
import { type Reply, type ServerOptions, startModelServer } from "../servers/model/index.ts";

const readFile = {
  name: "read_file",
  description: "Reads a file.",
  parameters: { type: "object", properties: { path: { type: "string" } } },
};
export const tools = [readFile];
export const readA = { name: "read_file", arguments: '{"path":"a"}' };

function request(fields: Partial<ModelRequest> = {}): ModelRequest {
  const messages = [{ role: "user", text: "Hello" } as const];
  return { caller: "Alice", system: "Be brief.", messages, maxOutputTokens: 2000, ...fields };
}

/** The conversation after a reply's calls were answered, as it comes back from the store. */
export function afterCalls(reply: ModelReply): Partial<ModelRequest> {
  const { text, toolCalls, echo } = reply;
  const results = toolCalls.map(({ id }) => ({ role: "tool", toolCallId: id, text: "teal" }));
  const messages = [
    ...request().messages,
    { role: "assistant", text, toolCalls, echo },
    ...results,
  ];
  return { tools, messages: JSON.parse(JSON.stringify(messages)) };
}

export function asker(model: Model) {
  const shown: string[] = [];
  const ask = (fields?: Partial<ModelRequest>, signal = new AbortController().signal) =>
    model.complete(request(fields), { signal, onText: (text) => shown.push(text) });
  return { model, ask, shown };
}

/** The last reply repeats. Any violation fails the test. */
export async function serve(
  replies: (Reply | Promise<Reply>)[],
  settings: Partial<ModelSettings> = {},
  options: ServerOptions = {},
) {
  let next = 0;
  const server = await startModelServer(
    () => replies[Math.min(next++, replies.length - 1)],
    options,
  );
  onTestFinished(async () => {
    await server.close();
    expect(server.violations).toEqual([]);
  });
  const defaults = { model: "gpt-5-mini", baseUrl: server.url, apiKey: server.env.OPENAI_API_KEY };
  return { server, ...asker(createModel("coder", { ...defaults, ...settings })) };
}

export function refusal(status: number, message: string, fields = {}) {
  return { status, body: { error: { message, ...fields } } };
}
