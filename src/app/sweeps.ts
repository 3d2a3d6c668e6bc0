import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../ports/logger.ts";
import type { Expiry, Store } from "../ports/store.ts";
import type { Upkeep } from "../store/upkeep.ts";
import { scaled, untilAborted } from "../team/util/timing.ts";
import type { WorkspaceFolders } from "../workspace/thread/folders.ts";

const HOUR_MS = 3_600_000;
const SOON_MS = 2000;
const TIDY_EVERY_MS = 15_000;
const TERMINALS_EVERY_MS = 5000;
const IDLE_FOLDER_MS = 7 * 24 * HOUR_MS;
/** The pause between two steps, in which runs and other processes can write. */
const PAUSE_MS = 10;
const FOLDERS_AT_ONCE = 200;

export interface SweepOptions {
  upkeep: Upkeep;
  store: Pick<Store, "thread" | "enqueue">;
  /** Those that this process serves. */
  platforms: string[];
  wake(thread: number): void;
  /** Of every process that has worked in this data folder. */
  folders(): Promise<WorkspaceFolders[]>;
  markInterrupted(): Promise<void>;
  retentionMs: number | undefined;
  logger: Logger;
  onErased(threads: number): void;
}

/** Gives the function that stops them. Any number of processes may sweep one database. */
export function startSweeps(options: SweepOptions): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  /** After a sweep that gives true, the next comes soon, and the wait then doubles up to `everyMs`. */
  const repeat = async (everyMs: number, sweep: () => Promise<unknown>): Promise<void> => {
    for (let waitMs = everyMs; !signal.aborted; ) {
      // A database that is down must not hold up the shutdown.
      const answer = await untilAborted(sweep(), signal).catch((error: unknown) => {
        if (signal.aborted) return;
        options.logger.warn({ err: error }, "A sweep failed and will be tried again.");
      });
      waitMs = answer === true ? SOON_MS : Math.min(everyMs, waitMs * 2);
      await sleep(scaled(waitMs), undefined, { signal, ref: false }).catch(() => undefined);
    }
  };
  const loops = [
    repeat(HOUR_MS, () => expire(options, signal)),
    repeat(TERMINALS_EVERY_MS, options.markInterrupted),
    repeat(TIDY_EVERY_MS, () => options.upkeep.purge()),
    repeat(TIDY_EVERY_MS, async () => {
      for (const each of await options.folders())
        await tidyFolders(options.upkeep, each, Date.now());
    }),
  ];
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}

/** True when it has asked for a run to be ended, which can be erased as soon as its card is edited. */
async function expire(options: SweepOptions, signal: AbortSignal): Promise<boolean> {
  const { upkeep, platforms, retentionMs, logger, onErased } = options;
  let hasEnded = false;
  const send = async (thread: number, expiry: Expiry): Promise<void> => {
    if ((await sendExpiry(options, thread, expiry)) && expiry.isWarned) hasEnded = true;
  };
  let threads = 0;
  for await (const erased of upkeep.expire(retentionMs, Date.now(), { platforms, send })) {
    threads += erased;
    onErased(erased);
    await sleep(PAUSE_MS, undefined, { signal });
  }
  if (threads > 0) logger.info({ threads }, "Erased threads that had been idle.");
  return hasEnded;
}

/** False when any process has sent the same within the hour. */
async function sendExpiry(
  { store, wake }: SweepOptions,
  id: number,
  expiry: Expiry,
): Promise<boolean> {
  const thread = await store.thread(id);
  if (!thread) return false;
  const key = `expiry:${thread.uid}:${expiry.seq}:${Math.floor(Date.now() / HOUR_MS)}`;
  if ((await store.enqueue(thread.platform, thread.address, key, expiry)) === undefined)
    return false;
  wake(id);
  return true;
}

/** Removes the folders of threads that are gone or long idle, and those that hold an erased file. */
export async function tidyFolders(
  upkeep: Upkeep,
  folders: WorkspaceFolders,
  now: number,
): Promise<void> {
  const isUnwanted = async (uid: string, known: Threads): Promise<boolean> => {
    const thread = known.find((each) => each.uid === uid);
    if (!thread) return true;
    // Its runner may be working in the folder, and checks the mark itself before each use.
    if (thread.isBusy) return false;
    if (now - thread.lastAt > IDLE_FOLDER_MS) return true;
    return thread.mark !== "" && folders.predates(uid, thread.mark);
  };
  const all = await folders.list();
  const failures: unknown[] = [];
  for (let start = 0; start < all.length; start += FOLDERS_AT_ONCE) {
    const uids = all.slice(start, start + FOLDERS_AT_ONCE);
    const known = await upkeep.describe(uids);
    for (const uid of uids) {
      if (!(await isUnwanted(uid, known))) continue;
      // Asked again, because removing the folders before this one took time.
      if (!(await isUnwanted(uid, await upkeep.describe([uid])))) continue;
      await folders.remove(uid).catch((error: unknown) => failures.push(error));
    }
  }
  if (failures.length > 0) throw failures[0];
}

type Threads = Awaited<ReturnType<Upkeep["describe"]>>;
