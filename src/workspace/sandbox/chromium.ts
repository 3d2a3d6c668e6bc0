/** Whether commands can start a browser. The sandbox's first command finds that out on the side. */
import type { SandboxSettings } from "../../config/settings.ts";
import { findProgram, type Machine, pathFolders, realPath } from "./machine.ts";
import type { BrowserOffer } from "./port.ts";
import { quote } from "./shell-words.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

function inContainer({ kind }: SandboxSettings): boolean {
  return kind === "docker" || kind === "podman";
}

/** Prints where the sandbox has Node.js and Chromium. It runs neither. */
export function browserProbe(settings: SandboxSettings, machine: Machine): string {
  const onPath = NAMES.flatMap((name) => findProgram(name, pathFolders(machine)) ?? []);
  const programs = inContainer(settings)
    ? { node: ["node"], chromium: NAMES }
    : { node: [realPath(process.execPath)], chromium: onPath.map(realPath) };
  return Object.entries(programs)
    .flatMap(([key, names]) => names.map((name) => `echo "${key}=$(command -v ${quote(name)})"`))
    .join("\n");
}

export function browserIn(output: string, settings: SandboxSettings): BrowserOffer {
  const node = /^node=(.+)/m.exec(output)?.[1];
  const chromium = /^chromium=(.+)/m.exec(output)?.[1];
  if (node && chromium) return { node, chromium };
  const advice = inContainer(settings)
    ? "Give `sandbox.image` an image that has both Chromium and Node.js 20."
    : process.platform === "darwin"
      ? "Set `sandbox.kind` to `docker`, with a `sandbox.image` that has Chromium and Node.js 20."
      : "Install it with `sudo apt install chromium`, or put another build on the PATH and its folder in `sandbox.read`. A snap cannot run in the sandbox.";
  return { off: `The browser is off, because the sandbox has no Chromium. ${advice}` };
}
