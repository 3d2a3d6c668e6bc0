import { spawn } from "node:child_process";
import { existsSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { namesIn, textOrEmpty } from "../../sandbox/machine.ts";
import type { Server, Unserved } from "../protocol.ts";

const OUTPUT_LENGTH = 3000;
const LISTENING = "0A";
/** How long a command that has ended, or answers with no page, has for a server that starts late. */
const GRACE_MS = 2000;
const FOLDER_LISTING = /<title>(Directory listing for|Index of|Files within) /i;

/** The project's command that serves pages. */
export class PageServer {
  output = "";
  readonly #server: Server;
  #exitCode: number | null = null;
  #endedAt = Number.POSITIVE_INFINITY;

  constructor(server: Server) {
    this.#server = server;
    // Its input stays open, since some servers stop at the end of it.
    const child = spawn(server.command, { shell: existsSync("/bin/bash") ? "/bin/bash" : true });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        this.output = (this.output + chunk).slice(-OUTPUT_LENGTH);
      });
    }
    child.on("close", (code) => {
      this.#exitCode = code ?? 1;
      this.#endedAt = Date.now();
    });
  }

  /** Those that the command has opened, and so never another program's. Only Linux can tell. */
  ports(): number[] {
    if (process.platform === "linux") return portsOfOurGroup();
    const printed = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|port)[: ](\d+)/i.exec(this.output)?.[1];
    return [this.#server.port ?? Number(printed)].filter(Boolean);
  }

  async firstPage(seconds: number): Promise<{ url: string } | Unserved> {
    const { port: wanted, paths } = this.#server;
    const deadline = Date.now() + seconds * 1000;
    let other: { url: string; isError: boolean; at: number } | undefined;
    while (
      Date.now() < Math.min(deadline, this.#endedAt + GRACE_MS, (other?.at ?? deadline) + GRACE_MS)
    ) {
      const ports = this.ports().filter((port) => port === (wanted ?? port));
      for (const url of ports.flatMap((port) =>
        paths.map((path) => `http://localhost:${port}${path}`),
      )) {
        const answer = await answerAt(url, deadline);
        if (answer === "page") return { url };
        if (answer) other ??= { url, isError: answer === "error", at: Date.now() };
      }
      await sleep(100);
    }
    // An address that was asked for is shown whatever it holds, and so is a server's own failure.
    if (other && (other.isError || paths.length === 1)) return { url: other.url };
    const why = other ? "no page" : this.#exitCode === null ? "silent" : "ended";
    return { why, exitCode: other ? null : this.#exitCode, output: this.output };
  }
}

async function answerAt(
  url: string,
  deadline: number,
): Promise<"page" | "error" | "other" | undefined> {
  try {
    const signal = AbortSignal.timeout(Math.max(deadline - Date.now(), 1));
    const response = await fetch(url, { signal, redirect: "manual" });
    if (response.status >= 400) return response.status >= 500 ? "error" : "other";
    if (response.status >= 300) return "page";
    const isHtml = /html/.test(response.headers.get("content-type") ?? "html");
    return isHtml && !FOLDER_LISTING.test(await response.text()) ? "page" : "other";
  } catch {
    return undefined;
  }
}

/** The command shares the driver's process group, even with what it starts in the background. */
function portsOfOurGroup(): number[] {
  const groupOf = (pid: string): string | undefined =>
    textOrEmpty(`/proc/${pid}/stat`).split(") ").at(-1)?.split(" ")[2];
  const group = groupOf("self");
  const open = namesIn("/proc")
    .filter((pid) => /^\d+$/.test(pid) && groupOf(pid) === group)
    .flatMap((pid) => namesIn(`/proc/${pid}/fd`).map((fd) => targetOf(`/proc/${pid}/fd/${fd}`)));
  const ports = ["tcp", "tcp6"]
    .flatMap((table) => textOrEmpty(`/proc/net/${table}`).split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && open.includes(`socket:[${fields[9]}]`))
    .map(([, address = ""]) => Number.parseInt(address.split(":")[1] ?? "", 16));
  return [...new Set(ports)];
}

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return "";
  }
}
