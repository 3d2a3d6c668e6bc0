import type { Embedder } from "../code/locate/embeddings.ts";
import type { Settings } from "../config/settings.ts";
import { createEmbedder } from "../models/embeddings/index.ts";
import type { LocalOptions } from "../models/embeddings/local.ts";
import { createRedactor } from "../redaction/redact.ts";

/** An embedding model is sent a repository's text straight from its files, not from the log. */
export function createRedactingEmbedder(
  settings: Settings,
  options?: LocalOptions,
): Embedder | undefined {
  const embedder = createEmbedder(settings, options);
  if (!embedder) return undefined;
  const redact = createRedactor(settings.secrets);
  return { ...embedder, embed: (texts, ...rest) => embedder.embed(texts.map(redact), ...rest) };
}
