import { OPENAI_URL, PROVIDERS, providerOf } from "../../config/providers.ts";
import type { ModelSettings } from "../../config/settings.ts";
import { ModelError } from "../../team/model.ts";
import type { Subject } from "../faults.ts";

/** How a message names one of the model's settings, with the variable that stands for it. */
export function settingName(name: string, settings: ModelSettings, key: string): string {
  const variables: Record<string, string | undefined> = {
    model: "TROUPE_MODEL",
    ...(providerOf(settings)?.variables ?? PROVIDERS.openai.variables),
  };
  const variable =
    name === "default" && !settings.overrides?.includes(key) ? variables[key] : undefined;
  return `\`models.${name}.${key}\`${variable ? ` (or \`${variable}\`)` : ""}`;
}

/** Throws for settings that no request could survive, without repeating a secret in them. */
export function checkedSubject(name: string, settings: ModelSettings): Subject {
  const { model, apiKey, baseUrl = OPENAI_URL, headers = {} } = settings;
  const provider = providerOf(settings);
  const setting = (key: string): string => settingName(name, settings, key);
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new ModelError(
      "setup",
      `${setting("baseUrl")} must be an http or https address with no user name or password, such as ${OPENAI_URL}.`,
    );
  }
  const hasKeyHeader = Object.keys(headers).some((header) => /key|authorization/i.test(header));
  if (!apiKey && !hasKeyHeader && provider && !provider.local) {
    throw new ModelError(
      "setup",
      `${url.host} needs a key for ${model}. Set ${setting("apiKey")}.`,
    );
  }
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw new ModelError(
      "setup",
      `${setting("apiKey")} holds a line break or another character that no key has. Copy the key again.`,
    );
  }
  // The credential in `Bearer abc` can turn up without its scheme.
  const credentials = Object.values(headers).flatMap((value) => [
    value,
    value.replace(/^\w+ /, ""),
  ]);
  return { model, server: url.host, secrets: [apiKey ?? "", ...credentials], setting };
}
