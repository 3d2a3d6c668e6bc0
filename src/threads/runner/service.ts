import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Scheduler } from "../../ports/scheduler.ts";
import { ThreadLost } from "../../ports/store.ts";
import { isDiskFull } from "../../team/util/errors.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Host, ServicePorts } from "../host.ts";
import { Listener } from "../intake/listener.ts";
import { InProcessScheduler } from "../scheduling/in-process.ts";
import { Connections } from "./connections.ts";
import { Holder } from "./thread-runner.ts";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

export interface Placement {
  /** Left out, every thread runs in this process. */
  scheduler?: Scheduler | undefined;
  /** It runs threads and takes no events. */
  isWorker?: boolean | undefined;
}

interface Tenure {
  holder?: Holder | undefined;
  isWanted: boolean;
  done: Promise<void>;
}

/** Connects the platforms, and gives one holder to each thread that the scheduler hands it. */
export class Service {
  readonly #ports: ServicePorts;
  readonly #scheduler: Scheduler;
  readonly #isWorker: boolean;
  readonly #tenures = new Map<number, Tenure>();
  readonly #backoffs: Host["backoffs"] = new Map();
  readonly #shutdown = new AbortController();
  readonly #connections: Connections;

  constructor(ports: ServicePorts, { scheduler, isWorker = false }: Placement = {}) {
    this.#ports = ports;
    this.#scheduler = scheduler ?? new InProcessScheduler(ports.store);
    this.#isWorker = isWorker;
    this.#connections = new Connections(ports.logger, this.#shutdown.signal);
    // Any number of threads may be waiting to try again.
    setMaxListeners(0, this.#shutdown.signal);
  }

  async start(): Promise<void> {
    const { chats } = this.#ports;
    // The console and the terminal have no connection that could be waited for.
    for (const chat of chats) if (!chat.isConnected) await this.#connect(chat);
    const remote = chats.filter((chat) => chat.isConnected);
    const opening = this.#connections.open(remote, (chat) => this.#connect(chat));
    const scheduling = this.#scheduler.start({
      // A local thread belongs to the process that started it, which may be running beside this one.
      platforms: chats.filter(({ local }) => !local).map(({ platform }) => platform),
      running: this.#tenures,
      run: (thread) => this.#run(thread),
      lose: (thread) => this.#tenures.get(thread)?.holder?.stop(new ThreadLost()),
    });
    for (const outcome of await Promise.allSettled([opening, scheduling])) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  }

  /** The platforms that have yet to connect. */
  get absent(): string[] {
    return this.#connections.absent;
  }

  /** Resolves when no thread in this process has anything left to do. */
  async idle(): Promise<void> {
    while (this.#tenures.size > 0)
      await Promise.all([...this.#tenures.values()].map(({ done }) => done));
  }

  /** Begins nothing new, and gives holders a few seconds. Another process or the next start carries on. */
  async stop(): Promise<void> {
    this.#shutdown.abort();
    this.#scheduler.drain();
    for (const { holder } of this.#tenures.values()) holder?.leave();
    await this.idle();
    await Promise.allSettled(this.#ports.chats.map((chat) => chat.close()));
    await this.#scheduler.close();
  }

  /** Sees to it that the thread has a holder, if it has mail or unfinished work. */
  wake(thread: number): void {
    this.#scheduler.wake(thread);
  }

  async #connect(chat: ChatPort): Promise<void> {
    if (this.#isWorker) await chat.connectToWrite?.();
    else await new Listener(this.#hostFor(chat), this.#shutdown.signal).connect();
  }

  #hostFor(chat: ChatPort, logger = this.#ports.logger): Host {
    const wake = (thread: number): void => this.wake(thread);
    return { ...this.#ports, chat, logger, backoffs: this.#backoffs, wake };
  }

  #run(thread: number): void {
    const current = this.#tenures.get(thread);
    if (current) {
      current.isWanted = true;
      current.holder?.wake();
    } else if (!this.#shutdown.signal.aborted) {
      const tenure: Tenure = { isWanted: true, done: Promise.resolve() };
      this.#tenures.set(thread, tenure);
      tenure.done = this.#serve(thread, tenure);
    }
  }

  /** Mail can arrive just as a holder lets go, so a thread that was woken meanwhile is looked at again. */
  async #serve(thread: number, tenure: Tenure): Promise<void> {
    const logger = about(thread, this.#ports.logger);
    do {
      await this.#holdUntilDone(thread, tenure, logger);
      await this.#scheduler.letGo(thread).catch((error: unknown) => {
        logger.warn({ err: error }, "A thread could not be let go.");
      });
    } while (tenure.isWanted && !this.#shutdown.signal.aborted);
    this.#tenures.delete(thread);
  }

  async #holdUntilDone(thread: number, tenure: Tenure, logger: Logger): Promise<void> {
    const { signal } = this.#shutdown;
    for (let failures = 0; !signal.aborted; failures++) {
      tenure.isWanted = false;
      try {
        return await this.#hold(thread, tenure, logger);
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof ThreadLost) {
          return logger.info({}, "A thread was deleted or taken over, so work on it ends here.");
        }
        logger.error({ err: error }, "Work on a thread failed and will be tried again.");
        // Room can come at any moment, and asking costs nothing.
        if (isDiskFull(error)) failures = 0;
      } finally {
        tenure.holder = undefined;
      }
      const delay = scaled(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures));
      await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  async #hold(thread: number, tenure: Tenure, logger: Logger): Promise<void> {
    const { store, chats } = this.#ports;
    // A thread waits for its platform, where a `stop` may have been said meanwhile.
    const waiting = this.absent.length > 0 ? await store.thread(thread) : undefined;
    if (waiting) await this.#connections.until(waiting.platform);
    const held = await this.#scheduler.take(thread);
    if (!held) return;
    const chat = chats.find(({ platform }) => platform === held.thread.platform);
    const log = await store.events(thread);
    if (!chat || this.#shutdown.signal.aborted) return;
    tenure.holder = new Holder(this.#hostFor(chat, logger), held, log);
    await tenure.holder.hold();
  }
}

/** Puts the thread's id on every line. */
function about(thread: number, logger: Logger): Logger {
  const at =
    (level: keyof Logger): Logger["info"] =>
    (details, message) =>
      logger[level]({ thread, ...details }, message);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
