import { randomUUID } from "node:crypto";
import { statfs } from "node:fs/promises";
import { LRUCache } from "lru-cache";
import pRetry from "p-retry";
import type { ChatPort, ThreadAddress } from "../ports/chat.ts";
import type { HeldThread } from "../ports/store.ts";
import type { Toolbox } from "../team/tool.ts";
import { DISK_FULL_QUIET_MS, DiskFull, describeError, isDiskFull } from "../team/util/errors.ts";
import { onceFor } from "../team/util/once-for.ts";
import { overriding } from "../team/util/overriding.ts";
import { scaled } from "../team/util/timing.ts";
import type { Workbench } from "../team/workbench.ts";
import type { Host } from "./host.ts";

const RETRY_MS = 500;
/** A command that fills the disk is stopped within moments, which nobody else need hear of. */
const QUIET_TRIES = 3;
const FULL_BYTES = 4 * 2 ** 20;
const FULL_FILES = 100;
const MOST_THREADS = 10_000;
const NOTICE = "Troupe's disk is full. Nothing is lost, and I will carry on once it has room.";

/** The threads that have had to wait lately. */
const waitedOn = onceFor(
  (_chat: ChatPort) =>
    new LRUCache<string, true>({ max: MOST_THREADS, ttl: scaled(DISK_FULL_QUIET_MS) }),
);

type Retry = <T>(work: () => Promise<T>, signal: AbortSignal) => Promise<T>;

/** A runner's ports, on which a full disk makes a write or a tool wait and try again instead of fail. */
export function waitingForDisk(
  host: Host,
  held: HeldThread,
  giveUp: AbortSignal,
): { host: Host; held: HeldThread } {
  const report = (error: unknown): void => {
    host.logger.error({ err: error }, "Work on a thread waits for room.");
    tellOnce(host, held.thread.address, false);
  };
  const isFull = (): Promise<boolean> => lacksRoom(host.settings.dataDir);
  const retry: Retry = (work, signal) =>
    untilDiskHasRoom(
      // Git does not always say why it could not write.
      () =>
        work().catch(async (error) => Promise.reject((await isFull()) ? new DiskFull() : error)),
      signal,
      async (error) => {
        // The error may quote another machine's, or come from a clone that will never fit.
        if (!(await isFull())) throw error;
        report(error);
      },
    );
  const retried =
    <Args extends unknown[], T>(work: (...args: Args) => Promise<T>) =>
    (...args: Args): Promise<T> =>
      untilDiskHasRoom(() => work(...args), giveUp, report);
  const { blobs } = held;
  return {
    host: {
      ...host,
      openWorkbench: (request) => retryingWorkbench(host.openWorkbench(request), retry),
    },
    held: overriding(held, {
      blobs: overriding(blobs, { put: retried(blobs.put.bind(blobs)) }),
      adopt: retried(held.adopt.bind(held)),
      append: retried(held.append.bind(held)),
      savePost: retried(held.savePost.bind(held)),
      forgetPost: retried(held.forgetPost.bind(held)),
      saveDelivered: retried(held.saveDelivered.bind(held)),
      joinQueue: retried(held.joinQueue.bind(held)),
      leaveQueue: retried(held.leaveQueue.bind(held)),
      release: retried(held.release.bind(held)),
    }),
  };
}

/** A platform's message cannot wait long for the disk. When this rejects, it is delivered again or caught up on. */
export function storeMessage(
  host: Host,
  { address, topLevel }: { address: ThreadAddress; topLevel: boolean },
  store: () => Promise<void>,
): Promise<void> {
  return untilDiskHasRoom(store, undefined, (error) => {
    tellOnce(host, address, topLevel);
    if (!host.chat.local) throw error;
  });
}

/** p-retry is not given the signal: a write is tried once even after the abort, and its success counts. */
function untilDiskHasRoom<T>(
  work: () => Promise<T>,
  signal: AbortSignal | undefined,
  onWait: (error: unknown) => unknown,
): Promise<T> {
  return pRetry(work, {
    retries: Number.POSITIVE_INFINITY,
    factor: 1,
    minTimeout: RETRY_MS,
    async onFailedAttempt({ error, attemptNumber }) {
      if (!isDiskFull(error)) throw error;
      signal?.throwIfAborted();
      if (attemptNumber > QUIET_TRIES) await onWait(error);
    },
  });
}

async function lacksRoom(folder: string): Promise<boolean> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk) return false;
  return disk.bavail * disk.bsize < FULL_BYTES || (disk.files > 0 && disk.ffree < FULL_FILES);
}

function retryingWorkbench(bench: Workbench, retry: Retry): Workbench {
  return overriding<Workbench>(bench, {
    ...retryingToolbox(bench, retry),
    attach: (files, signal) => retry(() => bench.attach(files, signal), signal),
    handOver: (signal, header) => retry(() => bench.handOver(signal, header), signal),
    publish: (request, signal) => retry(() => bench.publish(request, signal), signal),
  });
}

function retryingToolbox(toolbox: Toolbox, retry: Retry): Toolbox {
  const fork = toolbox.fork?.bind(toolbox);
  const takeIn = toolbox.takeIn?.bind(toolbox);
  return {
    async group(name, signal) {
      const group = await retry(() => toolbox.group(name, signal), signal);
      if ("off" in group) return group;
      const tools = group.tools.map((tool) =>
        tool.repeatable
          ? overriding(tool, {
              run: (args, options) => retry(() => tool.run(args, options), options.signal),
            })
          : tool,
      );
      return { ...group, tools };
    },
    briefing: (signal) => retry(() => toolbox.briefing(signal), signal),
    readFile: (path, signal) => retry(() => toolbox.readFile(path, signal), signal),
    ...(takeIn && { takeIn: (request, signal) => retry(() => takeIn(request, signal), signal) }),
    ...(fork && { fork: (...request) => retryingToolbox(fork(...request), retry) }),
  };
}

/** Posts outside the thread's log, which cannot be written. */
function tellOnce({ chat, logger }: Host, address: ThreadAddress, topLevel: boolean): void {
  const threads = waitedOn(chat);
  const key = `${address.channel}/${address.thread}`;
  const isTold = threads.has(key);
  threads.set(key, true);
  if (isTold) return;
  const post = { key: `disk-full-${randomUUID()}`, text: NOTICE };
  const send = async (inChannel: boolean): Promise<void> => {
    for (const part of chat.split({ ...post, inChannel })) await chat.send(address, part);
  };
  // The console's chat is on the same disk, and on Discord a new task has no thread yet.
  untilDiskHasRoom(
    () => send(false),
    undefined,
    () => {},
  )
    .catch((error: unknown) => (topLevel ? send(true) : Promise.reject(error)))
    .catch((error: unknown) => logger.warn({}, `A notice was not shown: ${describeError(error)}`));
}
