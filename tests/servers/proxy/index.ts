import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, request as send } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSecureContext, TLSSocket } from "node:tls";
import { createCertificate } from "./certificate.ts";

export interface TestProxy {
  /** With the login, if there is one. */
  url: string;
  /** Node reads NODE_EXTRA_CA_CERTS at its start, so https works only in a child process. */
  env: { HTTPS_PROXY: string; HTTP_PROXY: string } & Record<string, string>;
  /** The `host:port` of each tunnel and plain request that was asked for, refused ones included. */
  seen: string[];
  close(): Promise<void>;
}

/**
 * A company's proxy. `routes` gives, for each host name, the address of the loopback server that
 * stands in for it. Any other host gets 403. On port 443 the proxy speaks TLS for that server.
 */
export async function startProxy(
  routes: Record<string, string>,
  { login }: { login?: { user: string; password: string } } = {},
): Promise<TestProxy> {
  const seen: string[] = [];
  const sockets = new Set<Socket>();
  const certificate = createCertificate(Object.keys(routes));
  const secureContext = createSecureContext(certificate);
  const folder = mkdtempSync(join(tmpdir(), "troupe-test-proxy-"));
  const trusted = join(folder, "certificate.pem");
  writeFileSync(trusted, certificate.cert);
  const expected = login && `Basic ${btoa(`${login.user}:${login.password}`)}`;

  /** The loopback port to go to, or the status to refuse with. */
  function route(request: IncomingMessage, { hostname, port }: URL): { to?: number; no: number } {
    seen.push(`${hostname}:${port || 80}`);
    if (expected && request.headers["proxy-authorization"] !== expected) return { no: 407 };
    const target = Object.hasOwn(routes, hostname) ? routes[hostname] : undefined;
    return { to: target ? Number(new URL(target).port) : undefined, no: 403 };
  }

  const server = createServer((request, response) => {
    const url = new URL(request.url ?? "", "http://proxy.invalid");
    const { to, no } = route(request, url);
    if (!to) return void response.writeHead(no, { "proxy-authenticate": "Basic" }).end();
    const { "proxy-authorization": _login, ...headers } = request.headers;
    const path = url.pathname + url.search;
    const onward = send({ host: "127.0.0.1", port: to, method: request.method, path, headers });
    onward.on("response", (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    request.pipe(onward).on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
  });
  server.on("connection", (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  });
  server.on("connect", (request, socket: Socket) => {
    const url = new URL(`http://${request.url}`);
    const { to, no } = route(request, url);
    if (!to) {
      socket.end(`HTTP/1.1 ${no} No\r\nProxy-Authenticate: Basic\r\nConnection: close\r\n\r\n`);
      return;
    }
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    const near =
      url.port === "443" ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    const far = connect(to, "127.0.0.1");
    near.on("error", () => {}).on("close", () => far.destroy());
    far.on("error", () => near.destroy());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const user = login ? `${login.user}:${encodeURIComponent(login.password)}@` : "";
  const url = `http://${user}127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    env: {
      HTTPS_PROXY: url,
      HTTP_PROXY: url,
      NODE_EXTRA_CA_CERTS: trusted,
      GIT_SSL_CAINFO: trusted,
    },
    seen,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
