import { attachedImages, withImagesLoaded } from "../images.ts";
import type { Exchange } from "../log/kept-asks.ts";
import type { Image, Model, ModelMessage, ToolCall, ToolSpec } from "../model.ts";
import { isOwn, quote } from "../prompt/transcript.ts";
import { fenced } from "../text/code-blocks.ts";
import { oneLine } from "../text/text.ts";
import type { BlobStore } from "../workbench.ts";
import { type Ask, type Item, YOUR_TURN } from "./timeline.ts";

/** A shorter prompt costs little, and is followed better when it comes last. */
const LONGEST_REPEATED_PROMPT = 2000;
const SAME_PROMPT = "Your instructions are the same as in your last turn.";

interface Reader {
  role: string;
  model: Model;
  blobs: BlobStore;
  current: Ask;
  offered: ToolSpec[];
}

/** The timeline as the turns of a request. */
export async function turnsOf(items: Item[], reader: Reader): Promise<ModelMessage[]> {
  const { role, model, blobs } = reader;
  const turns: ModelMessage[] = [];
  let lastPrompt = "";
  for (const item of items) {
    if (item.kind === "exchange") {
      turns.push(
        ...(item.isCut ? callsOf(item.exchange).map(noteOf) : exchangeTurns(item, reader)),
      );
    } else if (item.kind === "prompt") {
      const { prompt, whole } = item.ask;
      const isRepeat = prompt.length > LONGEST_REPEATED_PROMPT && prompt === lastPrompt;
      const text = whole ? prompt : `${YOUR_TURN}\n${isRepeat ? SAME_PROMPT : prompt}`;
      turns.push(userTurn(text, whole?.images));
      lastPrompt = prompt;
    } else if (item.kind === "addition") {
      turns.push(userTurn(`[Added to your post]\n${item.text}`));
    } else if (isOwn(item.entry.message, role)) {
      turns.push({ role: "assistant", text: item.entry.body });
    } else {
      turns.push(userTurn(quote(item.entry), attachedImages(item.entry.message)));
    }
  }
  return Promise.all(turns.map((turn) => withImagesLoaded(turn, model, blobs)));
}

function userTurn(text: string, images: Image[] = []): ModelMessage {
  return { role: "user", text, ...(images.length > 0 && { images }) };
}

function callsOf({ messages: [reply] }: Exchange): ToolCall[] {
  return (reply?.role === "assistant" && reply.toolCalls) || [];
}

function noteOf({ name, arguments: args }: ToolCall): ModelMessage {
  return userTurn(`(You called ${name} ${oneLine(args, 80)}; its result is left out, to fit.)`);
}

/** Servers refuse calls in a request that has no tools, and models repeat those that they see. */
function exchangeTurns(
  { ask, exchange }: { ask: Ask; exchange: Exchange },
  { current, offered }: Reader,
): ModelMessage[] {
  const calls = callsOf(exchange);
  const isOffered = calls.every((call) => offered.some(({ name }) => name === call.name));
  return exchange.messages.flatMap((message): ModelMessage[] => {
    if (isOffered || ask === current || message.role === "user") return [message];
    const { text } = message;
    if (message.role === "assistant") return text.trim() ? [{ role: "assistant", text }] : [];
    const call = calls.find(({ id }) => id === message.toolCallId);
    if (!call) return [];
    // In a user's turn, an erasure could not tell where a part of an attachment lies.
    if (message.quotes) return [noteOf(call)];
    const told = `(You called ${call.name} ${call.arguments}, and got:)\n${fenced(text)}`;
    return [userTurn(told, message.images)];
  });
}
