import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { Scheduler } from "../../ports/scheduler.ts";
import type { RunRequest } from "../../ports/store.ts";
import { ThreadLost } from "../../ports/store.ts";
import { isDiskFull } from "../../team/util/errors.ts";
import { scaled } from "../../team/util/timing.ts";
import type { Host, ServicePorts } from "../host.ts";
import { Listener } from "../intake/listener.ts";
import { requestRun } from "../runs/request-run.ts";
import type { Backoffs } from "../scheduling/backoff.ts";
import { InProcessScheduler } from "../scheduling/in-process.ts";
import { wakeConfiguredRoutines } from "../triggers/routines/routine.ts";
import { TIMER_HANDLERS } from "../triggers/table.ts";
import { runTimers } from "../triggers/timer-loop.ts";
import { Connections } from "./connections.ts";
import { ThreadRunner } from "./thread-runner.ts";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

export interface Placement {
  /** Left out, every thread runs in this process. */
  scheduler?: Scheduler | undefined;
  /** It runs threads and takes no events. */
  isWorker?: boolean | undefined;
}

interface ActiveThread {
  runner?: ThreadRunner | undefined;
  isWanted: boolean;
  done: Promise<void>;
}

/** Connects the platforms, and gives one runner to each thread that the scheduler hands it. */
export class Service {
  readonly #ports: ServicePorts;
  readonly #scheduler: Scheduler;
  readonly #isWorker: boolean;
  readonly #active = new Map<number, ActiveThread>();
  readonly #backoffs: Backoffs = new Map();
  readonly #shutdown = new AbortController();
  readonly #connections: Connections;
  #timers: Promise<void> | undefined;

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
    // A local thread belongs to the process that started it, which may be running beside this one.
    const shared = chats.filter(({ local }) => !local);
    const scheduling = this.#scheduler.start({
      platforms: shared.map(({ platform }) => platform),
      running: this.#active,
      run: (thread) => this.#run(thread),
      lose: (thread) => this.#active.get(thread)?.runner?.stop(new ThreadLost()),
    });
    for (const outcome of await Promise.allSettled([opening, scheduling])) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
    const hosts = shared.map((chat) => this.#hostFor(chat));
    for (const host of hosts) await wakeConfiguredRoutines(host);
    this.#timers = runTimers(hosts, TIMER_HANDLERS, this.#shutdown.signal);
  }

  /** The platforms that have yet to connect. */
  get absent(): string[] {
    return this.#connections.absent;
  }

  /** Resolves when no thread in this process has anything left to do. */
  async idle(): Promise<void> {
    while (this.#active.size > 0)
      await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  /** Begins nothing new, and gives runners a few seconds. Another process or the next start carries on. */
  async stop(): Promise<void> {
    this.#shutdown.abort();
    this.#scheduler.drain();
    for (const { runner } of this.#active.values()) runner?.leave();
    await Promise.all([this.idle(), this.#timers]);
    await Promise.allSettled(this.#ports.chats.map((chat) => chat.close()));
    await this.#scheduler.close();
  }

  /** Makes sure that the thread has a runner, if it has inbox items or unfinished work. */
  wake(thread: number): void {
    this.#scheduler.wake(thread);
  }

  /** Asks for a run with no chat message. Resolves once the request is stored. */
  async requestRun(chat: ChatPort, request: Omit<RunRequest, "kind">): Promise<void> {
    await requestRun(this.#hostFor(chat), request);
  }

  async #connect(chat: ChatPort): Promise<void> {
    if (this.#isWorker) await chat.connectToWrite?.();
    else await new Listener(this.#hostFor(chat), this.#shutdown.signal).connect();
  }

  #hostFor(chat: ChatPort, logger = this.#ports.logger): Host {
    const wake = (thread: number): void => this.wake(thread);
    return { ...this.#ports, chat, logger, wake };
  }

  #run(thread: number): void {
    const current = this.#active.get(thread);
    if (current) {
      current.isWanted = true;
      current.runner?.wake();
    } else if (!this.#shutdown.signal.aborted) {
      const active: ActiveThread = { isWanted: true, done: Promise.resolve() };
      this.#active.set(thread, active);
      active.done = this.#serve(thread, active);
    }
  }

  /** An item can arrive just as the runner ends, so a thread that was woken meanwhile is run again. */
  async #serve(thread: number, active: ActiveThread): Promise<void> {
    const logger = threadLogger(thread, this.#ports.logger);
    do {
      await this.#runUntilDone(thread, active, logger);
      await this.#scheduler.letGo(thread).catch((error: unknown) => {
        logger.warn({ err: error }, "A thread could not be let go.");
      });
    } while (active.isWanted && !this.#shutdown.signal.aborted);
    this.#active.delete(thread);
  }

  /** Not p-retry, which gives up on a TypeError and would leave the thread unread. */
  async #runUntilDone(thread: number, active: ActiveThread, logger: Logger): Promise<void> {
    const { signal } = this.#shutdown;
    for (let failures = 0; !signal.aborted; failures++) {
      active.isWanted = false;
      try {
        return await this.#runOnce(thread, active, logger);
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof ThreadLost) {
          return logger.info({}, "A thread was deleted or taken over, so work on it ends here.");
        }
        logger.error({ err: error }, "Work on a thread failed and will be tried again.");
        // Room can come at any moment, and asking costs nothing.
        if (isDiskFull(error)) failures = 0;
      } finally {
        active.runner = undefined;
      }
      const delay = scaled(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures));
      await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  async #runOnce(thread: number, active: ActiveThread, logger: Logger): Promise<void> {
    const { store, chats } = this.#ports;
    // A thread waits for its platform, where a `stop` may have been said meanwhile.
    const waiting = this.absent.length > 0 ? await store.thread(thread) : undefined;
    if (waiting) await this.#connections.until(waiting.platform);
    const held = await this.#scheduler.take(thread);
    if (!held) return;
    const chat = chats.find(({ platform }) => platform === held.thread.platform);
    const log = await store.events(thread);
    if (!chat || this.#shutdown.signal.aborted) return;
    active.runner = new ThreadRunner(this.#hostFor(chat, logger), held, log, this.#backoffs);
    await active.runner.run();
  }
}

/** Puts the thread's id on every line. */
function threadLogger(thread: number, logger: Logger): Logger {
  const at =
    (level: keyof Logger): Logger["info"] =>
    (details, message) =>
      logger[level]({ thread, ...details }, message);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
