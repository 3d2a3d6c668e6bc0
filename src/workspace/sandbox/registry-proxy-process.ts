// The runtime has one allow-list for each process. This process holds the one for installs, so the
// main process has none, and ordinary commands have no proxy to reach.
import { rmSync } from "node:fs";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import type { ProxyReply, ProxyRequest } from "./registry-proxy.ts";
import { runtimeConfig, wrap } from "./runtime-config.ts";

const [folder = "", loopback, ...hosts] = process.argv.slice(2);
const config = runtimeConfig(hosts, loopback === "true");

// The runtime insists on finding bubblewrap, which a container's proxy never runs.
const ready = SandboxManager.initialize({ ...config, bwrapPath: "/usr/bin/env" });
ready.catch(() => {});

async function answer({ id, files }: ProxyRequest): Promise<ProxyReply> {
  try {
    await ready;
    const socket = SandboxManager.getLinuxHttpSocketPath();
    const allowRead = [...(files?.allowRead ?? []), ...(socket ? [socket] : [])];
    const line = files ? await wrap(SandboxManager, { ...files, allowRead }) : "";
    return { id, access: { line, socket, token: SandboxManager.getProxyAuthToken() } };
  } catch (error) {
    return { id, error: error instanceof Error ? error.message : String(error) };
  }
}

async function leave(): Promise<void> {
  await ready.catch(() => {});
  await SandboxManager.reset();
  rmSync(folder, { recursive: true, force: true });
  process.exit(0);
}

process.on("message", async (request: ProxyRequest) => {
  const reply = await answer(request);
  if (process.connected) process.send?.(reply);
});
if (process.connected) process.on("disconnect", leave);
else await leave();
