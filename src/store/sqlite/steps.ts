import { fillFormat4 } from "../fill-format-4.ts";
import type { Step } from "../schema.ts";

/** The statements that lead to each format, from format 3. A released step is never changed. */
export const SQLITE_STEPS: Step[] = [
  [
    `create table threads (
      id integer primary key autoincrement, uid text not null,
      platform text not null, channel text not null, thread text not null,
      epoch integer not null default 0, busy integer not null default 0, open integer,
      delivered_seq integer not null default 0, delivered_id text, ticket integer,
      unique (platform, channel, thread))`,
    "create index threads_busy on threads (platform) where busy = 1",
    "create index threads_open on threads (platform, channel) where open = 1",
    `create table inbox (
      id integer primary key autoincrement, platform text not null, key text not null,
      thread_id integer not null, mail text, erased_at integer, unique (platform, key))`,
    "create index inbox_waiting on inbox (thread_id) where mail is not null",
    // Without a rowid, each row of more than a quarter of a page would take a page of its own.
    `create table events (
      thread_id integer not null, seq integer not null, at integer not null, body text not null,
      primary key (thread_id, seq))`,
    `create table texts (
      thread_id integer not null, key text not null, owner text, covers integer, body blob not null,
      primary key (thread_id, key))`,
    `create table files (
      thread_id integer not null, key text not null, body blob not null, primary key (thread_id, key))`,
    `create table posts (
      thread_id integer not null, key text not null, state text not null, message_id text, shown text,
      primary key (thread_id, key)) without rowid`,
    `create table ledger (
      platform text not null, day text not null, account text not null, nanos integer not null,
      primary key (platform, day, account)) without rowid`,
    "create table key_values (key text primary key, value text not null) without rowid",
    "create table console_channels (name text primary key) without rowid",
    "create table console_people (id text primary key, name text not null) without rowid",
    `create table console_messages (
      id integer primary key autoincrement, channel text not null, thread integer,
      post_key text unique, at integer not null, waiting integer not null,
      deleted integer not null default 0, body text not null)`,
    "create index console_replies on console_messages (thread, channel)",
    "create index console_waiting on console_messages (id) where waiting = 1",
    `create table console_files (
      id text primary key, message_id integer not null, name text not null, body blob not null)`,
    "create index console_files_of on console_files (message_id)",
    // The console is its own platform, so a deleted thread must not live on in its chat.
    `create trigger console_thread_deleted after delete on threads when old.platform = 'console' begin
      delete from console_messages where id = old.thread or thread = old.thread; end`,
    `create trigger console_message_deleted after delete on console_messages begin
      delete from console_files where message_id = old.id; end`,
    "create index threads_line on threads (platform, ticket) where ticket is not null",
    "create index threads_uid on threads (uid)",
    "create index inbox_of on inbox (thread_id)",
    "create index inbox_erased on inbox (erased_at) where erased_at is not null",
    "create index texts_owned on texts (owner) where owner is not null",
    `create table channels (
      platform text not null, channel text not null, latest integer not null,
      primary key (platform, channel)) without rowid`,
    `create table instructions (
      id integer primary key autoincrement, platform text not null,
      source text not null, channel text not null, thread text, author text, text text,
      made_at integer not null, edited_at integer not null default 0, ended_at integer, ended_by text,
      unique (platform, source))`,
    "create index instructions_of on instructions (platform, channel)",
    "create index posts_by_message on posts (message_id) where message_id is not null",
    "create index threads_with_run on threads (platform, channel, id) where open is not null",
  ],
  [
    `create table timers (
      platform text not null, kind text not null, key text not null, at integer not null,
      claim text, held_until integer not null default 0, primary key (platform, kind, key)) without rowid`,
    "create index timers_due on timers (at)",
    `create table costs (
      day text not null, platform text not null, person text not null, channel text not null,
      team text not null, model text not null, name text not null,
      nanos integer not null, unpriced integer not null, calls integer not null,
      estimated_calls integer not null, estimated_nanos integer not null,
      input_tokens integer not null, cached_tokens integer not null, saved_nanos integer not null,
      primary key (day, platform, person, channel, team, model)) without rowid`,
    `create table runs (
      thread_id integer not null, run integer not null, status text not null, urgency integer not null,
      started_at integer not null, team text not null, task text not null, names text not null,
      words text not null, primary key (thread_id, run))`,
    "create index runs_in_order on runs (urgency, started_at, thread_id, run)",
    "create index runs_of_team on runs (team, urgency, started_at, thread_id, run)",
    fillFormat4,
  ],
];
