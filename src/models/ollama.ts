import type { ModelSettings } from "../config/settings.ts";
import { isRecord } from "../team/text.ts";
import { ownAddress } from "./endpoint.ts";
import { Failure } from "./failure.ts";
import type { Fields } from "./json.ts";
import type { Transport } from "./transport.ts";

function fullName(model: unknown): string {
  return String(model)
    .toLowerCase()
    .replace(/:latest$/, "");
}

function loadedWindow(running: Fields, model: string): number | undefined {
  const models = Array.isArray(running.models) ? running.models.filter(isRecord) : [];
  const loaded = models.find((each) => fullName(each.name ?? each.model) === fullName(model));
  return Number(loaded?.context_length) || undefined;
}

/** `context_length` is what the model was trained for. Only a model in Ollama's cloud gets it all. */
function describedWindow(shown: Fields, inCloud: boolean): number | undefined {
  const facts = Object.entries(isRecord(shown.model_info) ? shown.model_info : {});
  const trained = Number(facts.find(([key]) => /^[^.]+\.context_length$/.test(key))?.[1]);
  if (inCloud || shown.remote_host) return trained || undefined;
  const chosen = Number(/^num_ctx\s+(\d+)/m.exec(String(shown.parameters))?.[1]);
  return Math.min(chosen, trained || chosen) || undefined;
}

/** A proxy in front of Ollama may pass on `/v1` alone. That is an answer, which an outage is not. */
function unlessBarred(error: unknown): Fields {
  const status = error instanceof Failure ? (error.details.status ?? 0) : 0;
  if (status >= 400 && status <= 405 && !/model.*not found/i.test(String(error))) return {};
  throw error;
}

/**
 * The window follows from the server's memory and environment, so only a loaded model shows it.
 * Undefined when the server does not tell. Rejects when it is down, or has no such model.
 */
export async function askOllamaWindow(
  transport: Transport,
  { baseUrl, model }: ModelSettings,
  signal: AbortSignal,
): Promise<number | undefined> {
  const ask = (path: string, body?: Fields): Promise<Fields> =>
    transport.ask(ownAddress(baseUrl, path), signal, body).catch(unlessBarred);
  const inCloud = /[:-]cloud$/.test(model) || /^https:\/\/ollama\.com(\/|$)/.test(baseUrl ?? "");
  // With no prompt this only loads the model, with the window that our calls will get.
  if (!inCloud) await ask("/api/generate", { model, stream: false });
  const loaded = loadedWindow(await ask("/api/ps"), model);
  return loaded ?? describedWindow(await ask("/api/show", { model }), inCloud);
}
