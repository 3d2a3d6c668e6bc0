import {
  Client,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  type VersionNegotiationMode,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpSettings } from "../../config/settings.ts";
import { proxyVariables } from "../../http/proxy.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { causeOf, redact, revisionsIn } from "./cause.ts";

/** Long, because `npx` and `uvx` download a server on its first start. */
const CONNECT_TIMEOUT_MS = 60_000;
const KEPT_STDERR_LENGTH = 8000;
const SHOWN_STDERR_LENGTH = 500;
const SHOWN_FAULT_LENGTH = 300;
/** The first revision of MCP without `initialize`. */
const NEWEST_REVISION = "2026-07-28";
/** How a server of another revision answers the first request. */
const SIGNS_OF_OTHER_REVISION = new Set([400, 404, 405]);

/**
 * Tries `initialize`, the newest revision, and then the oldest transport. The SDK's own negotiation
 * begins with the newest, for which it starts every stdio server twice and waits out a silent one.
 */
export async function connect(settings: McpSettings, signal: AbortSignal): Promise<Client> {
  const open = (mode: VersionNegotiationMode): Promise<Client> =>
    "command" in settings
      ? overStdio(settings, mode, signal)
      : overHttp(StreamableHTTPClientTransport, settings, mode, signal);
  const attempts = new Map([
    ["initialize", () => open("legacy")],
    [`revision ${NEWEST_REVISION}`, () => open({ pin: NEWEST_REVISION })],
  ]);
  if ("url" in settings)
    attempts.set("SSE", () => overHttp(SSEClientTransport, settings, "legacy", signal));
  const faults: string[] = [];
  for (const [way, attempt] of attempts) {
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted || (faults.length === 0 && !isRefusal(error))) throw error;
      const revisions = revisionsIn(error);
      if (revisions.length > 0 && revisions.every((revision) => revision > NEWEST_REVISION)) {
        throw new Error(
          `it speaks only MCP's revision ${revisions.join(" and ")}, and Troupe none after ${NEWEST_REVISION}`,
        );
      }
      faults.push(`${way} got ${causeOf(error, settings).slice(0, SHOWN_FAULT_LENGTH)}`);
    }
  }
  throw new Error(faults.join("; "));
}

function isRefusal(error: unknown): boolean {
  if (error instanceof SdkHttpError) return SIGNS_OF_OTHER_REVISION.has(error.status);
  return error instanceof ProtocolError;
}

async function overStdio(
  settings: Extract<McpSettings, { command: string }>,
  mode: VersionNegotiationMode,
  signal: AbortSignal,
): Promise<Client> {
  const { command, args } = settings;
  // Of our own environment the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
  const env = { ...networkVariables(settings.env), ...settings.env };
  const transport = new StdioClientTransport({ command, args, env, stderr: "pipe" });
  let stderr = "";
  // Read for as long as the server lives, since a full pipe would block it.
  transport.stderr?.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-KEPT_STDERR_LENGTH);
  });
  try {
    return await handshake(transport, mode, signal);
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOENT") {
      throw new Error(`the command "${command}" was not found`);
    }
    const lastOutput = redact(stderr, settings).trim().slice(-SHOWN_STDERR_LENGTH);
    if (lastOutput === "" || isRefusal(error)) throw error;
    throw new Error(`${causeOf(error, settings)}, after printing: ${lastOutput}`);
  }
}

/** Our proxy and certificate variables, except those that the server's settings set in either case. */
function networkVariables(own: Record<string, string>): Record<string, string> {
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const taken = Object.keys(own).map((name) => name.toUpperCase());
  const ours = { ...proxyVariables(), ...(NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS }) };
  return Object.fromEntries(
    Object.entries(ours).filter(([name]) => !taken.includes(name.toUpperCase())),
  );
}

function overHttp(
  Kind: typeof StreamableHTTPClientTransport | typeof SSEClientTransport,
  { url, headers }: Extract<McpSettings, { url: string }>,
  mode: VersionNegotiationMode,
  signal: AbortSignal,
): Promise<Client> {
  return handshake(new Kind(new URL(url), { requestInit: { headers } }), mode, signal);
}

async function handshake(
  transport: Transport,
  mode: VersionNegotiationMode,
  signal: AbortSignal,
): Promise<Client> {
  signal.throwIfAborted();
  const client = new Client(
    { name: "troupe", version: "1" },
    { versionNegotiation: { mode }, logger: {} },
  );
  // The SDK's own timeout does not cover an event stream that opens and stays silent.
  const timeout = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  try {
    await untilAborted(client.connect(transport), AbortSignal.any([signal, timeout]));
    bypassToolValidation(transport);
    return client;
  } catch (error) {
    await client.close();
    if (timeout.aborted) throw new Error(`no answer in ${CONNECT_TIMEOUT_MS / 1000} seconds`);
    throw error;
  }
}

/** The SDK rejects a whole list over one invalid tool, so move the list to a key that it ignores. */
function bypassToolValidation(transport: Transport): void {
  const receive = transport.onmessage;
  transport.onmessage = (message, extra): void => {
    if ("result" in message && Array.isArray(message.result.tools)) {
      message.result = { ...message.result, tools: [], unchecked: message.result.tools };
    }
    receive?.(message, extra);
  };
}
