import ipaddr from "ipaddr.js";

/** What HTTPS_PROXY, HTTP_PROXY and NO_PROXY say. */
export interface ProxySettings {
  https: URL;
  http: URL | undefined;
  /** Names, each with its subdomains, addresses and ranges. A port may follow. `*` is every host. */
  bypass: string[];
}

/** Never sent to a proxy, whose loopback is not ours. */
export const LOOPBACK = ["localhost", "127.0.0.1", "127.0.0.0/8", "::1", "0.0.0.0"];

/** The proxy for this address, or nothing when it is reached directly. */
export function routeOf(url: URL, { https, http, bypass }: ProxySettings): URL | undefined {
  const isSecure = url.protocol === "https:";
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const port = url.port || (isSecure ? "443" : "80");
  if ([...LOOPBACK, ...bypass].some((entry) => covers(entry, host, port))) return undefined;
  return isSecure ? https : http;
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  // The last group of a bare IPv6 address is no port.
  const [, name = entry, only = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (only !== port) return false;
  const listed = name.toLowerCase().replace(/^\*?\.|^\[|\]$|\.$/g, "");
  if (!ipaddr.isValid(host)) return `.${host}`.endsWith(`.${listed}`);
  const address = ipaddr.process(host);
  if (ipaddr.isValid(listed)) return ipaddr.process(listed).toString() === address.toString();
  if (!ipaddr.isValidCIDR(listed)) return false;
  const range = ipaddr.parseCIDR(listed);
  return range[0].kind() === address.kind() && address.match(range);
}
