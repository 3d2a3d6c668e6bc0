const UNIT_MS: [RegExp, number][] = [
  [/^(ms|mil)/i, 1],
  [/^s/i, 1000],
  [/^m/i, 60_000],
  [/^h/i, 3_600_000],
];
const AMOUNT =
  /(\d{1,9}(?:\.\d{1,12})?) ?(ms|milliseconds?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?)(?![a-z])/gi;
/** Such as `20s`, `1m30.5s` and `2 minutes 5 seconds`. */
const DURATION = `((?:${AMOUNT.source} ?){1,4})`;
/** An upstream's JSON may be quoted inside the server's own, with its quotes escaped. */
const IN_FIELD = new RegExp(String.raw`retry_?delay[\\"]+: ?[\\"]+${DURATION}`, "i");
const SECONDS_IN_FIELD = /retry_?after(?:_?seconds)?[\\"]+: ?[\\"]*(\d+(?:\.\d+)?)[\\",}]/i;
/** A protobuf Duration that was not written as a string. */
const IN_OBJECT = /retry_?delay[\\"]+: ?\{([^{}]{0,200})\}/i;
const IN_WORDS = new RegExp(`(?:(?:try again|retry|resets?) (?:in|after)|wait) ${DURATION}`, "i");

function inHeaders(headers: Headers): number | undefined {
  const exact = Number.parseFloat(headers.get("retry-after-ms") ?? "");
  if (exact >= 0) return exact;
  const value = headers.get("retry-after");
  if (!value) return undefined;
  const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isFinite(wait) ? Math.max(0, wait) : undefined;
}

function toMilliseconds(duration: string): number {
  const parts = [...duration.matchAll(AMOUNT)].map(
    ([, amount, unit = ""]) =>
      Number(amount) * (UNIT_MS.find(([name]) => name.test(unit))?.[1] ?? 0),
  );
  return Math.ceil(parts.reduce((sum, part) => sum + part, 0));
}

function numberIn(text: string, field: string): number | undefined {
  const found = new RegExp(String.raw`${field}[\\"]+: ?[\\"]*(\d+(?:\.\d+)?)[\\",}]`, "i").exec(
    text,
  );
  return found ? Number(found[1]) : undefined;
}

function inObject(text: string): number | undefined {
  const fields = IN_OBJECT.exec(text)?.[0] ?? "";
  const ms = (numberIn(fields, "seconds") ?? 0) * 1000 + (numberIn(fields, "nanos") ?? 0) / 1e6;
  return Math.ceil(ms) || undefined;
}

/** The wait that a server asks for, in milliseconds. Where it states several, the longest. */
export function retryAfterOf(body: unknown, headers?: Headers): number | undefined {
  const text = JSON.stringify(body) ?? "";
  const seconds = SECONDS_IN_FIELD.exec(text)?.[1];
  const durations = [IN_FIELD.exec(text)?.[1], IN_WORDS.exec(text)?.[1], seconds && `${seconds}s`];
  const waits = [
    headers && inHeaders(headers),
    numberIn(text, "retry[_-]?after[_-]?ms"),
    inObject(text),
    ...durations.map((duration) => (duration ? toMilliseconds(duration) : undefined)),
  ].filter((wait) => wait !== undefined);
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** The time until a used-up limit starts afresh. OpenRouter repeats its headers in the error's metadata. */
export function resetOf(body: unknown, headers?: Headers): number | undefined {
  const text = JSON.stringify([body, headers && Object.fromEntries(headers)]);
  const reset = numberIn(text, "x-ratelimit-reset");
  if (reset === undefined || numberIn(text, "x-ratelimit-remaining")) return undefined;
  // OpenRouter gives a time in milliseconds, and others a time or a wait in seconds.
  const wait = reset > 1e12 ? reset - Date.now() : reset * 1000 - (reset > 1e9 ? Date.now() : 0);
  return Math.max(0, Math.ceil(wait));
}
