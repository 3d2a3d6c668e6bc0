import { signal } from "@preact/signals";
import { storedSignal } from "./signal.ts";

export const token = storedSignal("token");
export const myName = storedSignal("name");
export const isLockedOut = signal(false);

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
  name?: string;
}

export async function request(path: string, call: Call = {}): Promise<Response> {
  const { body, signal, method = body ? "POST" : "GET", name = myName.value } = call;
  const response = await fetch(path, {
    method,
    signal,
    body: body instanceof FormData ? body : body && JSON.stringify(body),
    headers: {
      authorization: `Bearer ${encodeURIComponent(token.value)}`,
      "x-troupe-name": encodeURIComponent(name),
    },
  }).catch(() => {
    throw new ApiError(0, "Troupe cannot be reached. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) isLockedOut.value = true;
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
  token.value = /token=([\w-]+)/.exec(given)?.[1] ?? given.trim();
  isLockedOut.value = false;
}
