/**
 * What an erasure costs everyone else on a large SQLite store: the event loop's longest stall, and the
 * longest wait of another thread's write. Run: npx tsx bench/erasure.ts
 */
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Append, InboxItem } from "../src/ports/store.ts";
import { databaseFile, openSqliteStore } from "../src/store/sqlite/open.ts";
import type { Event, Logged } from "../src/team/log/events.ts";
import { makeFolder, removeFolder } from "../tests/support/serve.ts";

const THREADS = 500;
const MESSAGES = 100;
const LONG_RUN_RESULTS = 2000;
const TICK_MS = 5;

const folder = makeFolder();
const store = await openSqliteStore(folder);
const words = (length: number): string => randomBytes(length / 2).toString("hex");
const said = (id: string, text: string): Event => {
  const person = { id: "U1", name: "Ann" };
  return { type: "message", message: { id, text, from: "Ann", person, causeBy: "X" } } as Event;
};

async function openThread(name: string) {
  const address = { channel: "C1", thread: name };
  const held = await store.take(
    (await store.enqueue("slack", address, name, {} as InboxItem)) ?? 0,
  );
  let seq = 0;
  const append = (events: Event[], erase: Append["erase"] = []): Promise<void> => {
    const logged = events.map((event) => ({ ...event, seq: ++seq, at: Date.now() }) as Logged);
    return held.append({ events: logged, ledger: [], erase });
  };
  const erase = (id: string): Promise<void> =>
    append([{ type: "message.deleted", id }], [{ id, seq: 1, files: [] }]);
  return { held, append, erase };
}

async function filledThread(name: string): ReturnType<typeof openThread> {
  const thread = await openThread(name);
  await thread.append(
    Array.from({ length: MESSAGES }, (_, n) => said(`${name}-${n}`, words(1500))),
  );
  return thread;
}

const short = await filledThread("short");
for (let n = 1; n < THREADS; n++) await filledThread(`t${n}`);
const long = await filledThread("long");
for (let turn = 0; turn < LONG_RUN_RESULTS; turn++) {
  const step = { turn, key: "0", match: "m" };
  await long.append([{ type: "tool.ended", step, result: { text: words(10_000) } }]);
}
for (let n = 0; n < 100; n++) await long.held.blobs.put(`workspace/${n}`, randomBytes(2 ** 19));
const other = await openThread("other");
await store.upkeep.purge();
console.log(`The store has ${Math.round(statSync(databaseFile(folder)).size / 2 ** 20)} MB.`);

/** Gives the function that stops, and says by how much the slowest round of `work` was late. */
function repeat(work: () => Promise<unknown>): () => Promise<number> {
  let isStopped = false;
  let longest = 0;
  const done = (async () => {
    while (!isStopped) {
      const due = performance.now() + TICK_MS;
      await sleep(TICK_MS).then(work);
      longest = Math.max(longest, performance.now() - due);
    }
  })();
  return () => {
    isStopped = true;
    return done.then(() => Math.round(longest));
  };
}

const cases: Record<string, () => Promise<void>> = {
  "Nothing is erased": () => sleep(2000),
  "A message of a short run": () => short.erase("short-0"),
  "The task of a run with 20 MB of tool results": () => long.erase("long-0"),
  "That run, with 50 MB of checkpoints": () => store.deleteThread(long.held.thread.id),
};
for (const [name, erase] of Object.entries(cases)) {
  const stops = [repeat(async () => {}), repeat(() => other.append([said(words(8), "Hello")]))];
  const began = performance.now();
  await erase();
  await store.upkeep.purge();
  const took = Math.round(performance.now() - began);
  const [stall, wait] = await Promise.all(stops.map((stop) => stop()));
  console.log(`${name}: longest stall ${stall} ms, longest write ${wait} ms, ${took} ms in all.`);
}
await store.close();
removeFolder(folder);
