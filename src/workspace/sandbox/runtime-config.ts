import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { READ_STARTUP_SCRIPT } from "./startup-script.ts";

type Manager = typeof import("@anthropic-ai/sandbox-runtime").SandboxManager;

export type FileRules = SandboxRuntimeConfig["filesystem"];

/** `loopback` matters only on macOS, where the proxy's own port stays open without it. */
export function runtimeConfig(allowedDomains: string[], loopback: boolean): SandboxRuntimeConfig {
  return {
    network: {
      allowedDomains,
      deniedDomains: [],
      allowLocalBinding: loopback,
      // On Linux the host's sockets are out of sight anyway. Filtering them too would cost root a
      // capability, and break databases and Python's multiprocessing.
      allowAllUnixSockets: process.platform === "linux",
    },
    filesystem: { denyRead: ["/"], allowWrite: [], denyWrite: [] },
    // The runtime would search our working folder for dotfiles to protect, but none is writable.
    ripgrep: { command: "true" },
  };
}

/** The runtime's command line for a sandbox that runs the script on its standard input. */
export async function wrap(manager: Manager, filesystem: FileRules): Promise<string> {
  // The runtime turns this name into the proxy's user, which must need no escaping in an address.
  const options = { commandId: "troupe" };
  const attempt = (): Promise<string> =>
    manager.wrapWithSandbox(READ_STARTUP_SCRIPT, "/bin/bash", { filesystem }, undefined, options);
  // It gives `which` one second to find the shell, and a busy machine can miss that.
  const line = await attempt().catch(attempt).catch(attempt);
  manager.cleanupAfterCommand();
  return line;
}
