import type { Usage } from "../team/model.ts";
import { isRecord } from "../team/text/text.ts";
import type { Fields } from "./json.ts";
import { resetOf, retryAfterOf } from "./retry-after.ts";

const NEVER_CONNECTED =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|SSL|bad port/;

interface Details {
  status?: number | undefined;
  /** The error's code and type, joined: servers disagree about which of the two says what. */
  code?: string;
  param?: string | undefined;
  retryAfterMs?: number | undefined;
  billed?: boolean;
  usage?: Usage | undefined;
}

/** What went wrong, in the server's own words, which may quote the key. It never leaves this folder. */
export class Failure extends Error {
  /** The last three are what a finish reason said of a reply that did arrive. */
  readonly kind:
    | "answered"
    | "unreachable"
    | "barred"
    | "redirected"
    | "silent"
    | "broken"
    | "foreign"
    | "malformed"
    | "filtered"
    | "failed";
  readonly details: Details;

  constructor(kind: Failure["kind"], message = "", details: Details = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }

  get words(): string {
    return `${this.details.code ?? ""} ${this.details.param ?? ""} ${this.message}`;
  }
}

/** Reads `{error: {…}}`, Gemini's array of those, vLLM's bare fields, and plain text. */
export function failureFrom(body: unknown, known: Details = {}, headers?: Headers): Failure {
  // A limit's headers come with any answer, and say nothing of when another kind of trouble ends.
  const reset = (known.status ?? 429) === 429 ? resetOf(body, headers) : undefined;
  const details = { ...known, retryAfterMs: retryAfterOf(body, headers) ?? reset };
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const error = isRecord(outer) && outer.error ? outer.error : outer;
  if (!isRecord(error)) return new Failure("answered", String(error ?? ""), details);
  const said = error.message ?? error.detail ?? error;
  // OpenRouter keeps its upstream's words apart from its own.
  const upstream = isRecord(error.metadata) ? error.metadata.raw : undefined;
  const message = [said, upstream]
    .filter(Boolean)
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)));
  return new Failure("answered", message.join(": "), {
    ...details,
    status: details.status ?? (typeof error.code === "number" ? error.code : undefined),
    code: [error.code, error.type, error.status].filter(Boolean).join(" "),
    param: typeof error.param === "string" ? error.param : undefined,
  });
}

/** The Failure behind an error, which `fetch` and the SDKs wrap in their own. */
export function failureIn(error: unknown): Failure | undefined {
  if (error instanceof Failure) return error;
  return error instanceof Error ? failureIn(error.cause) : undefined;
}

export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.cause) return rootCause(error.cause);
  return "code" in error && typeof error.code === "string" ? error.code : error.message;
}

/** The request did not leave, so it cannot be billed. */
export function neverConnected(error: unknown): boolean {
  return NEVER_CONNECTED.test(rootCause(error));
}

/** A proxy before a local server may refuse every path but `/v1`. That counts as an empty answer, unlike an outage. */
export function unlessBarred(error: unknown): Fields {
  const status = error instanceof Failure ? (error.details.status ?? 0) : 0;
  if (status >= 400 && status <= 405 && !/model.*not found/i.test(String(error))) return {};
  throw error;
}
