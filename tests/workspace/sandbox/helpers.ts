import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { SandboxSettings } from "../../../src/config/settings.ts";
import type { SandboxCommand } from "../../../src/workspace/sandbox/port.ts";
import { openTestSandbox } from "../../support/sandbox.ts";
import { folderWith } from "../../tools/commands/project.ts";

/** A sandbox and a workspace for one test. */
export async function sandboxed(settings: Partial<SandboxSettings> = {}, hidden: string[] = []) {
  const { sandbox, close } = await openTestSandbox(settings, hidden);
  const workspace = folderWith();
  onTestFinished(close);
  const run = (script: string, options: Partial<SandboxCommand> = {}) =>
    sandbox.run({ script, workspace, signal: new AbortController().signal, ...options });
  return { sandbox, close, workspace, run };
}

/** Serves these bodies on loopback and records what is asked for. */
export async function serve(bodies: Record<string, string | Uint8Array>) {
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    const type = url.endsWith("/") ? "text/html" : "application/octet-stream";
    response.writeHead(url in bodies ? 200 : 404, { "content-type": type }).end(bodies[url]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, requests };
}

/** A script that prints a page. Python honours the proxy variables. */
export function download(url: string) {
  return `python3 -c 'import urllib.request as r; print(r.urlopen("${url}").read().decode())'`;
}

/** A long sleep that no other process on the machine looks like. */
export function sleeper() {
  const command = `sleep 300.${randomInt(1e8, 1e9)}`;
  const count = () =>
    execFileSync("ps", ["-axo", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.trim() === command).length;
  return { command, count };
}
