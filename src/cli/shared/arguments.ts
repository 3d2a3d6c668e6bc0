import { InvalidArgumentError } from "commander";

export function dollars(text: string): number {
  const usd = /^\$?(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(text.trim())
    ? Number(text.replace("$", ""))
    : 0;
  if (usd > 0 && Number.isFinite(usd)) return usd;
  throw new InvalidArgumentError("Give dollars above zero, with a point for cents: 2 or 2.50.");
}

export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 up.");
}
