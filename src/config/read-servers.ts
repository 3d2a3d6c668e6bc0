import type { Environment } from "./environment.ts";
import type { Field } from "./field.ts";
import { OPENAI_URL, PROVIDERS, type Provider, type ProviderId } from "./providers.ts";
import type { ModelSettings } from "./settings.ts";
import { compact, token, webAddress } from "./values.ts";

const OLLAMA_PORT = "11434";

export type Server = Pick<ModelSettings, "model" | "baseUrl" | "apiKey" | "provider">;

/** The servers that the environment sets up, each with its default model. The first is the default. */
export function readServers(environment: Environment): Server[] {
  const servers: Server[] = [];
  for (const id of Object.keys(PROVIDERS) as ProviderId[]) {
    // OLLAMA_HOST is often set for Ollama's own sake, so it is read only when it is needed.
    if (PROVIDERS[id].isLocal && servers.length > 0) continue;
    const server = readServer(id, environment);
    if (server) servers.push(compact(server));
  }
  return servers;
}

/** Each provider's address variable is read as its own tools read it. */
function readServer(id: ProviderId, { variable }: Environment): Server | undefined {
  const { variables = {}, baseUrl, model = "" } = PROVIDERS[id];
  const apiKey = variables.apiKey && token(variable(variables.apiKey));
  const address = variables.baseUrl ? variable(variables.baseUrl) : undefined;
  if (!address?.isSet) return apiKey ? { model, baseUrl, apiKey } : undefined;
  // Any kind of server may be behind OPENAI_BASE_URL.
  if (id === "openai") return { model, baseUrl: webAddress(address), apiKey };
  if (id === "ollama") return { model, baseUrl: readOllamaUrl(address), provider: id };
  if (!apiKey) return undefined;
  const root = webAddress(address);
  return { model, baseUrl: root && withVersion(root), apiKey, provider: id };
}

/** A key in the environment belongs to one server, and must not leak to another. */
export function serverAt(baseUrl: string | undefined, servers: Server[]): Server | undefined {
  return servers.find((server) => normalUrl(server.baseUrl) === normalUrl(baseUrl));
}

export function readHeaderVariables(
  { headerVariables = {} }: Provider,
  { variable }: Environment,
): Record<string, string> {
  const pairs = Object.entries(headerVariables).map(([header, name]) => [
    header,
    token(variable(name)),
  ]);
  return compact(Object.fromEntries(pairs));
}

function normalUrl(baseUrl: string = OPENAI_URL): string {
  return new URL(baseUrl).href.replace(/\/+$/, "");
}

function withVersion(address: string): string {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/v1");
  return url.href;
}

function readOllamaUrl(field: Field): string | undefined {
  const text = field.text();
  if (text === undefined) return undefined;
  const advice = "Use a host, host:port or an address such as http://127.0.0.1:11434.";
  return ollamaUrl(text) ?? field.reject(advice);
}

/** Ollama takes a host, a port or both, with or without a scheme, a path and quotes. */
export function ollamaUrl(text: string): string | undefined {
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
