import { GITHUB } from "../../../team/log/pull-request.ts";
import type { ThreadState } from "../../../team/log/state.ts";

/** So many words in a row are a quotation. A shorter line is one when it is repeated whole. */
const RUN_OF_WORDS = 4;
const SHORTEST_LINE = 12;

function wordsOf(text: string): string[] {
  // Chinese and Japanese put no spaces between words, so there each character counts as one.
  return (
    text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu) ?? []
  );
}

function runsOf(words: string[], length: number): string[] {
  return words.slice(length - 1).map((_, index) => words.slice(index, index + length).join(" "));
}

/** The text without the sentences that repeat what people and apps wrote or attached in the thread. */
export function withoutChat({ messages, revisions }: ThreadState, text: string): string {
  const lines = messages
    .filter(({ person }) => person && person.id !== GITHUB.id)
    .flatMap(({ text, files = [] }) => [text, ...files.map((file) => file.text ?? "")])
    .concat(revisions.flatMap(({ texts }) => texts))
    .flatMap((said) => said.split("\n"));
  const quotes = new Set(
    lines.flatMap((line) => {
      const words = wordsOf(line);
      if (words.length >= RUN_OF_WORDS) return runsOf(words, RUN_OF_WORDS);
      return line.trim().length >= SHORTEST_LINE ? [words.join(" ")] : [];
    }),
  );
  const lengths = Array.from({ length: RUN_OF_WORDS }, (_, index) => index + 1);
  const isQuoting = (sentence: string): boolean => {
    const words = wordsOf(sentence);
    return lengths.some((length) => runsOf(words, length).some((run) => quotes.has(run)));
  };
  return text
    .split(/(?<=[.!?] |[\n。])/)
    .filter((sentence) => !isQuoting(sentence))
    .join("")
    .trim();
}
