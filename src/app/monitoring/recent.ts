const MOST = 10_000;

/** Forgets its oldest entries, because the end of what began here may come in another process. */
export class Recent<Key, Value> extends Map<Key, Value> {
  override set(key: Key, value: Value): this {
    this.delete(key);
    if (this.size >= MOST) this.delete(this.keys().next().value as Key);
    return super.set(key, value);
  }

  take(key: Key): Value | undefined {
    const value = this.get(key);
    this.delete(key);
    return value;
  }
}
