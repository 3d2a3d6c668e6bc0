import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Meter } from "../../team/spend.ts";
import type { ToolOptions } from "../../team/tool.ts";
import { getOrMake } from "./cached.ts";

/** The port to an embedding model. */
export interface Embedder {
  /** Vectors of models with different names are never compared. */
  readonly name: string;
  /** One vector for each text, in order. An error's message is fit to show. */
  embed(texts: string[], signal: AbortSignal, meter?: Meter): Promise<Float32Array[]>;
}

/** Small models read no further, and a chunk's opening says what it is for. */
const MAX_CHARACTERS = 1000;
const BATCH = 32;

const vectors = new LRUCache<string, Float32Array>({ max: 10_000 });

/** How close each text is to the query, from 0 for the farthest to 1 for the nearest. */
export async function closeness(
  embedder: Embedder,
  query: string,
  texts: string[],
  { signal, meter }: ToolOptions,
): Promise<number[]> {
  const inputs = [query, ...texts].map((text) =>
    text.replace(/\s+/g, " ").slice(0, MAX_CHARACTERS).toWellFormed(),
  );
  const keys = inputs.map((text) =>
    createHash("sha256").update(`${embedder.name}\0${text}`).digest("base64"),
  );
  const textOf = new Map(keys.map((key, index) => [key, inputs[index] ?? ""]));
  const [target = new Float32Array(), ...others] = await getOrMake(
    vectors,
    keys,
    BATCH,
    (missing) =>
      embedder.embed(
        missing.map((key) => textOf.get(key) ?? ""),
        signal,
        meter,
      ),
  );
  const cosines = others.map((vector) => cosine(target, vector));
  const [least, most] = [Math.min(...cosines), Math.max(...cosines)];
  return cosines.map((value) => (most > least ? (value - least) / (most - least) : 1));
}

function cosine(a: Float32Array, b: Float32Array): number {
  if (a.length !== b.length) {
    throw new Error(`The embedding model gave vectors of ${a.length} and of ${b.length} numbers.`);
  }
  return dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
}

function dot(a: Float32Array, b: Float32Array): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
}
