/** A map that forgets what was used longest ago, so that a server's memory stays bounded. */
export class Recent<Value> {
  private readonly entries = new Map<string, Value>();
  private readonly capacity: number;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  /** The values of the keys, in order. `make` is given each missing key once, a batch at a time. */
  async fill(
    keys: string[],
    batchSize: number,
    make: (missing: string[]) => Promise<Value[]>,
  ): Promise<Value[]> {
    const found = new Map<string, Value>();
    const missing: string[] = [];
    for (const key of new Set(keys)) {
      const value = this.entries.get(key);
      if (value === undefined) missing.push(key);
      else found.set(key, this.keep(key, value));
    }
    for (let start = 0; start < missing.length; start += batchSize) {
      const batch = missing.slice(start, start + batchSize);
      const values = await make(batch);
      for (const [index, key] of batch.entries()) {
        const value = values[index];
        if (value === undefined) throw new Error(`No value was made for ${key}.`);
        found.set(key, this.keep(key, value));
      }
    }
    for (const key of this.entries.keys()) {
      if (this.entries.size <= this.capacity) break;
      this.entries.delete(key);
    }
    return keys.map((key) => found.get(key) as Value);
  }

  private keep(key: string, value: Value): Value {
    this.entries.delete(key);
    this.entries.set(key, value);
    return value;
  }
}
