import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { agentThrough, TunnelAgent } from "../../http/node-agents.ts";
import { proxyFor } from "../../http/proxy.ts";
import { oneLine } from "../../team/text/text.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { isListed, isPublicName, literalAddress, mayConnect } from "./address-guard.ts";
import { type Body, readBody } from "./body.ts";
import { networkCause, WebFailure } from "./failure.ts";

const TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 10;
const MAX_URL_LENGTH = 4000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Troupe)",
  accept: "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.5",
  "accept-encoding": "gzip, br",
};

export interface DownloadOptions {
  hosts: readonly string[];
  trustProxy?: boolean;
  signal: AbortSignal;
  timeoutMs?: number;
  resolve?: (hostname: string) => Promise<LookupAddress[]>;
}

export interface Download extends Body {
  /** Where the redirects ended. */
  url: URL;
  contentType: string;
}

/** Gets a URL, following redirects. Every connection passes the address guard first. */
export async function download(address: string, options: DownloadOptions): Promise<Download> {
  const start = parseUrl(address);
  const timeoutMs = options.timeoutMs ?? TIMEOUT_MS;
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return await follow(start, { ...options, signal: AbortSignal.any([options.signal, timeout]) });
  } catch (error) {
    options.signal.throwIfAborted();
    if (error instanceof WebFailure) throw error;
    if (timeout.aborted) {
      throw new WebFailure(
        `${start} did not arrive within ${timeoutMs / 1000} seconds. Try another source.`,
      );
    }
    throw new WebFailure(
      `${start} could not be fetched: ${networkCause(error)}. Check the URL, or try another source.`,
    );
  }
}

async function follow(start: URL, options: DownloadOptions): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await get(url, options);
    try {
      const status = response.statusCode ?? 0;
      const { location, "content-type": contentType = "" } = response.headers;
      if (REDIRECTS.has(status) && location !== undefined) {
        // Node reads headers as Latin-1, and servers put UTF-8 in this one.
        url = parseUrl(Buffer.from(location, "latin1").toString(), url);
        continue;
      }
      if (status >= 300) throw new WebFailure(`${url} answered HTTP ${status}. ${advice(status)}`);
      const body = await readBody(response);
      options.signal.throwIfAborted();
      return { url, contentType, ...body };
    } finally {
      response.destroy();
    }
  }
  throw new WebFailure(`${start} redirects more than ${MAX_REDIRECTS} times. Try another source.`);
}

function parseUrl(text: string, redirectedFrom?: URL): URL {
  const shown = JSON.stringify(oneLine(text, 200));
  const subject = redirectedFrom ? `${redirectedFrom} redirects to ${shown}, which` : shown;
  const url = URL.canParse(text, redirectedFrom?.href) ? new URL(text, redirectedFrom) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new WebFailure(`${subject} is not a web address. Give a full http:// or https:// URL.`);
  }
  if (url.username !== "" || url.password !== "") {
    throw new WebFailure("A URL with a user name or password is not fetched. Use a public page.");
  }
  if (url.href.length > MAX_URL_LENGTH) {
    throw new WebFailure(`${subject} is over ${MAX_URL_LENGTH} characters. Use a shorter URL.`);
  }
  url.hash = "";
  return url;
}

async function get(url: URL, options: DownloadOptions): Promise<IncomingMessage> {
  // Node skips the lookup for a literal address, so that is checked here.
  const literal = literalAddress(url);
  if (literal !== undefined && !mayConnect(url, [literal], options.hosts)) throw refusal(url);
  const client = url.protocol === "https:" ? https : http;
  const proxy = proxyFor(url);
  const route = proxy
    ? await untilAborted(guardedProxy(proxy, url, options), options.signal)
    : // An agent of its own: a pooled socket would bypass the lookup.
      { agent: new client.Agent(), lookup: guardedLookup(url, options) };
  return new Promise((resolve, reject) => {
    const headers = { ...HEADERS, host: url.host };
    const request = client.get(url, { ...route, headers, signal: options.signal });
    request.on("response", resolve).on("error", reject);
    request.on("close", () => reject(new Error("the connection closed without an answer")));
  });
}

/**
 * A proxy looks a name up itself, and may get another answer. Over HTTPS the certificate ties the
 * connection to the name. Plain HTTP has nothing like it, so it goes to the address that was checked.
 */
export async function guardedProxy(
  proxy: URL,
  url: URL,
  { hosts, trustProxy, resolve = lookupAll }: DownloadOptions,
): Promise<http.RequestOptions> {
  if (isListed(url, hosts) || literalAddress(url)) return { agent: agentThrough(proxy, url) };
  // Behind a proxy, many machines can resolve only their own network's names.
  const found = await resolve(url.hostname).catch(() => []);
  const addresses = found.map(({ address }) => address);
  const isPublic =
    found.length > 0 ? mayConnect(url, addresses, hosts) : isPublicName(url.hostname);
  if (!isPublic) throw refusal(url);
  const checked = found.find(({ family }) => family === 4) ?? found[0];
  if (!checked) {
    if (trustProxy) return { agent: agentThrough(proxy, url) };
    throw new WebFailure(
      `This machine cannot look up ${url.hostname} to see that it is public, so it was not fetched. ` +
        `Check the URL, or tell the people that the operator can add "${url.host}" to web.hosts, ` +
        "or set web.trustProxy if the proxy keeps private hosts out.",
    );
  }
  const agent = new TunnelAgent(proxy, url);
  return url.protocol === "https:" ? { agent } : { agent, hostname: checked.address };
}

function lookupAll(hostname: string): Promise<LookupAddress[]> {
  return lookup(hostname, { all: true });
}

/** The socket gets the very addresses that were checked, so a second DNS answer changes nothing. */
function guardedLookup(url: URL, options: DownloadOptions): LookupFunction {
  const resolve = options.resolve ?? lookupAll;
  return (hostname, { all }, callback) => {
    resolve(hostname).then(
      (found) => {
        const [first] = found;
        const addresses = found.map((entry) => entry.address);
        if (!first || !mayConnect(url, addresses, options.hosts)) callback(refusal(url), []);
        else if (all) callback(null, found);
        else callback(null, first.address, first.family);
      },
      (error: Error) => callback(error, []),
    );
  };
}

function refusal(url: URL): WebFailure {
  return new WebFailure(
    `${url.host} is not a public address, so it was not fetched. Use a public page, or tell ` +
      `the people that the operator can allow it by adding "${url.host}" to web.hosts.`,
  );
}

function advice(status: number): string {
  if (status === 404 || status === 410) return "Check the URL, or search for the page.";
  if (status === 401 || status === 403) {
    return "The site wants a login or turns programs away. Try another source.";
  }
  if (status === 407) return "The proxy refused the login. The operator must check HTTP_PROXY.";
  if (status === 429 || status >= 500) return "Try another source, or this one later.";
  return "Check the URL, or try another source.";
}
