import { Dispatcher, getGlobalDispatcher, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
import { ProxyError } from "./proxy-error.ts";

/** As long as undici waits for a direct connection. */
const TUNNEL_WITHIN_MS = 10_000;

/** Makes `fetch` ask `proxyFor` at each request. A direct one goes the way that it went before. */
export function routeFetch(proxyFor: (url: URL) => URL | undefined): void {
  const direct = getGlobalDispatcher();
  const agents = new Map<string, Dispatcher>();
  const router = new Dispatcher();
  router.dispatch = (options, handler): boolean => {
    const proxy = proxyFor(new URL(options.origin ?? ""));
    if (!proxy) return direct.dispatch(options, handler);
    const isWebSocket = Boolean(options.upgrade);
    const key = `${isWebSocket} ${proxy}`;
    const agent = agents.get(key) ?? createAgent(proxy, isWebSocket);
    agents.set(key, agent);
    return agent.dispatch(options, handler);
  };
  setGlobalDispatcher(router);
}

function createAgent(proxy: URL, isWebSocket: boolean): Dispatcher {
  const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  return new ProxyAgent({
    uri: proxy.origin,
    // From the address, the library takes no user that lacks a password.
    ...(login !== ":" && { token: `Basic ${Buffer.from(login).toString("base64")}` }),
    // Proxies often allow tunnels only to port 443, so plain HTTP is handed over as a request.
    proxyTunnel: isWebSocket,
    clientFactory: (origin, options) =>
      new Pool(origin, { ...options, headersTimeout: TUNNEL_WITHIN_MS }),
  }).compose(nameInErrors(proxy));
}

function nameInErrors(proxy: URL): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    let isSent = false;
    return dispatch(options, {
      onRequestStart(controller, context) {
        isSent = true;
        handler.onRequestStart?.(controller, context);
      },
      onRequestUpgrade: (...args) => handler.onRequestUpgrade?.(...args),
      onResponseStart: (...args) => handler.onResponseStart?.(...args),
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
      onResponseError(controller, error) {
        // The library gives the proxy's status only in its message.
        const status = Number(/^Proxy .*\((\d{3})\)/.exec(error.message)?.[1]);
        const target = new URL(options.origin ?? "");
        const named = isSent && !status ? error : new ProxyError(proxy, target, status || error);
        handler.onResponseError?.(controller, named);
      },
    });
  };
}
