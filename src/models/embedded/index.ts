import { statSync } from "node:fs";
import { abortable } from "../abort.ts";
import { cacheFolder } from "./cache.ts";
import { EmbeddedModel } from "./embedded-model.ts";
import { Engine } from "./engine.ts";
import { Hub, HubUnreachable } from "./hub.ts";
import type { Job } from "./progress.ts";
import { findRuntime, RuntimeFault } from "./runtime.ts";
import { displayName, findWeights, isCached, type ModelCache } from "./weights.ts";

/** Best first. All are their makers' own uploads, under Apache 2.0, and need no account. */
const DEFAULT_MODELS = [
  "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
  "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
  "HuggingFaceTB/SmolLM2-1.7B-Instruct",
  "HuggingFaceTB/SmolLM2-360M-Instruct",
];

/** A smaller file holds under about four billion weights, which is too few to work with tools. */
const TOOL_USER_BYTES = 2.3e9;

export interface EmbeddedOptions extends Job {
  /** A Hugging Face name or an absolute path. Nothing else is tried in its place. */
  model: string | undefined;
  hubUrl: string | undefined;
  hubToken: string | undefined;
  /** For the cache's place, and for npm. */
  env: NodeJS.ProcessEnv;
  onSkip(reason: string): void;
}

/** Gets and loads the first model that can be had. Rejects with why each one could not. */
export async function openEmbeddedModel(options: EmbeddedOptions): Promise<EmbeddedModel> {
  const cache = cacheFolder(options.env);
  const modelCache = { folder: cache, hub: () => new Hub(options.hubUrl, options.hubToken) };
  // One that is here already goes first, so that a later start needs no network.
  const sources = (options.model ? [options.model] : DEFAULT_MODELS).toSorted(
    (a, b) => Number(isCached(cache, b)) - Number(isCached(cache, a)),
  );
  const reasons: string[] = [];
  for (const source of sources) {
    try {
      return await open(source, modelCache, options);
    } catch (error) {
      options.signal.throwIfAborted();
      const { message } = error as Error;
      const isGeneral = error instanceof HubUnreachable || error instanceof RuntimeFault;
      reasons.push(isGeneral ? message : `${source}: ${message}`);
      if (isGeneral || source === sources.at(-1)) break;
      options.onSkip(`${source}: ${message}`);
    }
  }
  throw new Error(reasons.join("; "));
}

/** The cheap steps come first, so that nothing large is downloaded in vain. */
async function open(
  source: string,
  modelCache: ModelCache,
  options: EmbeddedOptions,
): Promise<EmbeddedModel> {
  const fetchWeights = await findWeights(source, modelCache, options);
  const runtime = await findRuntime(modelCache.folder, options.env, options);
  const weights = await fetchWeights();
  const engine = new Engine(runtime, weights);
  const name = displayName(source);
  options.report({ step: `Loading ${name}` });
  try {
    await abortable(options.signal, () => engine.start());
  } catch (error) {
    await engine.close();
    throw error;
  }
  return new EmbeddedModel(name, engine, { callsTools: statSync(weights).size >= TOOL_USER_BYTES });
}
