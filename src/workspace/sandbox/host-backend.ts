import type { Backend } from "./backend.ts";
import { type Machine, pathFolders } from "./machine.ts";
import { READ_STARTUP_SCRIPT } from "./startup-script.ts";
import { findToolchains } from "./toolchains.ts";

/** No confinement at all: only the caps, the minimal environment and the scratch folder remain. */
export async function hostBackend(machine: Machine): Promise<Backend> {
  const toolchains = await findToolchains(machine);
  const path = [...new Set([...toolchains.path, ...pathFolders(machine)])];
  const proxies = Object.entries(machine.env).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
  return {
    toolchains: { path, env: toolchains.env },
    launch: async (_workspace, network) => ({
      argv: ["bash", "--norc", "-c", READ_STARTUP_SCRIPT],
      env: { PATH: path.join(":"), ...Object.fromEntries(network ? proxies : []) },
    }),
  };
}
