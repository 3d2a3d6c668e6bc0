/** A role's conversation in a thread is the list of its finished asks, which the log holds. */

import type { ModelMessage } from "../model.ts";
import { onceFor } from "../util/once-for.ts";
import type { LoggedOf } from "./events.ts";
import type { Words } from "./request-parts.ts";
import { DELETED, type Scrub, scrubberFor } from "./scrub.ts";
import { messageAt, type Revision, type Run, type ThreadState } from "./state.ts";

/** A reply of the model and what answered it, which must stay together. */
export interface Exchange {
  /** The log position that the request before the reply saw. */
  seen: number;
  messages: ModelMessage[];
}

export interface KeptAsk {
  turn: number;
  /** Its branch of the turn's journal. */
  key: string;
  /** How far it had heard its own turn, if that had posted anything. */
  position?: number | undefined;
  /** People's words in it are references, so that edits and deletions reach them. */
  prompt: Words[];
  exchanges: Exchange[];
  /** The reply in words that ended it. */
  last?: { seen: number; text: string } | undefined;
  /** The workspace as the role left it. */
  checkpoint?: string | undefined;
  /** The tools that it was offered, as JSON, if they differ from the last. */
  tools?: string | undefined;
}

/** As the state holds it. Its exchanges end with its last reply. */
export interface LoggedAsk extends KeptAsk {
  seq: number;
  /** It had heard colleagues up to `start`, its own turn up to `position`, and people up to `seen`. */
  start: number;
  position: number;
  seen: number;
  /** Colleagues' turns that were hidden from it. */
  unseen?: number[] | undefined;
}

/** Another team's role of the same name is someone else, and another repository has other files. */
export function conversationKey({ team, repo }: Run, role: string): string {
  return JSON.stringify([team.name, repo, role]);
}

export function keepAsk(state: ThreadState, run: Run, event: LoggedOf<"ask.kept">): void {
  const { role, ask, seq } = event;
  const key = conversationKey(run, role);
  const asks = state.conversations.get(key) ?? [];
  const { start = seq, unseen } = run.open.get(ask.turn) ?? {};
  const exchanges = [...ask.exchanges];
  if (ask.last?.text.trim()) {
    const { seen, text } = ask.last;
    exchanges.push({ seen, messages: [{ role: "assistant", text }] });
  }
  const seen = exchanges[0]?.seen ?? start;
  asks.push({ ...ask, exchanges, seq, start, position: ask.position ?? start, seen, unseen });
  state.conversations.set(key, asks);
}

/** What an action's code saves after the ask, such as a submitted document, is the role's own work. */
export function noteOwnChanges(state: ThreadState, run: Run, turnId: number): void {
  const turn = run.ended.at(-1);
  if (!turn?.changedFiles) return;
  const last = state.conversations.get(conversationKey(run, turn.role))?.at(-1);
  if (last?.turn === turnId) last.checkpoint = state.checkpoint;
}

export function forgetAsks(state: ThreadState, run: Run, event: LoggedOf<"turn.restarted">): void {
  const { turn, branch = "" } = event;
  const key = conversationKey(run, run.open.get(turn)?.role ?? "");
  const isKept = (ask: KeptAsk): boolean => ask.turn !== turn || !ask.key.startsWith(branch);
  const asks = state.conversations.get(key);
  if (asks) state.conversations.set(key, asks.filter(isKept));
}

/** The prompt with people's words as they are now. */
export function readPrompt(state: ThreadState, { prompt, seq, seen }: LoggedAsk): string {
  const scrub = scrubberSince(state, seen);
  const texts = prompt.map((part) => {
    if ("text" in part) return scrub(part.text);
    const message = messageAt(state, part.of);
    if (!message) return DELETED;
    const { file, range = [] } = part;
    if (file !== undefined) return message.files?.[file]?.text?.slice(...range) ?? "";
    const isEdited = state.revisions.some((each) => each.id === message.id && each.seq > seq);
    return isEdited && part.range ? "(edited since)" : message.text.slice(...range);
  });
  return texts.join("");
}

const scrubberOf = onceFor(({ texts }: Revision): Scrub => scrubberFor(texts));

function deletionsSince({ revisions }: ThreadState, seq: number): Revision[] {
  return revisions.filter((each) => each.isDeletion && each.seq > seq);
}

/** The store erases its own copies of a message. This does the same for those that were read before. */
export function scrubberSince(state: ThreadState, seq: number): Scrub {
  const scrubbers = deletionsSince(state, seq).map(scrubberOf);
  return (text) => scrubbers.reduce((rest, scrub) => scrub(rest), text);
}

export function withoutDeleted(state: ThreadState, exchange: Exchange): Exchange {
  const ids = deletionsSince(state, exchange.seen).map(({ id }) => id);
  if (ids.length === 0) return exchange;
  const scrub = scrubberSince(state, exchange.seen);
  const messages = exchange.messages.map((message) =>
    message.role === "tool" && ids.includes(message.quotes ?? "")
      ? { ...message, text: DELETED }
      : scrubMessage(message, { text: scrub, json: scrub }),
  );
  return { ...exchange, messages };
}

/** The store keeps a field called `text` apart from its event, and so erases it in another way. */
interface Scrubs {
  text: Scrub;
  json: Scrub;
}

export function scrubAsk(ask: KeptAsk, scrubs: Scrubs): KeptAsk {
  return {
    ...ask,
    prompt: ask.prompt.map((part) => ("text" in part ? { text: scrubs.text(part.text) } : part)),
    exchanges: ask.exchanges.map(({ seen, messages }) => ({
      seen,
      messages: messages.map((message) => scrubMessage(message, scrubs)),
    })),
  };
}

/** A last reply is left, as it is in the thread. Calls, words beside them and reasoning would be sent again unseen. */
function scrubMessage(message: ModelMessage, scrubs: Scrubs): ModelMessage {
  if (message.role !== "assistant") return { ...message, text: scrubs.text(message.text) };
  const { echo, toolCalls, ...reply } = message;
  const reasoning = JSON.stringify(echo ?? null);
  return {
    ...reply,
    ...(toolCalls && {
      text: scrubs.text(reply.text),
      toolCalls: toolCalls.map((call) => ({ ...call, arguments: scrubs.json(call.arguments) })),
    }),
    ...(echo !== undefined && scrubs.json(reasoning) === reasoning && { echo }),
  };
}
