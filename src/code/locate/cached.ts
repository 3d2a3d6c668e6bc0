import type { LRUCache } from "lru-cache";

/** The values of the keys, in order. `make` is given each missing key once, a batch at a time. */
export async function getOrMake<Value extends NonNullable<unknown>>(
  cache: LRUCache<string, Value>,
  keys: string[],
  batchSize: number,
  make: (missing: string[]) => Promise<Value[]>,
): Promise<Value[]> {
  // There may be more keys than the cache holds, so the values are collected apart from it.
  const found = new Map(keys.map((key) => [key, cache.get(key)]));
  const missing = [...found.keys()].filter((key) => found.get(key) === undefined);
  for (let start = 0; start < missing.length; start += batchSize) {
    const batch = missing.slice(start, start + batchSize);
    const values = await make(batch);
    for (const [index, key] of batch.entries()) {
      const value = values[index];
      if (value === undefined) throw new Error(`No value was made for ${key}.`);
      found.set(key, value);
      cache.set(key, value);
    }
  }
  return keys.map((key) => found.get(key) as Value);
}
