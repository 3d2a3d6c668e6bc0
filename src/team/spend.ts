import { type Model, ModelError, type ModelReply, type Usage } from "./model.ts";

/** An unpriced model gets this many tokens for each dollar of a cap. */
const UNPRICED_TOKENS_PER_USD = 1_000_000;

export interface Spend {
  usd: number;
  /** Tokens of models with no known price. */
  unpriced?: number;
  /** A call's usage never arrived, so it counts as the most that it can have cost. */
  estimated?: boolean;
}

export const NO_SPEND: Spend = { usd: 0 };

export const ABOUT_ESTIMATES =
  "A call that was cut off, or whose usage was not reported, counts as the most that it can have cost.";

export type Priced = Pick<Model, "name" | "cost">;

/** Makes a paid request once `most` fits under the caps, and charges it. Rejects when it does not fit. */
export type Meter = <T extends Partial<ModelReply>>(
  model: Priced,
  most: Usage,
  send: () => Promise<T>,
) => Promise<T>;

export const unmetered: Meter = (_model, _most, send) => send();

function spendOn(model: Priced, usage: Usage): Spend {
  const usd = model.cost(usage);
  return usd === undefined ? { usd: 0, unpriced: usage.inputTokens + usage.outputTokens } : { usd };
}

/** With nothing read from a cache, and all written to one if that costs more. */
export function worstCase(model: Priced, most: Usage): Spend {
  const plain = spendOn(model, most);
  const written = spendOn(model, { ...most, cacheWriteTokens: most.inputTokens });
  return written.usd > plain.usd ? written : plain;
}

/** A count that is missing, or a zero that cannot be true, is taken at its bound in `most`. */
export function spendOnReply(model: Priced, most: Usage, reply: Partial<ModelReply>): Spend {
  const { usage, text, toolCalls, cutOff } = reply;
  const hasInput = usage !== undefined && usage.inputTokens > 0;
  const isSilent = hasInput && !text && !toolCalls?.length && !cutOff;
  const hasOutput = usage !== undefined && usage.outputTokens >= (isSilent ? 0 : 1);
  if (hasInput && hasOutput) return spendOn(model, usage);
  // Hidden reasoning may have used the whole limit, however short the reply.
  const { outputTokens } = hasOutput ? usage : most;
  const spend = hasInput
    ? spendOn(model, { ...usage, outputTokens })
    : worstCase(model, { ...most, outputTokens });
  return { ...spend, estimated: true };
}

/** Undefined for a call that used no cache, or whose price is not known. */
export function savedByCache(model: Priced, usage: Usage | undefined): number | undefined {
  if (!usage?.cachedTokens && !usage?.cacheWriteTokens) return undefined;
  const plain = { inputTokens: usage.inputTokens, outputTokens: usage.outputTokens };
  return spendOn(model, plain).usd - spendOn(model, usage).usd || undefined;
}

/** A server may write on to its limit after we have hung up, so only a refusal is free. */
export function spendOnFailure(model: Priced, most: Usage, error: unknown): Spend {
  if (!(error instanceof ModelError)) return spendOnReply(model, most, {});
  return error.billed || error.usage ? spendOnReply(model, most, { usage: error.usage }) : NO_SPEND;
}

/** Sends a request that has been reserved, and tells `settle` what it cost, however it ends. */
export async function withSettlement<T extends Partial<ModelReply>>(
  model: Priced,
  most: Usage,
  send: () => Promise<T>,
  settle: (spend: Spend) => unknown,
): Promise<T> {
  let reply: T;
  try {
    reply = await send();
  } catch (error) {
    await settle(spendOnFailure(model, most, error));
    throw error;
  }
  await settle(spendOnReply(model, most, reply));
  return reply;
}

export function addSpend(a: Spend, b: Spend): Spend {
  const unpriced = (a.unpriced ?? 0) + (b.unpriced ?? 0);
  return {
    usd: a.usd + b.usd,
    ...(unpriced > 0 && { unpriced }),
    ...((a.estimated || b.estimated) && { estimated: true }),
  };
}

/** What a spend takes from a cap, in dollars. */
export function charge(spend: Spend): number {
  return spend.usd + (spend.unpriced ?? 0) / UNPRICED_TOKENS_PER_USD;
}

/** Cents, or two significant digits for small sums. Rounded up, so that it is never below the bill. */
function formatUsd(usd: number): string {
  const decimals = usd === 0 || usd >= 0.1 ? 2 : Math.min(8, 1 - Math.floor(Math.log10(usd)));
  // A sum of floats can lie a hair above its true value.
  const units = Math.ceil(Number((usd * 10 ** decimals).toPrecision(12)));
  return `$${(units / 10 ** decimals).toFixed(decimals).replace(/(\.\d{2}\d*?)0+$/, "$1")}`;
}

/** A cap is shown as it was set, never rounded. */
export function formatCap(usd: number): string {
  const decimals = usd.toFixed(8).replace(/0+$/, "").split(".")[1]?.length ?? 0;
  return `$${usd.toFixed(Math.max(2, decimals))}`;
}

export function formatSpend(spend: Spend): string {
  const parts = [];
  if (spend.usd > 0 || !spend.unpriced) parts.push(formatUsd(spend.usd));
  if (spend.unpriced) parts.push(`${spend.unpriced.toLocaleString("en-US")} unpriced tokens`);
  // The most that a free model can have cost is exact.
  return parts.join(" + ") + (spend.estimated && charge(spend) > 0 ? " (estimated)" : "");
}
