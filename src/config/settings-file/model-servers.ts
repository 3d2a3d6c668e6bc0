import type { Environment } from "../environment.ts";
import type { Field } from "../field.ts";
import {
  type LocalServer,
  OPENAI_URL,
  PROVIDERS,
  type Provider,
  type ProviderId,
} from "../providers.ts";
import { token, webAddress } from "../scalars.ts";
import type { ModelSettings } from "../settings.ts";
import { compact, withVersion } from "../values.ts";

export type Server = Pick<ModelSettings, "model" | "baseUrl" | "apiKey" | "provider">;

/** The servers that the environment sets up, each with its default model. The first is the default. */
export function readServers(environment: Environment): Server[] {
  const servers: Server[] = [];
  for (const id of Object.keys(PROVIDERS) as ProviderId[]) {
    // A local server's variable is often set for the server's own sake, so it is read only when it is needed.
    if (PROVIDERS[id].local && servers.length > 0) continue;
    const server = readServer(id, environment);
    if (server) servers.push(compact(server));
  }
  return servers;
}

/** Each provider's address variable is read as its own tools read it. */
function readServer(id: ProviderId, { variable }: Environment): Server | undefined {
  const { variables = {}, baseUrl, model = "", local } = PROVIDERS[id];
  const apiKey = variables.apiKey && token.parse(variable(variables.apiKey));
  const address = variables.baseUrl ? variable(variables.baseUrl) : undefined;
  if (!address?.isSet) return apiKey ? { model, baseUrl, apiKey } : undefined;
  // Any kind of server may be behind OPENAI_BASE_URL.
  if (id === "openai") return { model, baseUrl: webAddress.parse(address), apiKey };
  if (local) return { model, baseUrl: readLocalAddress(address, local), provider: id };
  if (!apiKey) return undefined;
  const root = webAddress.parse(address);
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
    token.parse(variable(name)),
  ]);
  return compact(Object.fromEntries(pairs));
}

function normalUrl(baseUrl: string = OPENAI_URL): string {
  return new URL(baseUrl).href.replace(/\/+$/, "");
}

function readLocalAddress(field: Field, local: LocalServer): string | undefined {
  const text = field.text();
  if (text === undefined) return undefined;
  const advice = `Use a host, host:port or an address such as http://${local.usualAddress}.`;
  return local.readAddress(text) ?? field.reject(advice);
}
