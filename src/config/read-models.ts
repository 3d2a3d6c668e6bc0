import { DEFAULT_MODEL } from "../team/definitions.ts";
import type { Environment } from "./environment.ts";
import type { Field } from "./field.ts";
import { keyFor, PROVIDERS, readServers, type Server } from "./providers.ts";
import type { ModelSettings } from "./settings.ts";
import { respell } from "./spelling.ts";
import {
  compact,
  decimal,
  dollars,
  flag,
  milliseconds,
  token,
  webAddress,
  wholeNumber,
} from "./values.ts";

const [OPENAI] = PROVIDERS;
const MODEL_KEYS = [
  "model",
  "baseUrl",
  "apiKey",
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
  const [first] = servers;
  const models = new Map<string, ModelSettings>();
  if (first) {
    const model = environment.variable("TROUPE_MODEL").text() ?? first.model;
    models.set(DEFAULT_MODEL, { ...first, model });
  }
  for (const [name, entry] of field.entries()) {
    const isMisplaced = respell(name, ["model", "baseUrl", "apiKey"]);
    if (isMisplaced && typeof entry.value !== "object") {
      entry.fault(`${entry.name} belongs one level down, under a model's name such as "default:".`);
    } else {
      models.set(respell(name, [DEFAULT_MODEL]) ?? name, readModel(entry, servers));
    }
  }
  return Object.fromEntries(models);
}

function readModel(field: Field, servers: Server[]): ModelSettings {
  const keys = field.keys(MODEL_KEYS, "model");
  const baseUrl = webAddress(keys.baseUrl) ?? servers[0]?.baseUrl;
  return compact({
    model: keys.model.required(`Name the model, such as ${OPENAI.model}.`).text() ?? "",
    baseUrl,
    apiKey: token(keys.apiKey) ?? keyFor(baseUrl, servers),
    contextWindow: wholeNumber(keys.contextWindow),
    maxOutputTokens: wholeNumber(keys.maxOutputTokens),
    price: keys.price.isSet ? readPrice(keys.price) : undefined,
    stream: flag(keys.stream),
    api: keys.api.choice(["chat", "responses"]),
    tools: keys.tools.choice(["native", "text"]),
    vision: flag(keys.vision),
    temperature: decimal(keys.temperature, 2),
    reasoningEffort: keys.reasoningEffort.text()?.toLowerCase(),
    timeoutMs: milliseconds(keys.timeout),
  });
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
