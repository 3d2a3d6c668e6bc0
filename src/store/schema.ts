import { type Generated, type Kysely, sql } from "kysely";

export interface Tables {
  format: { version: number };
  threads: {
    id: Generated<number>;
    uid: string;
    platform: string;
    channel: string;
    thread: string;
    epoch: Generated<number>;
    busy: Generated<number>;
    /** Null until the thread has had a run. */
    open: number | null;
    delivered_seq: Generated<number>;
    delivered_id: string | null;
    /** Orders the queue of runs that are working or wait for a slot. */
    ticket: number | null;
  };
  /** A row is kept after it is read, because its key makes a redelivery a no-op. */
  inbox: {
    id: Generated<number>;
    platform: string;
    key: string;
    thread_id: number;
    /** The item as JSON, and null once it has been read. */
    mail: string | null;
    /** When its thread was erased. */
    erased_at: number | null;
  };
  /** Each channel's newest thread, so that listing channels does not read every thread. */
  channels: { platform: string; channel: string; latest: number };
  events: { thread_id: number; seq: number; at: number; body: string };
  texts: {
    thread_id: number;
    key: string;
    owner: string | null;
    covers: number | null;
    body: Buffer;
  };
  files: { thread_id: number; key: string; body: Buffer };
  posts: {
    thread_id: number;
    key: string;
    state: string;
    message_id: string | null;
    shown: string | null;
  };
  /** Running totals, in billionths of a dollar. Each call's own cost is in the log. */
  ledger: { platform: string; day: string; account: string; nanos: number };
  /** What the calls that have ended came to. `name` is the person's latest. */
  costs: {
    day: string;
    platform: string;
    person: string;
    channel: string;
    team: string;
    model: string;
    name: string;
    nanos: number;
    unpriced: number;
    calls: number;
    estimated_calls: number;
    estimated_nanos: number;
    input_tokens: number;
    cached_tokens: number;
    saved_nanos: number;
  };
  /** One row for each run. `words` is its task in lower case, and empty once that is deleted. */
  runs: {
    thread_id: number;
    run: number;
    status: string;
    urgency: number;
    started_at: number;
    team: string;
    task: string;
    names: string;
    words: string;
  };
  /** A row outlives its instruction by a week, so that a repeated command does nothing. */
  instructions: {
    id: Generated<number>;
    platform: string;
    source: string;
    channel: string;
    thread: string | null;
    /** JSON, like `text` null once it is erased. */
    author: string | null;
    text: string | null;
    made_at: number;
    edited_at: Generated<number>;
    ended_at: number | null;
    /** The id of the `forget` that ended it. */
    ended_by: string | null;
  };
  timers: {
    platform: string;
    kind: string;
    key: string;
    at: number;
    /** Null unless a process has claimed it since it was last set. */
    claim: string | null;
    held_until: Generated<number>;
  };
  key_values: { key: string; value: string };
  console_channels: { name: string };
  console_people: { id: string; name: string };
  console_messages: {
    id: Generated<number>;
    channel: string;
    /** Null at a channel's top level. */
    thread: number | null;
    post_key: string | null;
    at: number;
    /** A person wrote it, and the service has yet to store it. */
    waiting: number;
    deleted: Generated<number>;
    body: string;
  };
  console_files: { id: string; message_id: number; name: string; body: Buffer };
}

/** Other platforms keep their own messages. These are in the `console_` tables, and go with their thread. */
export function holdsMessagesOf(platform: string): boolean {
  return platform === "console";
}

export type Database = Kysely<Tables>;

/** Statements, and code for what SQL cannot work out. */
export type Step = (string | ((db: Database) => Promise<void>))[];

/** Each engine's first step creates the first released format, and each later step leads to the next. */
const FIRST_FORMAT = 3;
export const FORMAT = 4;

/** Version 0 is an empty database. */
export function checkFormat(version: number): void {
  if (version > 0 && version < FIRST_FORMAT) {
    throw new Error(`it has format ${version}, from before Troupe's first release`);
  }
  if (version <= FORMAT) return;
  throw new Error(
    `it has format ${version}, from a newer Troupe, and this one reads up to ${FORMAT}. Upgrade Troupe`,
  );
}

/** Must run inside a transaction that keeps other processes from doing the same. */
export async function migrate(db: Database, steps: Step[]): Promise<void> {
  await sql`create table if not exists format (version integer not null)`.execute(db);
  const stored = await db.selectFrom("format").select("version").executeTakeFirst();
  const version = stored?.version ?? 0;
  checkFormat(version);
  if (version === FORMAT) return;
  const pending = version === 0 ? steps : steps.slice(version - FIRST_FORMAT + 1);
  for (const part of pending.flat())
    await (typeof part === "string" ? sql.raw(part).execute(db) : part(db));
  await db.deleteFrom("format").execute();
  await db.insertInto("format").values({ version: FORMAT }).execute();
}
