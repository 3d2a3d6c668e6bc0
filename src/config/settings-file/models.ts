import { DEFAULT_MODEL } from "../../team/definitions.ts";
import type { Environment } from "../environment.ts";
import type { Field } from "../field.ts";
import { PROVIDERS, providerOf } from "../providers.ts";
import type { ModelSettings } from "../settings.ts";
import { respell } from "../spelling.ts";
import {
  compact,
  decimal,
  dollars,
  flag,
  milliseconds,
  token,
  webAddress,
  wholeNumber,
} from "../values.ts";
import { readHeaderVariables, readServers, type Server, serverAt } from "./model-servers.ts";
import { readPairs } from "./tools.ts";

const MODEL_KEYS = [
  "model",
  "baseUrl",
  "apiKey",
  "headers",
  "contextWindow",
  "maxOutputTokens",
  "price",
  "stream",
  "api",
  "tools",
  "vision",
  "temperature",
  "reasoningEffort",
  "timeout",
] as const;

export function readModels(field: Field, environment: Environment): Record<string, ModelSettings> {
  const servers = readServers(environment);
  const models = new Map<string, ModelSettings>();
  const usual = readDefaultModel(environment);
  if (usual) models.set(DEFAULT_MODEL, usual);
  for (const [name, entry] of field.entries()) {
    const isMisplaced = respell(name, ["model", "baseUrl", "apiKey"]);
    if (isMisplaced && typeof entry.value !== "object") {
      entry.fault(`${entry.name} belongs one level down, under a model's name such as "default:".`);
    } else {
      const key = respell(name, [DEFAULT_MODEL]) ?? name;
      const model = readModel(entry, servers, key === DEFAULT_MODEL);
      models.set(key, withHeaderVariables(model, environment));
    }
  }
  return Object.fromEntries(models);
}

/** The model that the variables alone set up. */
export function readDefaultModel(environment: Environment): ModelSettings | undefined {
  const [server] = readServers(environment);
  if (!server) return undefined;
  const model = environment.variable("TROUPE_MODEL").text() ?? server.model;
  return withHeaderVariables({ ...server, model }, environment);
}

function withHeaderVariables(model: ModelSettings, environment: Environment): ModelSettings {
  const provider = model.api === "anthropic" ? PROVIDERS.anthropic : providerOf(model);
  const headers = { ...(provider && readHeaderVariables(provider, environment)), ...model.headers };
  return Object.keys(headers).length > 0 ? { ...model, headers } : model;
}

/** The default model's server. A model that asks for Anthropic's API prefers Anthropic's. */
function usualAddress(api: ModelSettings["api"], servers: Server[]): string | undefined {
  if (api !== "anthropic") return servers[0]?.baseUrl;
  const own = servers.find((server) => providerOf(server) === PROVIDERS.anthropic);
  return (own ?? servers[0])?.baseUrl ?? PROVIDERS.anthropic.baseUrl;
}

function readModel(field: Field, servers: Server[], isDefault: boolean): ModelSettings {
  const keys = field.keys(MODEL_KEYS, "model");
  const api = keys.api.choice(["chat", "responses", "anthropic"]);
  const baseUrl = webAddress(keys.baseUrl) ?? usualAddress(api, servers);
  const server = serverAt(baseUrl, servers);
  // A key from the environment goes only to its own server.
  const takesKey = !keys.apiKey.isSet && (server || providerOf({ baseUrl })?.variables);
  const overrides = [
    "model",
    ...(keys.baseUrl.isSet ? ["baseUrl"] : []),
    ...(takesKey ? [] : ["apiKey"]),
  ];
  return compact({
    model: keys.model.required(`Name the model, such as ${PROVIDERS.openai.model}.`).text() ?? "",
    baseUrl,
    apiKey: token(keys.apiKey) ?? server?.apiKey,
    provider: server?.provider,
    overrides: isDefault ? overrides : undefined,
    headers: keys.headers.isSet ? readHeaders(keys.headers) : undefined,
    contextWindow: wholeNumber(keys.contextWindow),
    maxOutputTokens: wholeNumber(keys.maxOutputTokens),
    price: keys.price.isSet ? readPrice(keys.price) : undefined,
    stream: flag(keys.stream),
    api,
    tools: keys.tools.choice(["native", "text", "none"]),
    vision: flag(keys.vision),
    temperature: decimal(keys.temperature, 2),
    reasoningEffort: keys.reasoningEffort.text()?.toLowerCase(),
    timeoutMs: milliseconds(keys.timeout),
  });
}

function readHeaders(field: Field): Record<string, string> {
  const pairs = Object.entries(readPairs(field, () => true)).map(([name, value]) => {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
      field.fault(`${field.name} has a name that no header can have. Write each as "Name: value".`);
    } else if (!/^[ -~]+$/.test(value.trim())) {
      field.fault(`${field.name}.${name} must be one line of plain ASCII text, and not empty.`);
    }
    return [name.toLowerCase(), value.trim()];
  });
  return Object.fromEntries(pairs);
}

function readPrice(field: Field): ModelSettings["price"] {
  const keys = field.keys(["input", "output", "cachedInput", "cacheWrite"]);
  const advice = "Give dollars per million tokens: { input: 0.25, output: 2 }.";
  return compact({
    input: dollars(keys.input.required(advice), { free: true }) ?? 0,
    output: dollars(keys.output.required(advice), { free: true }) ?? 0,
    cachedInput: dollars(keys.cachedInput, { free: true }),
    cacheWrite: dollars(keys.cacheWrite, { free: true }),
  });
}
