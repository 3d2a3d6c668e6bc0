import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import PQueue from "p-queue";
import { type Answer, MAX_MEMORY_MEGABYTES, MAX_SECONDS, type Results } from "./protocol.ts";

const EXTENSION = extname(import.meta.url);
const PROGRAM = fileURLToPath(new URL(`./convert-process${EXTENSION}`, import.meta.url));

const queue = new PQueue({ concurrency: 2 });

/** A stranger's file can hang or crash its parser, so each gets a process of its own, with no secrets. */
export function convert<Kind extends keyof Results>(
  kind: Kind,
  bytes: Uint8Array,
  signal?: AbortSignal,
): Promise<Answer<Results[Kind]>> {
  async function inProcess(): Promise<Answer<Results[Kind]>> {
    const child = fork(PROGRAM, {
      execArgv: [
        "--disallow-code-generation-from-strings",
        `--max-old-space-size=${MAX_MEMORY_MEGABYTES}`,
        ...(EXTENSION === ".ts" ? ["--import", typeScriptLoader()] : []),
      ],
      env: {},
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const timeout = AbortSignal.timeout(MAX_SECONDS * 1000);
    const wait = { signal: AbortSignal.any(signal ? [timeout, signal] : [timeout]) };
    try {
      // If it cannot be sent, the process has ended, which is reported below.
      child.send({ kind, bytes }, () => {});
      return await Promise.race([
        once(child, "message", wait).then(([answer]) => answer),
        once(child, "close", wait).then(([, endedBy]) => ({ unread: whyEnded(endedBy) })),
      ]);
    } catch (error) {
      signal?.throwIfAborted();
      if (!timeout.aborted) throw error;
      return { unread: `reading it takes more than ${MAX_SECONDS} seconds.` };
    } finally {
      child.kill("SIGKILL");
    }
  }
  return queue.add(inProcess, { signal });
}

function whyEnded(signal: NodeJS.Signals | null): string {
  return signal === "SIGKILL" || signal === "SIGABRT"
    ? `reading it takes more than ${MAX_MEMORY_MEGABYTES} MB of memory.`
    : "the program that reads it stopped. It may be damaged.";
}

/** Needed only when Troupe runs from its source. */
function typeScriptLoader(): string {
  return pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
}
