import { OPENAI_URL } from "../../config/providers.ts";
import type { ModelSettings } from "../../config/settings.ts";
import type { Model } from "../../team/model.ts";
import { firstQuirks } from "./quirks.ts";
import { ServedModel } from "./served-model.ts";
import { loadClient } from "./transport.ts";

/**
 * `name` is the model's key under `models`, which error messages point to.
 * Keep the result: it remembers what its server refuses.
 */
export function createModel(name: string, settings: ModelSettings): Model {
  return new ServedModel(name, {
    ...settings,
    baseUrl: settings.baseUrl || OPENAI_URL,
    apiKey: settings.apiKey?.trim(),
  });
}

/** A client takes a while to load, and a request that waited for it would miss what was said meanwhile. */
export async function loadModelClients(models: ModelSettings[]): Promise<void> {
  await Promise.all(models.map((settings) => loadClient(firstQuirks(settings).api)));
}
