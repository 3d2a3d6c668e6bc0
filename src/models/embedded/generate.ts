import { withoutEcho, withoutLoop } from "../repetition.ts";
import type { Chat, HistoryItem, Llama } from "./llama-api.ts";
import type { Outcome, Prompt } from "./protocol.ts";

/** The runtime cannot be stopped while it reads, so it is given this many tokens at a time. */
export const BATCH_TOKENS = 128;
const LEAST_OUTPUT_TOKENS = 256;
const TEMPERATURE = 0.2;

function historyOf({ system, turns }: Prompt): HistoryItem[] {
  const history = turns.map(
    ({ isModel, text }): HistoryItem =>
      isModel ? { type: "model", response: [text] } : { type: "user", text },
  );
  if (system) history.unshift({ type: "system", text: system });
  return [...history, { type: "model", response: [] }];
}

/** One reply. What the last prompt and this one have in common is not read again. */
export async function generate(
  { llama, chat }: { llama: Llama; chat: Chat },
  prompt: Prompt,
  signal: AbortSignal,
  onText: (text: string) => void,
): Promise<Outcome> {
  const { sequence, chatWrapper, model } = chat;
  const chatHistory = historyOf(prompt);
  const tokens = chatWrapper
    .generateContextState({ chatHistory })
    .contextText.tokenize(model.tokenizer);
  // With a full window the runtime would silently drop early turns.
  const room = sequence.contextSize - tokens.length - 2;
  if (room < Math.min(prompt.maxTokens, LEAST_OUTPUT_TOKENS)) {
    return { type: "overflow", tokens: tokens.length };
  }

  const allButLast = tokens.slice(0, -1);
  await sequence.adaptStateToTokens(allButLast, false);
  const cachedTokens = sequence.nextTokenIndex;
  for (let at = cachedTokens; at < allButLast.length; at += BATCH_TOKENS) {
    signal.throwIfAborted();
    await sequence.evaluateWithoutGeneratingNewTokens(allButLast.slice(at, at + BATCH_TOKENS));
  }

  const looped = new AbortController();
  const outputBefore = sequence.tokenMeter.usedOutputTokens;
  let written = "";
  let unlooped: string | undefined;
  const { response, metadata } = await chat.generateResponse(chatHistory, {
    signal: AbortSignal.any([signal, looped.signal]),
    stopOnAbortSignal: true,
    maxTokens: Math.min(prompt.maxTokens, room),
    temperature: prompt.schema ? 0 : TEMPERATURE,
    // Code has to repeat its names, so a penalty spoils it.
    repeatPenalty: false,
    budgets: { thoughtTokens: 0 },
    grammar: prompt.schema && (await llama.createGrammarForJsonSchema(prompt.schema)),
    onTextChunk(chunk) {
      written += chunk;
      unlooped ??= withoutLoop(written) ?? withoutEcho(written, prompt.turns.at(-1)?.text ?? "");
      if (unlooped === undefined) onText(written);
      else looped.abort();
    },
  });
  const outputTokens = sequence.tokenMeter.usedOutputTokens - outputBefore;
  return {
    type: "done",
    text: unlooped ?? response,
    // A loop is not reported as cut off, because such a reply would be asked to go on.
    cutOff: unlooped === undefined && metadata.stopReason === "maxTokens",
    usage: { inputTokens: tokens.length, outputTokens, cachedTokens },
  };
}
