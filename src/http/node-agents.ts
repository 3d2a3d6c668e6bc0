// For clients that use node:http, which knows nothing of the dispatcher that `fetch` has.
import http from "node:http";
import https from "node:https";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { proxyFor } from "./proxy.ts";
import { ProxyError } from "./proxy-error.ts";

type Connect = HttpsProxyAgent<string>["connect"];

/** The library would pass a proxy's refusal off as the answer of the host behind it. */
export class TunnelAgent extends HttpsProxyAgent<string> {
  readonly #target: URL;

  constructor(proxy: URL, target: URL) {
    super(proxy);
    this.#target = target;
  }

  override async connect(...[request, options]: Parameters<Connect>): ReturnType<Connect> {
    let status = 0;
    request.once("proxyConnect", ({ statusCode }) => {
      status = statusCode;
    });
    const socket = await super.connect(request, options).catch((error: Error) => {
      throw new ProxyError(this.proxy, this.#target, error);
    });
    if (status !== 200) throw new ProxyError(this.proxy, this.#target, status);
    return socket;
  }
}

/** Hands a plain HTTP request over, as proxies often allow tunnels only to port 443. */
class ForwardingAgent extends HttpProxyAgent<string> {
  readonly #target: URL;

  constructor(proxy: URL, target: URL) {
    super(proxy);
    this.#target = target;
  }

  override connect(...args: Parameters<HttpProxyAgent<string>["connect"]>): ReturnType<Connect> {
    return super.connect(...args).catch((error: Error) => {
      throw new ProxyError(this.proxy, this.#target, error);
    });
  }
}

export function agentThrough(proxy: URL, target: URL): http.Agent {
  const Agent = target.protocol === "https:" ? TunnelAgent : ForwardingAgent;
  return new Agent(proxy, target);
}

let hasWrapped = false;

/**
 * Gives each WebSocket of the `ws` package its proxy. Discord's library takes no agent for its
 * socket, and `ws` passes over Node's global one, so the request itself is the only way in.
 */
export function proxyWebSockets(): void {
  if (hasWrapped) return;
  hasWrapped = true;
  for (const [protocol, client] of Object.entries({ http, https })) {
    const request: typeof http.request = client.request;
    client.request = (...args: unknown[]): http.ClientRequest => {
      const options = args[0] as http.RequestOptions & { headers?: { Upgrade?: string } };
      if (options.headers?.Upgrade === "websocket" && !options.agent) {
        const host = options.host?.includes(":") ? `[${options.host}]` : options.host;
        const target = new URL(`${protocol}://${host}:${options.port}`);
        const proxy = proxyFor(target);
        if (proxy) options.agent = new TunnelAgent(proxy, target);
      }
      return Reflect.apply(request, client, args);
    };
  }
}
