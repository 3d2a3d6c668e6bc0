import { createRequire } from "node:module";
import type * as Prices from "@pydantic/genai-prices";
import { providerOf } from "../config/providers.ts";
import type { ModelSettings } from "../config/settings.ts";
import type { Usage } from "../team/model.ts";

export interface Listing {
  contextWindow: number | undefined;
  cost(usage: Usage): number | undefined;
}

/** What Anthropic and OpenAI ask for a cache write, as a multiple of the input price. */
const CACHE_WRITE_FACTOR = 1.25;

let catalogue: typeof Prices | undefined;

function price(
  usage: Usage,
  id: string,
  options: Prices.PriceOptions,
): Prices.PriceCalculationResult {
  // Required, not imported: it is slow to load, and `Model.cost` cannot wait for a promise.
  catalogue ??= createRequire(import.meta.url)("@pydantic/genai-prices") as typeof Prices;
  const { read, written } = splitInput(usage);
  const tokens = {
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: read,
    cache_write_tokens: written,
  };
  return catalogue.calcPrice(tokens, id, options);
}

/** The catalogue throws for parts that add up to more than the whole, and some servers report such. */
function splitInput(usage: Usage): { plain: number; read: number; written: number } {
  const read = Math.min(usage.cachedTokens ?? 0, usage.inputTokens);
  const written = Math.min(usage.cacheWriteTokens ?? 0, usage.inputTokens - read);
  return { plain: usage.inputTokens - read - written, read, written };
}

/** Without the prefix that a gateway adds: `openai/gpt-5` is `gpt-5`. */
export function bareName(model: string): string {
  return model.slice(model.lastIndexOf("/") + 1).toLowerCase();
}

/** The host's own price if the catalogue has one, else the price of the model's maker. */
export function findListing(settings: ModelSettings): Listing | undefined {
  if (providerOf(settings)?.local) return undefined;
  const { model, baseUrl } = settings;
  const lookups: [string, Prices.PriceOptions][] = [[bareName(model), {}]];
  if (baseUrl) lookups.unshift([model, { providerApiUrl: baseUrl }]);
  for (const [id, options] of lookups) {
    const found = price({ inputTokens: 1, outputTokens: 1 }, id, options);
    // An entry with no prices says nothing; it does not say that the model is free.
    if (!found || Object.keys(found.model_price).length === 0) continue;
    return {
      contextWindow: found.model.context_window,
      cost: (usage) => price(usage, id, options)?.total_price,
    };
  }
  return undefined;
}

export function costAt(rates: NonNullable<ModelSettings["price"]>, usage: Usage): number {
  const { plain, read, written } = splitInput(usage);
  const { input, output, cachedInput = input, cacheWrite = input * CACHE_WRITE_FACTOR } = rates;
  const inputCost = plain * input + read * cachedInput + written * cacheWrite;
  return (inputCost + usage.outputTokens * output) / 1_000_000;
}
