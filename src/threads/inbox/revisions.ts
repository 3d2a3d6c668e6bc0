import type { IncomingEdit } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, findMessage, type ThreadState } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { decideAccess } from "../access/decide.ts";
import type { Check } from "../access/lookups.ts";
import { patientCheck, Unchecked } from "../access/lookups.ts";
import { recallPlace } from "../access/places.ts";
import { isAdmitted } from "../access/policy.ts";
import { followEdit } from "../channel/instructions.ts";
import { isAside, withNames, withoutBot } from "../parsing/mentions.ts";
import { parseOptions } from "../parsing/options.ts";
import { withQuoted } from "../parsing/quoted.ts";
import { Refusal, tooLong } from "../refusal.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";
import { onceForApp } from "./app-posts.ts";
import { notYetGiven, unreadNotices } from "./content.ts";

const EDIT_UNCHECKED =
  "I could not check who made an edit here, so the team still sees the earlier text. Please edit it again.";

/** An edit changes what roles see, and never runs a command. */
export async function prepareEdit(context: ThreadContext, edit: IncomingEdit): Promise<Decide> {
  const { state } = context;
  const message = findMessage(state, edit.messageId);
  if (!message && !edit.isAutomatic) await followEdit(context.host, edit, context.signal);
  // A preview that has no edit time was added before any edit.
  const at = edit.at ?? (edit.isAutomatic && !message?.isFromApp ? 0 : undefined);
  const isOvertaken = at !== undefined && at < (message?.editedAt ?? 0);
  if (!message?.person || isOvertaken) return () => [];
  const { id } = message;
  if (isAside(edit.text)) return () => withdraw(state, id);
  const excess = tooLong(edit.text);
  if (excess) throw new Refusal(excess);

  const body = withoutBot(edit.text);
  const isTask = state.runs.some(({ task }) => task === id);
  const text = withQuoted(withNames(isTask ? parseOptions(body).task : body, edit), edit);
  const edited: Event = { type: "message.edited", id, text, editedAt: edit.at ?? message.editedAt };
  const { person, isFromApp } = message;
  const unread = unreadNotices(id, edit);
  const told = (): Event[] =>
    isFromApp ? onceForApp(state, person, unread) : notYetGiven(state, unread);
  // A newer edit is logged even with the same text, so that an older one cannot follow it.
  if (text === message.text)
    return () => ((edit.at ?? 0) > (message.editedAt ?? 0) ? [edited] : []);
  try {
    // The new text may not be read, and its author has taken the old one back.
    const isHeard = isFromApp || edit.isAutomatic || (await mayEdit(context, person));
    return () => (isHeard ? [edited, ...told()] : withdraw(state, id));
  } catch (error) {
    if (!(error instanceof Unchecked)) throw error;
    const once = `unchecked-edit-${id}`;
    return () =>
      currentRun(state)?.noticesGiven.has(once) ? [] : [notice(EDIT_UNCHECKED, { once })];
  }
}

async function mayEdit(
  { host, held, state, signal }: ThreadContext,
  { id: user }: Person,
): Promise<boolean> {
  const { channel } = held.thread.address;
  const place = await recallPlace(host, channel);
  const visitor = { user, channel, direct: false, ...place };
  const patient = patientCheck(host, visitor, signal);
  // With no place on record, every sender would look like one who writes from outside any server.
  const check: Check = async (rule) => (!place && rule === isAdmitted) || patient(rule);
  const thread = () => ({ id: held.thread.id, state });
  const { role } = await decideAccess(host, { visitor, check, thread });
  return role === "owner" || role === "guest";
}

export async function prepareDeletion(
  { host, held, state }: ThreadContext,
  id: string,
): Promise<Decide> {
  if (findMessage(state, id)) return () => withdraw(state, id);
  await host.store.instructions.revise(host.chat.platform, id, undefined);
  // A message that was refused lives on in the refusal, and in the files that it brought.
  const log = await host.store.events(held.thread.id);
  const isQuoted = log.some((event) => event.type === "notice" && event.quotes?.includes(id));
  return () => (isQuoted ? withdraw(state, id) : eraseCopies(state, id));
}

function eraseCopies({ copies }: ThreadState, original: string): Event[] {
  return [...copies].flatMap(([id, { of }]): Event[] =>
    of.includes(original) ? [{ type: "message.deleted", id }] : [],
  );
}

function withdraw(state: ThreadState, id: string): Event[] {
  const run = currentRun(state);
  const deleted: Event[] = [{ type: "message.deleted", id }, ...eraseCopies(state, id)];
  if (run?.task !== id || run.status !== "running") return deleted;
  return [...deleted, { type: "run.paused", cause: "stopped", reason: "The task was deleted." }];
}
