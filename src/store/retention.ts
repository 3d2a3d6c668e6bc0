import { type RawBuilder, sql } from "kysely";
import type { ExpirySender } from "../ports/store.ts";
import { dayOf } from "../team/log/costs.ts";
import { transact } from "./engine.ts";
import { eraseConsoleThread, eraseThread } from "./erasure.ts";
import { noteErasure } from "./purge.ts";
import { type Database, holdsMessagesOf } from "./schema.ts";

const DAY_MS = 86_400_000;
/** Far beyond the last redelivery, and the day that a catch-up looks back. */
const KEYS_KEPT_MS = 7 * DAY_MS;
const LEDGER_KEPT_MS = 35 * DAY_MS;
const WITHOUT_RUN_KEPT_MS = 7 * DAY_MS;
/** After its warning a waiting run is kept for this long, or for the retention if that is shorter. */
const GRACE_MS = 7 * DAY_MS;
const ROWS_AT_ONCE = 200;

export const LAST_EVENT_AT: RawBuilder<number | null> = sql`(select at from events
  where events.thread_id = threads.id order by seq desc limit 1)`;

const LAST_SEQ = sql<number | null>`(select max(seq) from events
  where events.thread_id = threads.id)`;
/** Enough of the last event to read its type. */
const LAST_EVENT_START = sql<string | null>`(select substr(body, 1, 30) from events
  where events.thread_id = threads.id order by seq desc limit 1)`;

interface Candidate {
  id: number;
  platform: string;
  open: number | null;
  busy: number;
  ticket: number | null;
  lastAt: number | null;
  lastSeq: number | null;
  lastStart: string | null;
}

interface Policy {
  keptMs: number;
  graceMs: number;
  now: number;
  sender: ExpirySender | undefined;
}

/** Each step is one small transaction or query, and gives how many threads it erased. */
export async function* expire(
  db: Database,
  retentionMs: number | undefined,
  now: number,
  sender?: ExpirySender,
): AsyncGenerator<number> {
  const keptMs = retentionMs ?? Number.POSITIVE_INFINITY;
  yield* expireThreads(db, { keptMs, graceMs: Math.min(keptMs, GRACE_MS), now, sender });
  if (retentionMs !== undefined) yield* expireConsoleChat(db, now - retentionMs);
  const oldKeys = db
    .selectFrom("inbox")
    .select("id")
    .where("erased_at", "<", now - KEYS_KEPT_MS)
    .limit(ROWS_AT_ONCE);
  const deletion = db.deleteFrom("inbox").where("id", "in", oldKeys);
  while ((await deletion.executeTakeFirst()).numDeletedRows > 0) yield 0;
  const ended = db.deleteFrom("instructions").where("ended_at", "<", now - KEYS_KEPT_MS);
  if ((await ended.executeTakeFirst()).numDeletedRows > 0) await noteErasure(db);
  const firstDay = dayOf(now - LEDGER_KEPT_MS);
  for (const table of ["ledger", "costs"] as const)
    await db.deleteFrom(table).where("day", "<", firstDay).execute();
}

async function* expireThreads(db: Database, policy: Policy): AsyncGenerator<number> {
  const { keptMs, graceMs } = policy;
  const read = (from: Database, after: number, limit: number): Promise<Candidate[]> =>
    from
      .selectFrom("threads")
      .select(["id", "platform", "open", "busy", "ticket", LAST_EVENT_AT.as("lastAt")])
      .select([LAST_SEQ.as("lastSeq"), LAST_EVENT_START.as("lastStart")])
      .where("id", ">", after)
      .orderBy("id")
      .limit(limit)
      .execute();
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: Candidate[] = await read(db, after, ROWS_AT_ONCE);
    for (const thread of page.filter((each) => dueFor(each, policy) === "expiry")) {
      const [seq, isWarned] = [thread.lastSeq ?? 0, endsWith(thread, "run.expiring")];
      await policy.sender?.send(thread.id, { kind: "expiry", seq, isWarned, keptMs, graceMs });
      yield 0;
    }
    for (const { id } of page.filter((thread) => dueFor(thread, policy) === "erasure")) {
      yield await transact(db, async (locked) => {
        // Takes the row's lock, so that a new message or another sweep has either committed or waits.
        await locked.selectFrom("threads").select("id").where("id", "=", id).forUpdate().execute();
        const [thread] = await read(locked, id - 1, 1);
        if (thread?.id !== id || dueFor(thread, policy) !== "erasure") return 0;
        const inbox = locked.selectFrom("inbox").select("id").where("thread_id", "=", id);
        if (await inbox.where("mail", "is not", null).executeTakeFirst()) return 0;
        await eraseThread(locked, id);
        return 1;
      });
    }
    after = page.at(ROWS_AT_ONCE - 1)?.id;
    yield 0;
  }
}

/** An open run gets an expiry in its inbox, so that its runner warns and ends it before it is erased. */
function dueFor(thread: Candidate, policy: Policy): "expiry" | "erasure" | undefined {
  const { platform, open, busy, ticket, lastAt } = thread;
  if (ticket !== null) return undefined;
  if (lastAt === null) return busy === 0 && !holdsMessagesOf(platform) ? "erasure" : undefined;
  const idleMs = policy.now - lastAt;
  if (open === 1 && policy.sender?.platforms.includes(platform)) {
    const isInGrace = endsWith(thread, "run.expiring") && Number.isFinite(policy.keptMs);
    return idleMs > (isInGrace ? policy.graceMs : policy.keptMs) ? "expiry" : undefined;
  }
  const limit = limitOf(thread, policy);
  // A thread that is marked busy but has logged nothing for a day was left by a dead process.
  return idleMs > (busy === 1 ? Math.max(limit, DAY_MS) : limit) ? "erasure" : undefined;
}

function limitOf(thread: Candidate, { keptMs, graceMs }: Policy): number {
  if (endsWith(thread, "run.expired")) return 0;
  // Nobody serves its platform, so it cannot be warned. That may be brief, so it gets the grace too.
  if (thread.open === 1) return keptMs + graceMs;
  // The console's messages go with their thread, so there only the retention erases.
  const isRunless = thread.open === null && !holdsMessagesOf(thread.platform);
  return isRunless ? Math.min(keptMs, WITHOUT_RUN_KEPT_MS) : keptMs;
}

function endsWith({ lastStart }: Candidate, type: "run.expiring" | "run.expired"): boolean {
  return lastStart?.startsWith(`{"type":"${type}"`) === true;
}

/** Erases old console messages that led to no event. */
async function* expireConsoleChat(db: Database, before: number): AsyncGenerator<number> {
  const itsThread = sql`threads.platform = 'console' and threads.channel = root.channel
    and threads.thread = cast(root.id as text)`;
  const idle = sql<{ id: number; thread: number | null }>`
    select root.id, threads.id as thread from console_messages as root
    left join threads on ${itsThread}
    where root.thread is null and root.at < ${before} and root.waiting = 0
      and (threads.id is null or (threads.busy = 0 and ${LAST_EVENT_AT} is null))
      and not exists (select 1 from console_messages as reply
        where reply.thread = root.id and reply.at >= ${before})
    limit ${ROWS_AT_ONCE}`;
  for (let isDone = false; !isDone; yield 0) {
    isDone = await transact(db, async (locked) => {
      const { rows } = await idle.execute(locked);
      for (const { id, thread } of rows) {
        await (thread === null ? eraseConsoleThread(locked, id) : eraseThread(locked, thread));
      }
      if (rows.length > 0) await noteErasure(locked);
      return rows.length < ROWS_AT_ONCE;
    });
  }
}
