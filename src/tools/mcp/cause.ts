import { SdkHttpError } from "@modelcontextprotocol/client";
import type { McpSettings } from "../../config/settings.ts";

const MAX_CAUSE_LENGTH = 1000;
/** Shorter values are switches such as `1` or `debug`, and hiding them would garble the message. */
const MIN_SECRET_LENGTH = 8;

interface RpcError {
  message?: string;
  data?: { supported?: unknown };
}

/** An error as one line that is fit for a thread: servers echo the tokens that they refuse. */
export function causeOf(error: unknown, settings: McpSettings): string {
  const line = redact(describe(error), settings).replace(/\s+/g, " ").trim();
  return line.slice(0, MAX_CAUSE_LENGTH).replace(/\.$/, "").toWellFormed();
}

export function redact(text: string, settings: McpSettings): string {
  return privateValues(settings)
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, "[hidden]"), text);
}

function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof SdkHttpError) {
    const body = String(error.data.text ?? error.message);
    return `HTTP ${error.status} ${rpcErrorIn(body)?.message ?? body}`;
  }
  if (error.cause instanceof Error) return describe(error.cause);
  if (error instanceof AggregateError && error.errors.length > 0) return describe(error.errors[0]);
  return error.message.replace(/^(MCP error -?\d+: )+/, "");
}

/** The revisions of MCP that a server named as it refused ours. */
export function revisionsIn(error: unknown): string[] {
  const refusal = error instanceof SdkHttpError ? rpcErrorIn(String(error.data.text)) : error;
  const { supported } = (refusal as RpcError | undefined)?.data ?? {};
  return Array.isArray(supported) ? supported.map(String) : [];
}

function rpcErrorIn(body: string): RpcError | undefined {
  try {
    return JSON.parse(body).error;
  } catch {
    return undefined;
  }
}

function privateValues(settings: McpSettings): string[] {
  if ("command" in settings) return Object.values(settings.env);
  const headers = Object.values(settings.headers).flatMap((value) => [value, ...value.split(" ")]);
  if (!URL.canParse(settings.url)) return [settings.url, ...headers];
  // Hosted servers put their key in the path or the query.
  const url = new URL(settings.url);
  const parts = [url.href, url.password, ...url.pathname.split("/"), ...url.searchParams.values()];
  return [...parts, ...headers];
}
