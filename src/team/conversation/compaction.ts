import { meteredCall } from "../budget/call-model.ts";
import { attachedImages } from "../images.ts";
import { type Summary, tasksOf } from "../log/state.ts";
import type { Message } from "../message.ts";
import type { Model } from "../model.ts";
import type { Shown } from "../prompt/previews.ts";
import { bodyOf, type Entry, quote } from "../prompt/transcript.ts";
import { TOKENS_PER_IMAGE } from "../requests/estimate.ts";
import type { Limits, Runtime } from "../runtime/runtime.ts";
import { clip, estimateTokens } from "../text/text.ts";

const HEADING_TOKENS = 24;
const LEAST_ENTRY_TOKENS = 120;
const LEAST_TASK_TOKENS = 600;
const LONGEST_SUMMARY_TOKENS = 1500;
/** Compacting well past the limit leaves many turns whose requests share a prefix. */
const RECENT_SHARE = 0.35;
const PEOPLE_SHARE = 0.3;
const SUMMARY_SHARE = 0.2;
const LEAST_FREED_SHARE = 0.2;

const SUMMARISER = `You keep the notes of a team that works in a chat thread. Its members will read your \
summary in place of the messages, so keep what they need to carry on: what people asked for, what was \
decided and why, names of files and functions, what was tried and failed, and what is still open. \
Leave out greetings and long code. Answer with the summary alone.`;

export interface FittedMemory {
  summary: Summary | undefined;
  entries: Entry[];
}

export interface MemoryRequest {
  caller: string;
  model: Model;
  limits: Limits;
  /** What the role may see, oldest first. */
  messages: Message[];
  /** Tokens that the rest of the request leaves. */
  room: number;
  /** False for a selection made by code, which a summary of the whole thread would undo. */
  summarise: boolean;
  /** The position of the first message that the role may not see yet, which no summary may skip over. */
  horizon: number;
  large: Shown;
}

/** Fits a role's memory into the room that it has, summarising old turns when it must. */
export async function fitMemory(runtime: Runtime, recall: MemoryRequest): Promise<FittedMemory> {
  const tasks = new Set(tasksOf(runtime.env.state, runtime.run).map(({ id }) => id));
  // Another role's summary may cover what this one must not see yet.
  const newest = Math.min(recall.messages.at(-1)?.seq ?? 0, recall.horizon);
  for (;;) {
    const summary = runtime.env.state.summaries.findLast(
      ({ model, upTo }) => recall.summarise && model === recall.model.name && upTo < newest,
    );
    const upTo = summary?.upTo ?? 0;
    const recent = recall.messages.filter(({ seq }) => seq > upTo).map(toEntry(recall));
    const entries = [...keptWhole(recall, upTo, tasks), ...recent];
    const room = recall.room - estimateTokens(summary?.text ?? "");
    if (sizeOf(entries, recall.model) <= room) return { summary, entries };
    const oldest = recall.summarise ? oldestOf(recent, recall, tasks) : [];
    if (oldest.length === 0) {
      return { summary, entries: clipToFit(entries, room, tasks) };
    }
    // A person spoke meanwhile, so these messages may be out of date. The meter will build again.
    if (!(await summarise(runtime, recall, summary, oldest)))
      return { summary: undefined, entries };
  }
}

function toEntry({ large }: MemoryRequest): (message: Message) => Entry {
  return (message) => ({ message, body: bodyOf(message, large) });
}

export function sizeOf(entries: Entry[], model: Model): number {
  return entries.reduce((sum, { message, body }) => {
    const images = model.vision ? attachedImages(message).length : 0;
    return sum + HEADING_TOKENS + estimateTokens(body) + images * TOKENS_PER_IMAGE;
  }, 0);
}

/** Of what a summary covers: the task, then the newest messages from people or for this role alone. */
function keptWhole(recall: MemoryRequest, upTo: number, tasks: Set<string>): Entry[] {
  let left = recall.room * PEOPLE_SHARE;
  return recall.messages
    .filter((message) => message.seq <= upTo && (message.person || message.to))
    .map(toEntry(recall))
    .reverse()
    .filter((entry) => {
      if (tasks.has(entry.message.id)) return true;
      left -= sizeOf([entry], recall.model);
      return left >= 0;
    })
    .reverse();
}

/** As much of the old end as one request can summarise. The newest message always stays. */
function oldestOf(recent: Entry[], recall: MemoryRequest, tasks: Set<string>): Entry[] {
  const capacity = recall.limits.input * (1 - SUMMARY_SHARE) - estimateTokens(SUMMARISER);
  let remaining = sizeOf(recent, recall.model);
  let taken = 0;
  let freed = 0;
  const oldest: Entry[] = [];
  for (const entry of recent.slice(0, -1)) {
    if (remaining <= recall.room * RECENT_SHARE || entry.message.seq > recall.horizon) break;
    const isTask = tasks.has(entry.message.id);
    const body = clip(entry.body, isTask ? LEAST_ENTRY_TOKENS : Math.floor(capacity / 2));
    taken += HEADING_TOKENS + estimateTokens(body);
    if (taken > capacity && oldest.length > 1) break;
    remaining -= sizeOf([entry], recall.model);
    if (!isTask) freed += sizeOf([entry], recall.model);
    oldest.push({ ...entry, body });
  }
  // Beside a very long task or message, a summary each turn would cost much and gain little.
  return freed > Math.max(0, recall.room * LEAST_FREED_SHARE) ? oldest : [];
}

async function summarise(
  runtime: Runtime,
  { caller, model, limits, room }: MemoryRequest,
  previous: Summary | undefined,
  entries: Entry[],
): Promise<boolean> {
  const { env } = runtime;
  const before = env.state.peopleSeq;
  const tokens = Math.max(
    LEAST_ENTRY_TOKENS,
    Math.min(LONGEST_SUMMARY_TOKENS, Math.floor(room * SUMMARY_SHARE)),
  );
  const isUnchanged = ({ message }: Entry): boolean => env.state.messages.includes(message);
  const isCurrent = (): boolean =>
    entries.every(isUnchanged) && (!previous || env.state.summaries.includes(previous));
  const { reply } = await meteredCall(runtime, {
    model,
    unlogged: true,
    build: async () => {
      // Summaries are shared between roles, so messages for some of them stay out.
      const shared = entries.filter((entry) => !entry.message.to && isUnchanged(entry));
      const text = [
        ...(previous && isCurrent() ? [`The summary so far:\n${previous.text}`] : []),
        ...shared.map(quote),
        `Summarise all of the above in at most ${Math.floor(tokens / 2)} words.`,
      ].join("\n\n");
      const messages = [{ role: "user" as const, text }];
      const request = { caller, system: SUMMARISER, messages, maxOutputTokens: limits.output };
      return { request, seen: env.state.seq };
    },
  });
  await env.append(() => {
    runtime.signal.throwIfAborted();
    const upTo = entries.at(-1)?.message.seq ?? 0;
    const text = clip(reply.text.trim(), tokens) || "(Earlier messages are left out.)";
    return isCurrent() ? [{ type: "summary", model: model.name, upTo, text }] : [];
  });
  return env.state.peopleSeq === before;
}

/** Shortens the longest first, and the task least. */
function clipToFit(entries: Entry[], room: number, tasks: Set<string>): Entry[] {
  const sizes = entries.map(({ body }) => estimateTokens(body)).sort((a, b) => a - b);
  let left = room - entries.length * HEADING_TOKENS;
  let share = left;
  for (const [index, size] of sizes.entries()) {
    share = Math.floor(left / (sizes.length - index));
    if (size > share) break;
    left -= size;
  }
  return entries.map(({ message, body }) => {
    const least = tasks.has(message.id) ? LEAST_TASK_TOKENS : LEAST_ENTRY_TOKENS;
    return { message, body: clip(body, Math.max(share, least)) };
  });
}
