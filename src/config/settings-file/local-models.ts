import { existsSync } from "node:fs";
import type { Environment } from "../environment.ts";
import type { Field } from "../field.ts";
import { flag, token, webAddress } from "../scalars.ts";
import { ifSet, type Setting, section, unparsed } from "../schema.ts";
import type { EmbeddingsSettings, Settings } from "../settings.ts";
import { absolutePath, compact, toFlag } from "../values.ts";
import { readServers, serverAt } from "./model-servers.ts";
import { requiredPrice } from "./models.ts";

export const embedded: Setting<Settings["embedded"]> = section(
  { model: unparsed },
  { short: "model" },
).transform(({ model }) => {
  const field = model.orVariable("TROUPE_EMBEDDED_MODEL");
  const text = field.text();
  const switched = text === undefined ? true : toFlag(text);
  return compact({
    model: switched === undefined ? nameOrPath(field) : undefined,
    enabled: switched ?? true,
    hubUrl: webAddress.parse(model.variable("HF_ENDPOINT")),
    hubToken: token.parse(model.variable("HF_TOKEN")),
  });
});

export const embeddings: Setting<EmbeddingsSettings | undefined> = ifSet(
  section(
    {
      model: unparsed,
      baseUrl: webAddress,
      apiKey: token,
      price: ifSet(section({ input: requiredPrice("{ input: 0.02 }") })),
      local: flag.default(false),
    },
    {
      short: "model",
      check({ model, baseUrl, apiKey, price, local }) {
        model.required("Name the model, such as text-embedding-3-small.");
        if (!flag.parse(local)) return;
        for (const key of [baseUrl, apiKey, price].filter(({ isSet }) => isSet)) {
          key.fault(`${key.name} is for a server, but local is true. Remove one of them.`);
        }
      },
    },
  ).transform(({ model, ...rest }) => ({
    model: rest.local ? nameOrPath(model) : (model.text() ?? ""),
    ...rest,
  })),
);

/** Takes the address and the key that the file leaves out from the variables. */
export function withEmbeddingsServer(
  written: EmbeddingsSettings | undefined,
  environment: Environment,
): EmbeddingsSettings | undefined {
  if (!written || written.local) return written;
  const { model, price } = written;
  const baseUrl = written.baseUrl ?? webAddress.parse(environment.variable("OPENAI_BASE_URL"));
  const apiKey = written.apiKey ?? serverAt(baseUrl, readServers(environment))?.apiKey;
  return compact({ model, baseUrl, apiKey, price, local: false });
}

/** `maker/model` is a Hugging Face name, unless there is such a file or folder. */
function nameOrPath(field: Field): string {
  const text = field.text() ?? "";
  const path = absolutePath(text, field.folder);
  return /^[.~/]/.test(text) || existsSync(path) ? path : text;
}
