import { jsonrepair } from "jsonrepair";

/** How often the repairs of one reply may look at it. Mending ordinary slips takes about 6 a character. */
const MAX_READS = 600_000;
/** A failure costs time of its own. */
const READS_PER_TRY = 1000;

/**
 * Parses the pieces of one reply, and gives undefined for one that is no JSON. Among stray quotes
 * jsonrepair goes back again and again, for minutes on 20 KB, so its reads are counted and cut short.
 */
export function looseJsonParser(): (json: string) => unknown {
  let reads = 0;
  const counted = (json: string): string =>
    new Proxy(Object(json), {
      get(_target, key) {
        if (++reads > MAX_READS) throw new RangeError("The JSON is beyond repair.");
        const value: unknown = json[key as keyof string];
        return typeof value === "function" ? value.bind(json) : value;
      },
    });
  const repair = (json: string): string => jsonrepair(counted(json));
  return (json) => {
    reads += READS_PER_TRY;
    // Valid JSON is never repaired: jsonrepair misreads a string that ends in a brace, as code does.
    const ways = [/^\{\s*["}]/.test(json) && String, reads < MAX_READS && repair];
    for (const mend of ways) {
      try {
        if (mend) return JSON.parse(mend(json));
      } catch {}
    }
    return undefined;
  };
}
