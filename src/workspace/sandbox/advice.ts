import { findProgram, type Machine, pathFolders, textOrEmpty } from "./machine.ts";

const INSTALLERS = {
  "apt-get": "sudo apt-get install -y",
  dnf: "sudo dnf install -y",
  pacman: "sudo pacman -S",
  zypper: "sudo zypper install -y",
  apk: "sudo apk add",
  brew: "brew install",
};

/** What to do about a sandbox that failed for this reason. */
export function adviceFor(kind: string, reason: string, machine: Machine): string {
  if (kind === "docker" || kind === "podman") {
    if (!reason.endsWith("is not installed")) return "See docs/repositories.md.";
    const debian = kind === "docker" && findProgram("apt-get", pathFolders(machine));
    return `Install it with \`${installCommand(debian ? "docker.io" : kind, machine)}\`.`;
  }
  if (process.platform === "win32") return "Run Troupe under WSL 2: `wsl --install`.";
  if (process.platform !== "linux" || kind === "host") return "See docs/repositories.md.";
  const install = `\`${installCommand("bubblewrap socat", machine)}\``;
  if (reason.endsWith("is not installed")) return `Install it with ${install}.`;
  if (textOrEmpty("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").trim() === "1") {
    return "Allow it with `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.";
  }
  return `It needs ${install} and a system that allows user namespaces: see docs/repositories.md.`;
}

function installCommand(packages: string, machine: Machine): string {
  const found = Object.entries(INSTALLERS).find(([name]) =>
    findProgram(name, pathFolders(machine)),
  );
  return `${found?.[1] ?? INSTALLERS["apt-get"]} ${packages}`;
}
