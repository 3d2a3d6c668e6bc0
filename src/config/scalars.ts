import { z } from "zod";
import { type Setting, scalar, setting } from "./schema.ts";
import { absolutePath, isWebAddress, toFlag } from "./values.ts";

type Units = [spelling: RegExp, factor: number][];
type Amount = Setting<number | undefined>;

const MILLISECONDS: Units = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
];
const MEGABYTES: Units = [
  [/^m(i?b)?$/, 1],
  [/^g(i?b)?$/, 1024],
];
/** Node's timers fire at once when given more than about 24 days. */
const MAX_DURATION_MS = 24 * 24 * 3_600_000;

function toNumber(text: string): number | undefined {
  return /^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : undefined;
}

export const flag = scalar(z.boolean(), "Choose true or false.", toFlag);

export function decimal(max: number): Amount {
  const advice = `Use a number from 0 to ${max}, with a point for decimals.`;
  return scalar(z.number().min(0).max(max), advice, toNumber);
}

export function wholeNumber(min = 1, max?: number): Amount {
  const range = max ? `from ${min} to ${max}` : `from ${min} up`;
  const schema = z.int().min(min);
  const advice = `Use a whole number ${range}, in digits alone.`;
  return scalar(max ? schema.max(max) : schema, advice, (text) => {
    const digits = text.replaceAll("_", "");
    // Not `128.000`, which is a thousand times more in half of the world.
    return /^\+?\d+(\.0)?$/.test(digits) ? Number(digits) : undefined;
  });
}

export const port = wholeNumber(0, 65_535);

export function dollars({ free }: { free: boolean }): Amount {
  const amount = z.number().max(Number.MAX_SAFE_INTEGER);
  return scalar(
    free ? amount.nonnegative() : amount.positive(),
    `Use dollars${free ? "" : " above 0"}, with a point for cents and no comma, such as 2.50.`,
    (text) => toNumber(text.replace(/^(\$|usd)|(\$|usd)$/i, "").trim()),
  );
}

function quantity(units: Units, advice: string, max = Number.MAX_SAFE_INTEGER, min = 1): Amount {
  return scalar(z.int().min(min).max(max), advice, (text) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/.exec(text.toLowerCase()) ?? [];
    const factor = units.find(([spelling]) => spelling.test(unit))?.[1];
    return factor && Math.round(Number(amount) * factor);
  });
}

export const milliseconds = quantity(
  MILLISECONDS,
  "Use a time with its unit, such as 90s, 10m or 1.5h, of at most 24 days.",
  MAX_DURATION_MS,
);

export const interval = quantity(
  MILLISECONDS,
  "Use a time with its unit, such as 30s or 5m, from 1s to 24 days.",
  MAX_DURATION_MS,
  1000,
);

/** A long time in milliseconds, which no timer waits for. */
export const period = quantity(
  [...MILLISECONDS, [/^(d|days?)$/, 86_400_000]],
  "Use a time with its unit, such as 12h or 90d, or leave it out for no end.",
);

export const megabytes = quantity(MEGABYTES, "Use a size with its unit, such as 512MB or 2GB.");

export const webAddress = scalar(
  z.string().refine(isWebAddress),
  "Use an address that starts with https:// or http://.",
);

export const filePath = setting((field) => {
  const text = field.text();
  return text && absolutePath(text, field.folder);
}, z.string().optional());

/** A token or key. No fault shows it. */
export const token = setting((field) => {
  const text = field.text();
  if (text === undefined) return undefined;
  field.markSecret(text);
  if (/^[!-~]+$/.test(text) && !/^["'`]|["'`]$/.test(text)) return text;
  return field.fault(
    `${field.name} has a space, a quotation mark or another stray character in it. Copy it again.`,
  );
}, z.string().optional());
