import { z } from "zod";
import { DEFAULT_MODEL } from "../../team/definitions.ts";
import type { Environment } from "../environment.ts";
import { PROVIDERS, providerOf } from "../providers.ts";
import {
  decimal,
  dollars,
  flag,
  milliseconds,
  token,
  webAddress,
  wholeNumber,
} from "../scalars.ts";
import {
  choice,
  ifSet,
  mapping,
  requiredText,
  type Setting,
  section,
  setting,
  text,
} from "../schema.ts";
import type { ModelSettings } from "../settings.ts";
import { respell } from "../spelling.ts";
import { compact } from "../values.ts";
import { readHeaderVariables, readServers, type Server, serverAt } from "./model-servers.ts";
import { secretPairs } from "./tools.ts";

type Models = Record<string, ModelSettings>;

const headers = setting(
  (field) => {
    const pairs = Object.entries(secretPairs.parse(field)).map(([name, value]) => {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
        field.fault(
          `${field.name} has a name that no header can have. Write each as "Name: value".`,
        );
      } else if (!/^[ -~]+$/.test(value.trim())) {
        field.fault(`${field.name}.${name} must be one line of plain ASCII text, and not empty.`);
      }
      return [name.toLowerCase(), value.trim()];
    });
    return Object.fromEntries(pairs);
  },
  z.record(z.string(), z.string()),
);

const perMillion = dollars({ free: true });

export function requiredPrice(example: string): Setting<number> {
  const advice = `Give dollars per million tokens: ${example}.`;
  return setting((field) => field.required(advice), perMillion.default(0));
}

const basePrice = requiredPrice("{ input: 0.25, output: 2 }");

const model: Setting<ModelSettings> = section(
  {
    model: requiredText(`Name the model, such as ${PROVIDERS.openai.model}.`),
    baseUrl: webAddress,
    apiKey: token,
    headers: ifSet(headers),
    contextWindow: wholeNumber(),
    maxOutputTokens: wholeNumber(),
    price: ifSet(
      section({
        input: basePrice,
        output: basePrice,
        cachedInput: perMillion,
        cacheWrite: perMillion,
      }),
    ),
    stream: flag,
    api: choice(["chat", "responses", "anthropic"]),
    tools: choice(["native", "text", "none"]),
    vision: flag,
    temperature: decimal(2),
    reasoningEffort: text.transform((effort) => effort?.toLowerCase()),
    timeout: milliseconds,
  },
  { short: "model" },
).transform(({ timeout, ...rest }) => ({ ...rest, timeoutMs: timeout }));

export const models: Setting<Models> = mapping(model, (name, entry) =>
  respell(name, ["model", "baseUrl", "apiKey"]) && typeof entry.value !== "object"
    ? `${entry.name} belongs one level down, under a model's name such as "default:".`
    : undefined,
);

/** Adds what the variables give: a default model, and the addresses and keys that the file leaves out. */
export function withModelServers(written: Models, environment: Environment): Models {
  const servers = readServers(environment);
  const usual = readDefaultModel(environment);
  const own = Object.entries(written).map(([name, each]) => {
    const key = respell(name, [DEFAULT_MODEL]) ?? name;
    return [key, withHeaderVariables(onServer(each, servers, key === DEFAULT_MODEL), environment)];
  });
  return { ...(usual && { [DEFAULT_MODEL]: usual }), ...Object.fromEntries(own) };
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

function onServer(written: ModelSettings, servers: Server[], isDefault: boolean): ModelSettings {
  const { model, baseUrl: ownUrl, apiKey, ...rest } = written;
  const baseUrl = ownUrl ?? usualAddress(written.api, servers);
  const server = serverAt(baseUrl, servers);
  // A key from the environment goes only to its own server.
  const takesKey = !apiKey && (server || providerOf({ baseUrl })?.variables);
  const overrides = ["model", ...(ownUrl ? ["baseUrl"] : []), ...(takesKey ? [] : ["apiKey"])];
  return compact({
    model,
    baseUrl,
    apiKey: apiKey ?? server?.apiKey,
    provider: server?.provider,
    overrides: isDefault ? overrides : undefined,
    ...rest,
  });
}
