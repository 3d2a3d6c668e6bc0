/** A proxy kept a request from being sent. The message completes a sentence, and has no password. */
export class ProxyError extends Error {
  /** `fault` is the status that the proxy answered with, or the connection's error. */
  constructor(proxy: URL, target: URL, fault: number | Error) {
    const variable = target.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
    super(`the proxy ${proxy.origin} ${explain(fault, target.host, variable)}`);
  }
}

/** The message of the ProxyError behind an error, which each library wraps in its own way. */
export function proxyFault(error: unknown): string | undefined {
  if (error instanceof ProxyError) return error.message;
  if (!(error instanceof Error)) return undefined;
  return proxyFault("original" in error ? error.original : error.cause);
}

function explain(fault: number | Error, host: string, variable: string): string {
  if (fault === 407) return `refused the login (407). Check the user and password in ${variable}`;
  if (typeof fault === "number") {
    return `would not connect to ${host} (${fault}). Have it allow that host, or list the host in NO_PROXY`;
  }
  const { code = fault.message } = fault as NodeJS.ErrnoException;
  if (/CERT|SIGNATURE/.test(code)) {
    return `led to a certificate for ${host} that is not trusted (${code}). If it inspects TLS, put its authority's file in NODE_EXTRA_CA_CERTS`;
  }
  return `gave no connection to ${host} (${code}). Check that it is up, and ${variable}`;
}
