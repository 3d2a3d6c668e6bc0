import {
  type Client,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Tool, ToolGroup, ToolResult } from "../../team/tool.ts";
import { describeError } from "../../team/util/errors.ts";
import { renameArguments } from "./argument-names.ts";
import { causeOf } from "./cause.ts";
import { toolResult } from "./result.ts";
import { repairSchema } from "./schema.ts";
import type { Server } from "./server.ts";
import { toolName } from "./tool-name.ts";

const MAX_PAGES = 100;
const MAX_DESCRIPTION_LENGTH = 2000;
const CALL_TIMEOUTS = {
  timeout: 5 * 60_000,
  resetTimeoutOnProgress: true,
  maxTotalTimeout: 30 * 60_000,
  // A server reports progress only to a caller that listens.
  onprogress: (): void => {},
};
/** Errors by which a server says that it did not start the call. */
const REFUSALS = new Set<number>([
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
]);

/** `unchecked` is where `connect` puts the tools. */
const pageSchema = z.object({ unchecked: z.array(z.unknown()), nextCursor: z.string().nullish() });
const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const listedSchema = z
  .object({
    name: z.string().catch(""),
    title: lenient(z.string()),
    description: lenient(z.string()),
    inputSchema: z.unknown().optional(),
    annotations: lenient(z.record(z.string(), z.unknown())),
    execution: lenient(z.record(z.string(), z.unknown())),
  })
  .catch({ name: "" });
type Listed = z.output<typeof listedSchema>;

export async function toolGroup(
  server: Server,
  serverNames: readonly string[],
  signal: AbortSignal,
): Promise<ToolGroup> {
  const subject = `The MCP server "${server.name}"`;
  const check = `Check mcp.${server.name} in troupe.yaml.`;
  let listed: Listed[];
  try {
    listed = await listTools(await server.client(signal), signal);
  } catch (error) {
    signal.throwIfAborted();
    return { off: `${subject} is not available: ${causeOf(error, server.settings)}. ${check}` };
  }
  const tools: Tool[] = [];
  const faults: string[] = [];
  for (const tool of listed) {
    try {
      tools.push(asTool(server, tool, serverNames));
    } catch (error) {
      faults.push(`${JSON.stringify(tool.name)}, as ${describeError(error)}`);
    }
  }
  if (faults.length === 0)
    return tools.length > 0 ? { tools } : { off: `${subject} has no tools. ${check}` };
  const leftOut = `${subject} has tools that are left out: ${causeOf(faults.join("; "), server.settings)}.`;
  return tools.length > 0 ? { tools, leftOut } : { off: leftOut };
}

/** Sorted, because providers cache a prompt only while its tools keep their order. */
async function listTools(client: Client, signal: AbortSignal): Promise<Listed[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const byName = new Map<string, Listed>();
  let cursor: string | null | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const request = { method: "tools/list", params: cursor ? { cursor } : {} };
    const page = await cancellable(signal, (own) =>
      client.request(request, pageSchema, { signal: own }),
    );
    for (const entry of page.unchecked) {
      const tool = listedSchema.parse(entry);
      byName.set(tool.name, tool);
    }
    cursor = page.nextCursor;
    if (!cursor) return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  throw new Error(`its list of tools goes on for more than ${MAX_PAGES} pages`);
}

/** Throws the reason why the tool cannot be offered. */
function asTool(server: Server, tool: Listed, serverNames: readonly string[]): Tool {
  if (tool.name === "") throw new Error("it has no name");
  if (tool.execution?.taskSupport === "required") throw new Error("it runs only as an MCP task");
  const { parameters, restore } = renameArguments(repairSchema(tool.inputSchema));
  const description = tool.description || tool.title || tool.name;
  return {
    name: toolName(server.name, tool.name, serverNames),
    description: description.slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed(),
    parameters,
    approval: server.settings.approval,
    repeatable: isRepeatable(tool),
    readOnly: tool.annotations?.readOnlyHint === true,
    run: (args, { signal }) => call(server, tool, restore(args), signal),
  };
}

function isRepeatable({ annotations }: Listed): boolean {
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}

async function call(
  server: Server,
  tool: Listed,
  args: Record<string, unknown>,
  signal: AbortSignal,
): Promise<ToolResult> {
  let sent = false;
  try {
    const client = await server.client(signal);
    sent = true;
    const { name, inputSchema } = tool;
    // The output schema is left out: a mismatch would make a successful call look failed.
    const toolDefinition = { name, inputSchema } as McpTool;
    const result = await cancellable(signal, (own) =>
      client.callTool({ name, arguments: args }, { ...CALL_TIMEOUTS, toolDefinition, signal: own }),
    );
    return toolResult(result);
  } catch (error) {
    signal.throwIfAborted();
    const fault = `The call to the MCP server "${server.name}" failed: ${causeOf(error, server.settings)}.`;
    return { failed: true, text: `${fault} ${advice(tool, error, sent)}` };
  }
}

function advice(tool: Listed, error: unknown, sent: boolean): string {
  if (!sent) return "The call was not sent. Try again later, or go on without it and say so.";
  if (error instanceof ProtocolError && REFUSALS.has(error.code)) {
    return "Check the arguments against the tool's description, and call it again.";
  }
  if (isRepeatable(tool)) return "It is safe to try again.";
  return "Outcome unknown: it may have taken effect. Check whether it did before you call it again.";
}

/**
 * Gives a request a signal of its own. The SDK never removes its listener, so on a run's signal
 * it would pile them up, and at the abort cancel requests that ended long ago.
 */
async function cancellable<T>(
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const own = new AbortController();
  const abort = (): void => own.abort("The run was stopped.");
  signal.addEventListener("abort", abort);
  try {
    return await request(own.signal);
  } finally {
    signal.removeEventListener("abort", abort);
  }
}
