// A server that speaks only revision 2026-07-28, on the official SDK. As a program it serves stdio.
import { fileURLToPath } from "node:url";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function createGreeter() {
  const server = new McpServer({ name: "greeter", version: "1" });
  // Over HTTP this argument must be repeated in a header, or the server refuses the call.
  const inputSchema = z.object({ name: z.string().meta({ "x-mcp-header": "Name" }) });
  server.registerTool("greet", { inputSchema }, ({ name }) => ({
    content: [{ type: "text", text: `Hello, ${name}` }],
  }));
  return server;
}

export const script = fileURLToPath(import.meta.url);
export const handler = createMcpHandler(createGreeter, { legacy: "reject" });

if (process.argv[1] === script) serveStdio(createGreeter, { legacy: "reject" });
