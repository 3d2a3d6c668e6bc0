import { signal } from "@preact/signals";
import { storedSignal } from "./signal.ts";

export const token = storedSignal("token");
export const myName = storedSignal("name");
/** Set once this browser's person has chosen a name. It stays the same when the name changes. */
export const myId = storedSignal("person");
export const isLockedOut = signal(false);

/** A link's token, to try if the kept one is refused. The link may be older than that one. */
let offered = "";

export class ApiError extends Error {
  /** 0 when the server could not be reached. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Call {
  method?: string;
  body?: object;
  signal?: AbortSignal;
}

export async function request(path: string, call: Call = {}): Promise<Response> {
  const { body, signal, method = body ? "POST" : "GET" } = call;
  const used = token.value;
  const response = await fetch(path, {
    method,
    signal,
    body: body instanceof FormData ? body : body && JSON.stringify(body),
    headers: {
      authorization: `Bearer ${encodeURIComponent(used)}`,
      "x-troupe-name": encodeURIComponent(myName.value),
      "x-troupe-person": encodeURIComponent(myId.value),
    },
  }).catch(() => {
    throw new ApiError(0, "Troupe cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401 && used === token.value) {
    if (offered && offered !== used) token.value = offered;
    else isLockedOut.value = true;
    offered = "";
  }
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error ?? `The server answered ${response.status}.`);
}

export async function ask<T = unknown>(path: string, call?: Call): Promise<T> {
  return (await request(path, call)).json();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Takes the token from a printed address, or by itself. */
export function unlockWith(given: string): void {
  offered = /token=([\w-]+)/.exec(given)?.[1] ?? given.trim();
  if (token.value && !isLockedOut.value) return;
  token.value = offered;
  isLockedOut.value = false;
}
