import { AsyncLocalStorage } from "node:async_hooks";
import { LOOPBACK, type ProxySettings, routeOf } from "./proxy-route.ts";

const scope = new AsyncLocalStorage<ProxySettings>();
let processWide: ProxySettings | undefined;
let installed: Promise<void> | undefined;

/** Sends every request of this process by these settings. */
export async function useProxy(settings: ProxySettings): Promise<void> {
  await install();
  processWide = settings;
}

/** The same for the requests that `work` causes, so that a host program's own go as before. */
export async function withProxy<T>(
  settings: ProxySettings | undefined,
  work: () => Promise<T>,
): Promise<T> {
  if (!settings) return work();
  await install();
  return scope.run(settings, work);
}

export function currentProxy(): ProxySettings | undefined {
  return scope.getStore() ?? processWide;
}

export function proxyFor(url: URL): URL | undefined {
  const settings = currentProxy();
  return settings && routeOf(url, settings);
}

/** For a child process. Programs differ in the spelling that they read, so it gets both. */
export function proxyVariables(): Record<string, string> {
  const settings = currentProxy();
  if (!settings) return {};
  const { https, http, bypass } = settings;
  const addressOf = (proxy: URL): string => proxy.href.replace(/\/$/, "");
  const variables = Object.entries({
    HTTPS_PROXY: addressOf(https),
    ...(http && { HTTP_PROXY: addressOf(http) }),
    NO_PROXY: bypass.includes("*") ? "*" : [...bypass, ...LOOPBACK].join(","),
  });
  const lower = variables.map(([name, value]) => [name.toLowerCase(), value]);
  return Object.fromEntries([...variables, ...lower]);
}

/** undici is slow to load, and most machines have no proxy. */
function install(): Promise<void> {
  installed ??= import("./dispatcher.ts").then(({ routeFetch }) => routeFetch(proxyFor));
  return installed;
}
