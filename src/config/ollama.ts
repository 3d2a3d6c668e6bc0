import { isRecord } from "../team/text/text.ts";
import type { AskServer, LocalServer } from "./providers.ts";
import type { ModelSettings } from "./settings.ts";
import { withVersion } from "./values.ts";

type Fields = Record<string, unknown>;

const OLLAMA_PORT = "11434";

export const OLLAMA: LocalServer = {
  usualAddress: `127.0.0.1:${OLLAMA_PORT}`,
  fingerprint: "fp_ollama",
  listCommand: "ollama list",
  fetchCommand: "ollama pull",
  readAddress,
  askWindow,
};

/** Ollama takes a host, a port or both, with or without a scheme, a path and quotes. */
function readAddress(text: string): string | undefined {
  const bare = text.replace(/^["'\s]+|["'\s]+$/g, "");
  const [, scheme, authority = "", path = ""] = /^(?:(https?):\/\/)?([^/]*)(.*)$/i.exec(bare) ?? [];
  if (path.startsWith("//")) return undefined;
  const isBareIpv6 = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(authority);
  const [, host = "", port] =
    /^(.*?)(?::(\d*))?$/.exec(isBareIpv6 ? `[${authority}]` : authority) ?? [];
  // The first three tell Ollama where to listen, and are no address to call.
  const aliases: Record<string, string> = {
    "": "127.0.0.1",
    "0.0.0.0": "127.0.0.1",
    "[::]": "[::1]",
  };
  const name = Object.hasOwn(aliases, host) ? aliases[host] : host;
  const address = `${scheme ?? "http"}://${name}:${port || (scheme ? "" : OLLAMA_PORT)}${path}`;
  return URL.canParse(address) ? withVersion(address) : undefined;
}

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

/**
 * The window follows from the server's memory and environment, so only a loaded model shows it.
 * Undefined when the server does not tell. Rejects when it is down, or has no such model.
 */
async function askWindow(
  ask: AskServer,
  { baseUrl, model }: ModelSettings,
): Promise<number | undefined> {
  const inCloud = /[:-]cloud$/.test(model) || /^https:\/\/ollama\.com(\/|$)/.test(baseUrl ?? "");
  // With no prompt this only loads the model, with the window that our calls will get.
  if (!inCloud) await ask("/api/generate", { model, stream: false });
  const loaded = loadedWindow(await ask("/api/ps"), model);
  return loaded ?? describedWindow(await ask("/api/show", { model }), inCloud);
}
