/** A role's conversation in a thread is the list of its finished asks, which the log holds. */

import type { ModelMessage } from "../model.ts";
import { onceFor } from "../util/once-for.ts";
import type { Logged } from "./events.ts";
import type { Words } from "./request-parts.ts";
import { DELETED, type Scrub, scrubberFor } from "./scrub.ts";
import type { Revision, Run, ThreadState } from "./state.ts";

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
  /** But for these turns of theirs. */
  unseen?: number[] | undefined;
}

/** Another team's role of the same name is someone else, and another repository has other files. */
export function conversationKey({ team, repo }: Run, role: string): string {
  return JSON.stringify([team.name, repo, role]);
}

export function applyToConversations(
  { conversations, checkpoint }: ThreadState,
  run: Run,
  event: Logged,
): void {
  if (event.type === "ask.kept") {
    const key = conversationKey(run, event.role);
    const asks = conversations.get(key) ?? [];
    const { ask, seq } = event;
    const { start = seq, unseen } = run.open.get(ask.turn) ?? {};
    const exchanges = [...ask.exchanges];
    if (ask.last?.text.trim()) {
      const { seen, text } = ask.last;
      exchanges.push({ seen, messages: [{ role: "assistant", text }] });
    }
    const seen = exchanges[0]?.seen ?? start;
    asks.push({ ...ask, exchanges, seq, start, position: ask.position ?? start, seen, unseen });
    conversations.set(key, asks);
  } else if (event.type === "turn.ended") {
    // What an action's code saves after the ask, such as a submitted document, is the role's own work.
    const turn = run.ended.at(-1);
    const last = turn?.changedFiles && conversations.get(conversationKey(run, turn.role))?.at(-1);
    if (last && last.turn === event.turn) last.checkpoint = checkpoint;
  } else if (event.type === "turn.restarted") {
    const key = conversationKey(run, run.open.get(event.turn)?.role ?? "");
    const stands = (ask: KeptAsk): boolean =>
      ask.turn !== event.turn || !ask.key.startsWith(event.branch ?? "");
    const asks = conversations.get(key);
    if (asks) conversations.set(key, asks.filter(stands));
  }
}

/** The prompt with people's words as they are now. */
export function readPrompt(state: ThreadState, { prompt, seq, seen }: LoggedAsk): string {
  const scrub = scrubberSince(state, seen);
  const texts = prompt.map((part) => {
    if ("text" in part) return scrub(part.text);
    const message = state.messages.find((each) => each.seq === part.of);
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
