import { existsSync } from "node:fs";
import type { Environment } from "./environment.ts";
import type { Field } from "./field.ts";
import type { Settings } from "./settings.ts";
import { readServers, serverAt } from "./settings-file/model-servers.ts";
import { absolutePath, compact, dollars, flag, port, toFlag, token, webAddress } from "./values.ts";

export function readConsole({ variable }: Environment): Settings["console"] {
  const field = variable("TROUPE_CONSOLE_HOST");
  const host = field.text()?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  if (!/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i.test(host)) {
    field.reject("Use an address such as 127.0.0.1 or 0.0.0.0, with no http:// and no port.");
  }
  return { host, port: port(variable("TROUPE_CONSOLE_PORT")) };
}

/** A path starts from the settings file's folder, or from `cwd` when the variable gives it. */
export function readEmbedded(
  field: Field,
  { variable }: Environment,
  { folder, cwd }: { folder: string; cwd: string },
): Settings["embedded"] {
  const written = field.keys(["model"], "model").model;
  const text = written.or(variable("TROUPE_EMBEDDED_MODEL")).text();
  const switched = text === undefined ? true : toFlag(text);
  const isNamed = text !== undefined && switched === undefined;
  return compact({
    model: isNamed ? nameOrPath(text, written.isSet ? folder : cwd) : undefined,
    enabled: switched ?? true,
    hubUrl: webAddress(variable("HF_ENDPOINT")),
    hubToken: token(variable("HF_TOKEN")),
  });
}

export function readEmbeddings(
  field: Field,
  environment: Environment,
  folder: string,
): Settings["embeddings"] {
  if (!field.isSet) return undefined;
  const keys = field.keys(["model", "baseUrl", "apiKey", "price", "local"], "model");
  const model = keys.model.required("Name the model, such as text-embedding-3-small.").text() ?? "";
  if (flag(keys.local)) {
    for (const key of [keys.baseUrl, keys.apiKey, keys.price].filter(({ isSet }) => isSet)) {
      key.fault(`${key.name} is for a server, but local is true. Remove one of them.`);
    }
    return { model: nameOrPath(model, folder), local: true };
  }
  const baseUrl = webAddress(keys.baseUrl) ?? webAddress(environment.variable("OPENAI_BASE_URL"));
  const apiKey = token(keys.apiKey) ?? serverAt(baseUrl, readServers(environment))?.apiKey;
  const price = keys.price.isSet ? readPrice(keys.price) : undefined;
  return compact({ model, baseUrl, apiKey, price, local: false });
}

function readPrice(field: Field): { input: number } {
  const advice = "Give dollars per million tokens: { input: 0.02 }.";
  return { input: dollars(field.keys(["input"]).input.required(advice), { free: true }) ?? 0 };
}

/** `maker/model` is a Hugging Face name, unless there is such a file or folder. */
function nameOrPath(text: string, folder: string): string {
  const path = absolutePath(text, folder);
  return /^[.~/]/.test(text) || existsSync(path) ? path : text;
}
