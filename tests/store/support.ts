import { afterAll, beforeAll, onTestFinished } from "vitest";
import { openPostgresStore } from "../../src/store/postgres/open.ts";
import { openSqliteStore } from "../../src/store/sqlite/open.ts";
import { type Postgres, startPostgres } from "../support/postgres.ts";
import { makeFolder, removeFolder } from "../support/serve.ts";

export const person = { id: "U1", name: "Ana" };
export const address = { channel: "c", thread: "t" };
export const mail = { kind: "order" as const, text: "stop", author: person };

export const said = (id, text, extras = {}) => ({
  type: "message",
  message: { id, from: "A", causeBy: "X", text, ...extras },
});

export function scratch() {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  return folder;
}

export async function closedAfterTest<T extends { close(): Promise<void> }>(opening: Promise<T>) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}

/** One server for the enclosing `describe`. */
export function sharedPostgres(): () => Postgres {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.close());
  return () => postgres;
}

/** A new store as two processes see it. Only one process serves SQLite, so there they are the same. */
export async function twoViews(postgres?: Postgres) {
  if (!postgres) return Array(2).fill(await closedAfterTest(openSqliteStore()));
  const url = await postgres.freshDatabase();
  return times(2, () => closedAfterTest(openPostgresStore(url)));
}

/** A new thread, held, with one piece of mail in its inbox. `append` numbers the events. */
export async function holdThread(store, name = "t", platform = "slack") {
  const id = await store.enqueue(platform, { ...address, thread: name }, `first-${name}`, mail);
  const held = await store.take(id);
  let seq = 0;
  const append = async (events, extras = {}) => {
    const numbered = events.map((event, index) => ({ ...event, seq: seq + index + 1, at: 1 }));
    await held.append({ events: numbered, ledger: [], erase: [], ...extras });
    seq += events.length;
  };
  const readMail = async () => {
    for (const entry of await held.inbox()) await append([], { consumes: entry.id });
  };
  return { id, held, append, readMail };
}

export const times = <T>(count: number, make: (n: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, n) => make(n)));
