import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIP } from "node:net";
import { getRequestListener } from "@hono/node-server";

const DEFAULT_PORT = 4780;
const EVERY_ADDRESS = ["0.0.0.0", "::"];

export interface Listening {
  /** Where a browser on this machine finds it. */
  origin: string;
  close(): Promise<void>;
}

/** With no port, it takes the usual one or else any that is free. */
export async function listen(
  answer: (request: Request) => Response | Promise<Response>,
  { host, port }: { host: string; port: number | undefined },
): Promise<Listening> {
  // By default Hono replaces the global Request and Response that the models' clients rely on.
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  const bind = (to: number): Promise<unknown> => once(server.listen(to, host), "listening");
  await bind(port ?? DEFAULT_PORT).catch((error: NodeJS.ErrnoException) => {
    if (port !== undefined || error.code !== "EADDRINUSE") throw error;
    return bind(0);
  });
  const name = EVERY_ADDRESS.includes(host) ? "127.0.0.1" : host;
  const taken = (server.address() as AddressInfo).port;
  return {
    origin: `http://${isIP(name) === 6 ? `[${name}]` : name}:${taken}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
