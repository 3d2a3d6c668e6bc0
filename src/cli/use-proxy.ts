import { readEnvironment } from "../config/environment.ts";
import { Findings } from "../config/findings.ts";
import { readProxy } from "../config/proxy.ts";
import { useProxy } from "../http/proxy.ts";

/** Apart from the settings, which `init` does not have yet. */
export async function useProxyOfEnvironment(): Promise<void> {
  const findings = new Findings();
  const proxy = readProxy(readEnvironment(process.cwd(), process.env, findings), process.env);
  findings.throwFaults();
  if (proxy) await useProxy(proxy);
}
