import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createModel } from "../../../src/models/served/index.ts";

async function ask(api: "chat" | "anthropic", handle: RequestListener) {
  const server = createServer((request, response) => {
    request.resume().on("end", () => handle(request, response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const messages = [{ role: "user" as const, text: "Hello" }];
  return createModel("default", { model: "m", api, baseUrl, apiKey: "key" }).complete(
    { caller: "Alice", system: "", messages, maxOutputTokens: 100 },
    { signal: new AbortController().signal },
  );
}

test.each(["chat", "anthropic"] as const)(
  "a %s server that takes the request and hangs up before its headers may bill it",
  async (api) => {
    const asked = ask(api, (request) => request.socket.destroy());
    await expect(asked).rejects.toMatchObject({ fault: "transient", billed: true });
  },
);

test("the output count with which a Messages stream opens is not taken for the last", async () => {
  const events = [
    { type: "message_start", message: { usage: { input_tokens: 9, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "At length." } },
    { type: "message_delta", delta: { stop_reason: "end_turn" } },
    { type: "message_stop" },
  ];
  const { usage } = await ask("anthropic", (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      events.map((each) => `event: ${each.type}\ndata: ${JSON.stringify(each)}\n\n`).join(""),
    );
  });
  expect(usage).toMatchObject({ inputTokens: 9, outputTokens: 0 });
});
