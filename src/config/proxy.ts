import type { ProxySettings } from "../http/proxy-route.ts";
import type { Environment } from "./environment.ts";
import type { Env, Field } from "./field.ts";
import { secretsInUrl } from "./secrets.ts";

/** `real` is the environment without `.env`. There the lower-case name wins, as it does for curl. */
export function readProxy({ variable }: Environment, real: Env): ProxySettings | undefined {
  const either = (name: string): Field => variable(real[name]?.trim() ? name : name.toUpperCase());
  const http = readAddress(either("http_proxy"));
  const https = readAddress(either("https_proxy")) ?? http;
  const bypass =
    either("no_proxy")
      .text()
      ?.match(/[^\s,]+/g) ?? [];
  return https && { https, http, bypass };
}

function readAddress(field: Field): URL | undefined {
  const text = field.text();
  if (text === undefined) return undefined;
  const address = text.includes("://") ? text : `http://${text}`;
  field.markSecret(...secretsInUrl(address));
  if (isUsable(address)) return new URL(address);
  // The value is not shown, since a password in a malformed address cannot be told from the rest.
  return field.fault(
    `${field.name} is not the address of an HTTP proxy. Write it as http://HOST:PORT or ` +
      "http://USER:PASSWORD@HOST:PORT, with any of @ : / # ? % in the password percent-encoded.",
  );
}

function isUsable(address: string): boolean {
  try {
    const { protocol, username, password, pathname, search, hash } = new URL(address);
    decodeURIComponent(username + password);
    return /^https?:$/.test(protocol) && pathname + search + hash === "/";
  } catch {
    return false;
  }
}
