import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SandboxSettings } from "../../config/settings.ts";
import { describeError, isDiskFull } from "../../team/util/errors.ts";
import { adviceFor } from "./advice.ts";
import type { Backend } from "./backend.ts";
import { CappedSandbox } from "./capped-sandbox.ts";
import { browserIn, browserProbe } from "./chromium.ts";
import { containerBackend } from "./container-backend.ts";
import { hostBackend } from "./host-backend.ts";
import { type Machine, thisMachine } from "./machine.ts";
import { nativeBackend } from "./native-backend.ts";
import type { Sandbox, SandboxOffer } from "./port.ts";
import { RegistryProxy } from "./registry-proxy.ts";

/**
 * The sandbox that the settings ask for, once a command has run in it. `hidden` stays unreadable
 * even inside a toolchain or a readable folder. `close` ends every running command.
 */
export async function openSandbox(
  settings: SandboxSettings,
  options: { hidden: string[] },
): Promise<SandboxOffer & { close(): Promise<void> }> {
  const off = (reason: string): { off: string; close(): Promise<void> } => ({
    off: reason,
    close: async () => {},
  });
  if (settings.kind === "off") {
    return off("The sandbox is turned off. Set `sandbox.kind` to `auto` to run code.");
  }
  const machine = thisMachine();
  const { findRegistries } = await import("./registries.ts");
  const registries = findRegistries(machine, settings.registries);
  const proxy = new RegistryProxy(registries.hosts, machine, settings.loopback);
  try {
    const backend = await backendFor(settings, { machine, proxy, hidden: options.hidden });
    const sandbox = new CappedSandbox(backend, registries, settings);
    const output = await probe(sandbox, settings.kind === "auto", browserProbe(settings, machine));
    return {
      sandbox,
      browser: browserIn(output, settings),
      async close() {
        await sandbox.close();
        await proxy.close();
      },
    };
  } catch (error) {
    // That passes, so it must not turn the tools off.
    if (isDiskFull(error)) throw error;
    const reason = describeError(error);
    return off(`No sandbox is available: ${reason}. ${adviceFor(settings.kind, reason, machine)}`);
  }
}

function backendFor(
  settings: SandboxSettings,
  parts: { machine: Machine; proxy: RegistryProxy; hidden: string[] },
): Promise<Backend> {
  const { kind } = settings;
  if (kind === "host") return hostBackend(parts.machine);
  if (kind === "docker" || kind === "podman") {
    return containerBackend({ ...settings, ...parts, engine: kind });
  }
  return nativeBackend({ ...settings, ...parts });
}

/** Being installed is not enough: many systems forbid the namespaces that a sandbox needs. */
async function probe(sandbox: Sandbox, checkConfinement: boolean, first: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "troupe-probe-"));
  try {
    const workspace = join(folder, "workspace");
    await mkdir(workspace);
    await writeFile(join(folder, "outside"), "a file outside the workspace was readable");
    const { exitCode, output } = await sandbox.run({
      script: `${first}\necho >written${checkConfinement ? " && ! cat ../outside 2>/dev/null" : ""}`,
      workspace,
      timeoutMs: 60_000,
      signal: new AbortController().signal,
    });
    if (exitCode === 0) return output;
    const printed = output.replace(/^(node|chromium)=.*\n/gm, "").trim();
    throw new Error(`a trial command failed (${printed.slice(0, 300)})`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
