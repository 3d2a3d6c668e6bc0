import { json } from "node:stream/consumers";
import { listen } from "../web/listen.ts";

interface PlainServer {
  /** An entry under `mcp`, less `approval`. */
  settings: { url: string; headers: Record<string, string> };
  close(): Promise<void>;
}

interface Message {
  id?: number | string;
  method: string;
  params?: { name?: string; arguments?: unknown; _meta?: Record<string, unknown> };
}

const WITHOUT_INITIALIZE = "2026-07-28";
const UNSUPPORTED_VERSION = -32022;

/**
 * Written without the SDK, which refuses to list a malformed tool. It speaks one revision, lists
 * `tools` as they are given, and answers a call with its name and arguments.
 */
export async function startPlainMcp(
  tools: unknown[],
  revision = "2025-06-18",
): Promise<PlainServer> {
  const isModern = revision >= WITHOUT_INITIALIZE;
  const capabilities = { tools: {} };
  const serverInfo = { name: "plain", version: "1" };
  const cache = isModern ? { ttlMs: 0, cacheScope: "private" } : {};

  function resultOf({ method, params }: Message): object {
    if (method === "initialize") return { protocolVersion: revision, capabilities, serverInfo };
    if (method === "server/discover")
      return { supportedVersions: [revision], capabilities, ...cache };
    if (method === "tools/list") return { tools, ...cache };
    if (method !== "tools/call") return {};
    return {
      content: [{ type: "text", text: `${params?.name} ${JSON.stringify(params?.arguments)}` }],
    };
  }

  const server = await listen(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const message = (await json(request)) as Message;
    const send = (status: number, body: object): void => {
      response.writeHead(status, { "content-type": "application/json" });
      response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...body }));
    };
    const requested = message.params?._meta?.["io.modelcontextprotocol/protocolVersion"];
    if (message.id === undefined) response.writeHead(202).end();
    else if (isModern && requested !== revision) {
      const data = { supported: [revision], requested };
      send(400, {
        error: { code: UNSUPPORTED_VERSION, message: "Unsupported protocol version", data },
      });
    } else
      send(200, { result: { ...resultOf(message), ...(isModern && { resultType: "complete" }) } });
  });
  return { settings: { url: `http://${server.host}/mcp`, headers: {} }, close: server.close };
}
