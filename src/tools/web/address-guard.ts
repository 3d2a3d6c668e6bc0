import ipaddr from "ipaddr.js";

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");
/** Azure answers for its virtual machines here, in a range that is otherwise public. */
const AZURE_PLATFORM = "168.63.129.16";
/** Endings that are reserved for private networks, or are used by them and never given out. */
const PRIVATE_NAME =
  /(^[^.]*|\.(internal|intranet|private|corp|home|lan|local|localdomain|localhost|arpa|svc))$/;

/** Whether a name can be one of the public internet, for when it cannot be looked up. */
export function isPublicName(hostname: string): boolean {
  return !PRIVATE_NAME.test(withoutRootDot(hostname));
}

/** Whether an IP address is on the public internet. What does not parse is not. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.parse(text);
  if (address instanceof ipaddr.IPv4) {
    return address.range() === "unicast" && address.toString() !== AZURE_PLATFORM;
  }
  // An IPv6-only network reaches all of IPv4 through NAT64, so the address inside decides.
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(12).join("."));
  // This leaves out the other ways to wrap IPv4: mapped, compatible, 6to4 and Teredo.
  return address.match(GLOBAL_UNICAST) && address.range() === "unicast";
}

/** Whether the operator lists the URL's host, as `host` (any port) or `host:port`. */
export function isListed(url: URL, hosts: readonly string[]): boolean {
  return hosts.some((entry) => {
    const listed = parseHost(entry);
    if (listed?.hostname !== withoutRootDot(url.hostname)) return false;
    return listed.port === undefined || listed.port === portOf(url);
  });
}

/** Reads an entry of `web.hosts`, spelling the host as URLs do. Undefined when it is no host. */
export function parseHost(entry: string): { hostname: string; port?: number } | undefined {
  const bracketed = entry.includes(":") && ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry;
  const match = /^(\[[^\]]+\]|[^\s:/@?#*\\]+)(?::(\d+))?$/.exec(bracketed);
  if (!match || !URL.canParse(`http://${bracketed}`)) return undefined;
  const hostname = withoutRootDot(new URL(`http://${bracketed}`).hostname);
  return match[2] === undefined ? { hostname } : { hostname, port: Number(match[2]) };
}

/** The URL's host when it is an IP address. URLs have already rewritten spellings like 0x7f.1. */
export function literalAddress(url: URL): string | undefined {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return ipaddr.isValid(host) ? host : undefined;
}

/** Whether a connection for this URL may go to these addresses. One bad address spoils them all. */
export function mayConnect(
  url: URL,
  addresses: readonly string[],
  hosts: readonly string[],
): boolean {
  return isListed(url, hosts) || (addresses.length > 0 && addresses.every(isPublicAddress));
}

function portOf(url: URL): number {
  if (url.port !== "") return Number(url.port);
  return url.protocol === "https:" ? 443 : 80;
}

function withoutRootDot(hostname: string): string {
  return hostname.replace(/\.$/, "");
}
