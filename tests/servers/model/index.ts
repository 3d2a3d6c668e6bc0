import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { aboutServer } from "./about.ts";
import { renderChat } from "./chat.ts";
import { renderMessage } from "./messages.ts";
import { PromptCache } from "./prompt-cache.ts";
import { API_KEY, refusalOf } from "./refusals.ts";
import { renderResponse } from "./responses.ts";
import { toolNamesOf, turnsOf } from "./turns.ts";
import type {
  Answer,
  Body,
  FullAnswer,
  ModelServer,
  RawReply,
  Reply,
  SeenRequest,
  ServerOptions,
  Tokens,
} from "./types.ts";
import { violationsOf } from "./violations.ts";

export type { ModelServer, Reply, SeenRequest, ServerOptions } from "./types.ts";

const RENDERERS = { chat: renderChat, responses: renderResponse, anthropic: renderMessage };

function apiAt(path: string, { dialect }: ServerOptions): SeenRequest["api"] | undefined {
  if (path.endsWith("/chat/completions")) return "chat";
  if (path.endsWith("/responses")) return "responses";
  return path === "/v1/messages" && dialect === "anthropic" ? "anthropic" : undefined;
}

function providerEnv(origin: string, { dialect }: ServerOptions): Record<string, string> {
  if (dialect === "anthropic") return { ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: API_KEY };
  if (dialect === "gemini") return { GEMINI_API_KEY: API_KEY };
  if (dialect === "openrouter") return { OPENROUTER_API_KEY: API_KEY };
  return dialect === "ollama" ? { OLLAMA_HOST: origin } : { OPENAI_API_KEY: API_KEY };
}

function describe(
  { api, body }: Pick<SeenRequest, "api" | "body">,
  request: IncomingMessage,
  response: ServerResponse,
): SeenRequest {
  const closed = new Promise<void>((resolve) => {
    response.on("close", () => {
      if (!response.writableEnded) resolve();
    });
  });
  const turns = turnsOf(body, api);
  return {
    api,
    body,
    path: request.url ?? "",
    headers: request.headers,
    system: turns.find((turn) => turn.role === "system")?.text ?? "",
    text: turns.map((turn) => turn.text).join("\n"),
    last: turns.at(-1)?.text ?? "",
    toolNames: toolNamesOf(body),
    closed,
  };
}

function sendRaw(response: ServerResponse, { status, body, headers }: RawReply): void {
  const isText = typeof body === "string";
  response.writeHead(status, {
    "content-type": isText ? "text/plain" : "application/json",
    ...headers,
  });
  response.end(isText ? body : JSON.stringify(body));
}

function fillIn(
  answer: Answer,
  seen: SeenRequest,
  serial: number,
  counted?: Partial<Tokens>,
): FullAnswer {
  const text = answer.text ?? "";
  const calls = (answer.toolCalls ?? []).map((call, index) => ({
    id: `call_${serial}_${index}`,
    name: call.name,
    arguments: typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments),
  }));
  const written = text + calls.map((call) => call.arguments).join("");
  const usage = { input: Math.ceil(seen.text.length / 4), output: Math.ceil(written.length / 4) };
  return { usage: { ...usage, ...counted }, ...answer, text, calls };
}

async function sendAnswer(
  response: ServerResponse,
  answer: FullAnswer,
  { api, body }: SeenRequest,
  { dialect = "openai" }: ServerOptions,
): Promise<void> {
  const rendered = RENDERERS[api](answer, body, dialect);
  if (!body.stream || answer.plain) {
    sendRaw(response, { status: 200, body: rendered.whole });
    return;
  }
  const send = (event: Body) => {
    if (dialect === "openrouter") response.write(": OPENROUTER PROCESSING\n\n");
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of rendered.content) {
    send(event);
    if (answer.pieceMs) await sleep(answer.pieceMs);
    if (response.destroyed) return;
  }
  if (answer.fault === "stall") return;
  if (answer.fault === "drop") {
    response.write("\n", () => response.destroy());
    return;
  }
  if (typeof answer.fault === "object")
    send(api === "anthropic" ? { type: "error", ...answer.fault } : answer.fault);
  if (!answer.fault) rendered.ending.forEach(send);
  response.end(api === "chat" && !answer.fault ? "data: [DONE]\n\n" : "");
}

/** A model server on loopback whose replies the test scripts. A reply that never settles hangs the call. */
export async function startModelServer(
  respond: (request: SeenRequest) => Reply | Promise<Reply>,
  options: ServerOptions = {},
): Promise<ModelServer> {
  const requests: SeenRequest[] = [];
  const refused: SeenRequest[] = [];
  const violations: string[] = [];
  const bill: Tokens[] = [];
  const cache = new PromptCache();
  const loaded = new Set<string>();

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (options.dialect === "llamacpp") response.setHeader("server", "llama.cpp");
    const [path = ""] = (request.url ?? "").split("?");
    const body: Body = JSON.parse((await readText(request)) || "null");
    const api = request.method === "POST" ? apiAt(path, options) : undefined;
    if (!api) return sendRaw(response, aboutServer(path, body, options, loaded));
    const seen = describe({ api, body }, request, response);
    violations.push(...violationsOf(body, api));
    const refusal = refusalOf(seen, options);
    if (refusal) {
      refused.push(seen);
      return sendRaw(response, refusal);
    }
    const serial = requests.push(seen);
    const reply = await respond(seen);
    const answer = typeof reply === "string" ? { text: reply } : reply;
    if ("status" in answer) return sendRaw(response, answer);
    const isClaude = api === "anthropic" || body.model.startsWith("anthropic/");
    const full = fillIn(answer, seen, serial, isClaude ? cache.count(body) : undefined);
    if (full.usage) bill.push(full.usage);
    await sendAnswer(response, full, seen, options);
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) => {
      // A client that dies while it is still sending has broken no rule.
      if (!request.complete) return;
      const message = `the test server failed: ${error}`;
      violations.push(message);
      if (response.headersSent) response.destroy();
      else sendRaw(response, { status: 400, body: { error: { message } } });
    });
  });
  // On a loaded machine an idle connection could close just as the client reuses it.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `${origin}/v1`;
  return {
    url,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: API_KEY, TROUPE_MODEL: "gpt-5-mini" },
    providerEnv: providerEnv(origin, options),
    bill,
    requests,
    refused,
    violations,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
