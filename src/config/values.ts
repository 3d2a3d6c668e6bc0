import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function toFlag(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

export function isWebAddress(text: string): boolean {
  return /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}

export function absolutePath(text: string, folder: string): string {
  return resolve(folder, /^~(\/|$)/.test(text) ? join(homedir(), text.slice(1)) : text);
}

/** Drops the keys that have no value, so that spreading the result overrides nothing by accident. */
export function compact<Value extends object>(value: Value): Value {
  return Object.fromEntries(
    Object.entries(value).filter(([, item]) => item !== undefined),
  ) as Value;
}

/** The address with `/v1` at its end, once. */
export function withVersion(address: string): string {
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/v1");
  return url.href;
}
