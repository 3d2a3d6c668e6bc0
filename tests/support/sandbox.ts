import { describe } from "vitest";
import type { SandboxSettings } from "../../src/config/settings.ts";
import { openSandbox } from "../../src/workspace/sandbox/index.ts";
import { hasSandbox } from "./needs.ts";

/** `describe` for tests that need the sandbox. */
export const describeSandboxed = describe.runIf(hasSandbox);

export function sandboxSettings(changes: Partial<SandboxSettings> = {}): SandboxSettings {
  return {
    kind: "auto",
    registries: [],
    read: [],
    timeoutMs: 80_000,
    memoryMb: 2048,
    diskMb: 1024,
    ...changes,
  };
}

/** The real sandbox. Close it when the test ends. */
export async function openTestSandbox(
  changes: Partial<SandboxSettings> = {},
  hidden: string[] = [],
) {
  const offer = await openSandbox(sandboxSettings(changes), { hidden });
  if ("off" in offer) throw new Error(offer.off);
  return offer;
}
