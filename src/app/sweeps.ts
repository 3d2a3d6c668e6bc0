import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../ports/logger.ts";
import type { Expiry, Store } from "../ports/store.ts";
import { scaled, untilAborted } from "../team/util/timing.ts";
import type { Folders, Upkeep } from "./monitoring/ports.ts";

const HOUR_MS = 3_600_000;
const SOON_MS = 2000;
const TIDY_EVERY_MS = 15_000;
const IDLE_FOLDER_MS = 7 * 24 * HOUR_MS;
/** Between two steps, in which turns and other processes get the database. */
const BREATH_MS = 10;
const FOLDERS_AT_ONCE = 200;

export interface Sweeping {
  upkeep: Upkeep;
  store: Pick<Store, "thread" | "enqueue">;
  /** Those that this process serves. */
  platforms: string[];
  wake(thread: number): void;
  /** Of every process that has worked in this data folder. */
  folders(): Promise<Folders[]>;
  retentionMs: number | undefined;
  logger: Logger;
  onErased(threads: number): void;
}

/** Gives the function that stops them. Any number of processes may sweep one database. */
export function startSweeps(sweeping: Sweeping): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  /** A sweep that answers true has set work going, and looks again soon, then less and less often. */
  const repeat = async (everyMs: number, sweep: () => Promise<unknown>): Promise<void> => {
    for (let waitMs = everyMs; !signal.aborted; ) {
      // A database that is down must not hold up the shutdown.
      const answer = await untilAborted(sweep(), signal).catch((error: unknown) => {
        if (signal.aborted) return;
        sweeping.logger.warn({ err: error }, "A sweep failed and will be tried again.");
      });
      waitMs = answer === true ? SOON_MS : Math.min(everyMs, waitMs * 2);
      await sleep(scaled(waitMs), undefined, { signal, ref: false }).catch(() => undefined);
    }
  };
  const loops = [
    repeat(HOUR_MS, () => expire(sweeping, signal)),
    repeat(TIDY_EVERY_MS, () => sweeping.upkeep.purge()),
    repeat(TIDY_EVERY_MS, async () => {
      for (const each of await sweeping.folders())
        await tidyFolders(sweeping.upkeep, each, Date.now());
    }),
  ];
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}

/** True when it has had a run ended, which can be erased as soon as its card is edited. */
async function expire(sweeping: Sweeping, signal: AbortSignal): Promise<boolean> {
  const { upkeep, platforms, retentionMs, logger, onErased } = sweeping;
  let hasEnded = false;
  const send = async (thread: number, expiry: Expiry): Promise<void> => {
    if ((await sendExpiry(sweeping, thread, expiry)) && expiry.isWarned) hasEnded = true;
  };
  let threads = 0;
  for await (const erased of upkeep.expire(retentionMs, Date.now(), { platforms, send })) {
    threads += erased;
    onErased(erased);
    await sleep(BREATH_MS, undefined, { signal });
  }
  if (threads > 0) logger.info({ threads }, "Erased threads that had been idle.");
  return hasEnded;
}

/** False when any process has sent the same within the hour. */
async function sendExpiry({ store, wake }: Sweeping, id: number, expiry: Expiry): Promise<boolean> {
  const thread = await store.thread(id);
  if (!thread) return false;
  const key = `expiry:${thread.uid}:${expiry.seq}:${Math.floor(Date.now() / HOUR_MS)}`;
  if ((await store.enqueue(thread.platform, thread.address, key, expiry)) === undefined)
    return false;
  wake(id);
  return true;
}

/** Removes the folders of threads that are gone or long idle, and those that hold an erased file. */
export async function tidyFolders(upkeep: Upkeep, folders: Folders, now: number): Promise<void> {
  const isUnwanted = async (uid: string, known: Threads): Promise<boolean> => {
    const thread = known.find((each) => each.uid === uid);
    if (!thread) return true;
    // Its holder may be at work in the folder, and looks at the mark itself before each use.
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
