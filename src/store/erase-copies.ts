import { setImmediate } from "node:timers/promises";
import type { Event } from "../team/log/events.ts";
import { scrubAsk } from "../team/log/kept-asks.ts";
import { DELETED, linesOf, type Scrub, scrubberFor } from "../team/log/scrub.ts";
import type { ToolResult } from "../team/tool.ts";
import { inBatches } from "./engine.ts";
import { inline, referenceIn } from "./event-rows.ts";
import type { Database } from "./schema.ts";

const EVENTS_AT_ONCE = 500;
const TEXTS_AT_ONCE = 50;

interface Deleted {
  id: string;
  seq: number;
  /** Each version of its text, and the texts of its attachments. */
  texts: string[];
  /** An instruction is copied only into model requests, so other events are left alone. */
  isInstruction?: boolean;
}

/**
 * Erases the copies that our own code made of a message: its files' names, and its lines wherever a
 * tool's result, a step's value, a kept conversation or a stored request has them. A model's replies
 * are left alone.
 */
export async function eraseCopies(db: Database, thread: number, deleted: Deleted): Promise<void> {
  const scrub = (deleted.isInstruction ? instructionScrubberFor : scrubberFor)(deleted.texts);
  const textKeys = new Set<string>();
  const scrubStored = (stored: string): string => {
    const key = referenceIn(stored);
    if (key) textKeys.add(key);
    return key ? stored : inline(scrub(stored.slice(1)));
  };
  const events = db.selectFrom("events").select(["seq", "body"]).where("thread_id", "=", thread);
  for (let from: number | undefined = deleted.seq; from !== undefined; ) {
    const page = events.where("seq", ">=", from).orderBy("seq").limit(EVENTS_AT_ONCE);
    const rows: { seq: number; body: string }[] = await page.execute();
    for (const { seq, body } of rows) {
      const event: Event = JSON.parse(body);
      if (deleted.isInstruction && event.type !== "call.started") continue;
      for (const { text, quotes } of quotingTexts(event)) {
        if (quotes === deleted.id) await eraseText(db, thread, text);
      }
      rewrite(event, deleted.id, scrub, scrubStored);
      const rewritten = JSON.stringify(event);
      if (rewritten === body) continue;
      const update = db.updateTable("events").set({ body: rewritten });
      await update.where((row) => row.and({ thread_id: thread, seq })).execute();
    }
    const last = rows.at(EVENTS_AT_ONCE - 1);
    from = last && last.seq + 1;
    if (last) await setImmediate();
  }
  if (deleted.texts.length > 0) await scrubTexts(db, thread, [...textKeys], scrub);
}

/** The event is as it is stored, so a field called `text` goes through `scrubStored`. */
function rewrite(event: Event, id: string, scrub: Scrub, scrubStored: Scrub): void {
  const deeply = <T>(value: T): T =>
    JSON.parse(JSON.stringify(value), (field, each: unknown) => {
      if (typeof each !== "string") return each;
      return field === "text" ? scrubStored(each) : scrub(each);
    });
  switch (event.type) {
    case "message":
      if (event.message.id !== id) break;
      for (const file of event.message.files ?? []) file.name = DELETED;
      delete event.message.data;
      break;
    case "tool.ended":
      event.result.text = scrubStored(event.result.text);
      if (event.result.description) event.result.description = deeply(event.result.description);
      if (event.result.data) event.result.data = deeply(event.result.data);
      break;
    case "step.ended":
      if (event.value) event.value = deeply(event.value);
      break;
    case "ask.kept":
      event.ask = scrubAsk(event.ask, { text: scrubStored, json: scrub });
      break;
    case "call.started":
      for (const part of event.request?.parts ?? []) {
        if ("text" in part && !("role" in part)) part.text = scrubStored(part.text);
      }
      break;
    case "answered":
    case "budget.set":
    case "call.ended":
    case "changes.invited":
    case "feedback":
    case "files.attached":
    case "files.merged":
    case "message.deleted":
    case "message.edited":
    case "muted":
    case "notice":
    case "outage.began":
    case "outage.ended":
    case "outage.extended":
    case "person.invited":
    case "publish.approved":
    case "publish.ended":
    case "pull.changed":
    case "pull.news":
    case "question":
    case "repo.chosen":
    case "route":
    case "run.admitted":
    case "run.closed":
    case "run.confirmed":
    case "run.expired":
    case "run.expiring":
    case "run.finished":
    case "run.paused":
    case "run.queued":
    case "run.resumed":
    case "run.started":
    case "run.waiting":
    case "summary":
    case "team.chosen":
    case "tool.started":
    case "turn.ended":
    case "turn.restarted":
    case "work.left":
    case "work.retried":
    case "workspace.busy":
      break;
    default:
      event satisfies never;
  }
}

/** A kept conversation refers to the same row as the tool's result. */
function quotingTexts(event: Event): Pick<ToolResult, "text" | "quotes">[] {
  if (event.type === "tool.ended") return [event.result];
  const parts = (event.type === "call.started" && event.request?.parts) || [];
  return parts.filter((part) => "quotes" in part);
}

async function eraseText(db: Database, thread: number, stored: string): Promise<void> {
  const key = referenceIn(stored) ?? "";
  const update = db.updateTable("texts").set({ body: Buffer.from(DELETED) });
  await update.where((row) => row.and({ thread_id: thread, key })).execute();
}

async function scrubTexts(
  db: Database,
  thread: number,
  keys: string[],
  scrub: Scrub,
): Promise<void> {
  const texts = db.selectFrom("texts").select(["key", "body"]).where("thread_id", "=", thread);
  for (const [index, batch] of [...inBatches(keys, TEXTS_AT_ONCE)].entries()) {
    if (index > 0) await setImmediate();
    const rows = await texts.where("key", "in", batch).execute();
    for (const { key, body } of rows) {
      const scrubbed = Buffer.from(scrub(body.toString()));
      if (scrubbed.equals(body)) continue;
      const update = db.updateTable("texts").set({ body: scrubbed });
      await update.where((row) => row.and({ thread_id: thread, key })).execute();
    }
  }
}

/** Each line of an instruction is a part of its own in a request, so it is found however short it is. */
export function instructionScrubberFor(texts: string[]): Scrub {
  const lines = new Set(linesOf(texts));
  const scrubLines = scrubberFor(texts);
  // Troupe 0.1.0 stored it within the system prompt, as an entry of this form.
  const withoutEntry = (prompt: string, text: string): string =>
    `${prompt}\n`
      .replaceAll(`\n- ${text.replaceAll("\n", "\n  ")}\n`, `\n- ${DELETED}\n`)
      .slice(0, -1);
  return (part) => (lines.has(part) ? DELETED : scrubLines(texts.reduce(withoutEntry, part)));
}
