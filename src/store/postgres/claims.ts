/** Which process has which thread. A claim only spares wasted work: the epoch is what keeps writes safe. */
import { sql } from "kysely";
import type { ThreadRow } from "../held-thread.ts";
import type { Database } from "../schema.ts";
import { WAKE_CHANNEL } from "./heartbeat.ts";
import { ADD_JOB } from "./jobs.ts";

const NOTIFY_OWNER = sql`pg_notify(${sql.lit(WAKE_CHANNEL)}, worker || ' ' || id)`;
const IS_ORPHAN = sql`worker is not null and not exists (select from workers where id = threads.worker)`;

/** Undefined when the thread has no work or another worker has it, or when this worker was declared dead. */
export async function claim(
  db: Database,
  thread: number,
  worker: string,
): Promise<ThreadRow | undefined> {
  // A claimed thread is busy even if it was only queued, so that it is taken over should this process die.
  const { rows } = await sql<ThreadRow>`
    update threads set worker = ${worker}, epoch = epoch + 1, busy = 1
    where id = ${thread} and (busy = 1 or ticket is not null)
      and (worker is null or worker = ${worker})
      and exists (select from workers where id = ${worker})
    returning *`.execute(db);
  return rows[0];
}

export async function dropClaim(db: Database, thread: number, worker: string): Promise<void> {
  await sql`update threads set worker = null where id = ${thread} and worker = ${worker}`.execute(
    db,
  );
}

/** Notifies the worker that has the thread, or adds a job if none has. */
export async function dispatch(db: Database, thread: number): Promise<void> {
  await sql`
    select case when worker is null then ${ADD_JOB}::text else ${NOTIFY_OWNER}::text end
    from threads where id = ${thread} and (busy = 1 or ticket is not null)`.execute(db);
}

/** Passes on a wake that came to the wrong process. */
export async function notifyOwner(db: Database, thread: number, self: string): Promise<void> {
  await sql`select ${NOTIFY_OWNER} from threads where id = ${thread} and worker <> ${self}`.execute(
    db,
  );
}

export async function claimsOf(
  db: Database,
  worker: string,
): Promise<{ id: number; hasUnread: boolean }[]> {
  const { rows } = await sql<{ id: number; hasUnread: boolean }>`
    select id, exists (
      select from inbox where thread_id = threads.id and mail is not null) as "hasUnread"
    from threads where worker = ${worker}`.execute(db);
  return rows;
}

/** Frees the threads of processes that are gone. The new epoch stops one that was only frozen. */
export async function freeOrphans(db: Database): Promise<{ id: number; worker: string }[]> {
  await unlockOrphans(db);
  const { rows } = await sql<{ id: number; worker: string }>`
    with orphans as (select id, worker from threads where ${IS_ORPHAN} for update skip locked)
    update threads set worker = null, epoch = epoch + 1 from orphans where threads.id = orphans.id
    returning orphans.id, orphans.worker`.execute(db);
  return rows;
}

/**
 * A process that fell silent halfway through sending or reading a large value still has its thread's
 * row. Its transaction does not count as idle, so no timeout of PostgreSQL's would end it.
 */
async function unlockOrphans(db: Database): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where backend_xid in (select xmax from threads where ${IS_ORPHAN})
      and usename = current_user and wait_event_type = 'Client'
      and state_change < now() - interval '3 seconds'`.execute(db);
}

/** Offers every thread that has work and no worker, and if asked the queued ones too. */
export async function offerUnclaimed(
  db: Database,
  platforms: string[],
  options: { queued: boolean },
): Promise<void> {
  if (platforms.length === 0) return;
  const wanted = options.queued ? sql`(busy = 1 or ticket is not null)` : sql`busy = 1`;
  // In one order, so that two processes which do this at once cannot deadlock.
  await sql`
    select ${ADD_JOB} from (
      select id, platform from threads
      where ${wanted} and worker is null and platform in (${sql.join(platforms)})
      order by id) as unclaimed`.execute(db);
}

export async function deleteStaleRows(db: Database): Promise<void> {
  await sql`delete from receipts where at < now() - interval '1 day'`.execute(db);
  await sql`delete from numbers where at < now() - interval '7 days'`.execute(db);
}
