import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import { extname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import PQueue from "p-queue";
import { abortable } from "../abort.ts";
import type { FromWorker, Outcome, Prompt, ToWorker } from "./protocol.ts";
import { RuntimeFault } from "./runtime.ts";

const EXTENSION = extname(import.meta.url);
const WORKER = fileURLToPath(new URL(`./worker${EXTENSION}`, import.meta.url));

/** The worker's process ended. The next call starts another. */
export class WorkerEnded extends Error {}

/** Runs one model in a child process, one call at a time. */
export class Engine {
  contextWindow = 0;
  readonly #args: string[];
  #worker: ChildProcess | undefined;
  readonly #queue = new PQueue({ concurrency: 1 });
  #isClosed = false;

  constructor(runtimeEntry: string, modelFile: string) {
    this.#args = [runtimeEntry, modelFile];
  }

  async start(): Promise<ChildProcess> {
    if (this.#isClosed) throw new WorkerEnded("Troupe is stopping");
    if (this.#worker?.connected) return this.#worker;
    const worker = fork(WORKER, this.#args, {
      execArgv: EXTENSION === ".ts" ? ["--import", typeScriptLoader()] : [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.#worker = worker;
    // A message that cannot be sent is followed by an exit, which is what calls listen for.
    worker.on("error", () => {});
    const answer = await nextAnswer(worker);
    if (answer.type === "loaded") {
      this.contextWindow = answer.contextWindow;
      return worker;
    }
    await this.#endWorker();
    const reason = answer.type === "failed" ? answer.message.split("\n")[0] : answer.type;
    if (answer.type === "failed" && answer.inRuntime) {
      throw new RuntimeFault(`node-llama-cpp does not run on this machine (${reason})`);
    }
    throw new Error(`${this.#args[1]} could not be loaded (${reason})`);
  }

  /** An abort rejects at once, but the next call still waits until the worker has really stopped. */
  generate(prompt: Prompt, signal: AbortSignal, onText: (text: string) => void): Promise<Outcome> {
    return abortable(signal, () => this.#queue.add(() => this.#generate(prompt, signal, onText)));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#endWorker();
  }

  async #generate(
    prompt: Prompt,
    signal: AbortSignal,
    onText: (text: string) => void,
  ): Promise<Outcome> {
    signal.throwIfAborted();
    const worker = await this.start();
    signal.throwIfAborted();
    const send = (message: ToWorker): void => void worker.send(message);
    const abort = (): void => send({ type: "abort" });
    signal.addEventListener("abort", abort);
    try {
      send({ type: "generate", prompt });
      return (await nextAnswer(worker, onText)) as Outcome;
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  async #endWorker(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    if (!worker?.pid || worker.exitCode !== null || worker.signalCode !== null) return;
    await new Promise((resolve) => worker.once("exit", resolve).kill("SIGKILL"));
  }
}

/** Only for running from the source. */
function typeScriptLoader(): string {
  return pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
}

function nextAnswer(
  worker: ChildProcess,
  onText?: (text: string) => void,
): Promise<Exclude<FromWorker, { type: "text" }>> {
  return new Promise((resolve, reject) => {
    const onMessage = (message: FromWorker): void => {
      if (message.type === "text") {
        onText?.(message.text);
        return;
      }
      worker.off("message", onMessage).off("close", onClose);
      resolve(message);
    };
    const onClose = (code: number | null, signal: string | null): void =>
      reject(new WorkerEnded(`its process ended with ${signal ?? `exit code ${code}`}`));
    worker.on("message", onMessage).once("close", onClose);
  });
}
