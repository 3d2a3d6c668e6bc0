/** More people may read GitHub than can read the thread, so what goes there repeats none of the chat. */
import { GITHUB } from "../../team/log/pull-request.ts";
import type { ThreadState } from "../../team/log/state.ts";

const SHORTEST_LINE = 12;

interface Quotation {
  /** So many words in a row are a quotation. */
  words: number;
  /** A shorter line is one too, when it is repeated whole. */
  shortLines?: boolean;
}

function wordsOf(text: string): string[] {
  // Chinese and Japanese put no spaces between words, so there each character counts as one.
  return (
    text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu) ?? []
  );
}

function runsOf(words: string[], length: number): string[] {
  return words.slice(length - 1).map((_, index) => words.slice(index, index + length).join(" "));
}

/** Gives a filter, which drops the sentences that repeat what people and apps wrote or attached in the thread. */
export function withoutChat(
  { messages, revisions }: ThreadState,
  { words: most, shortLines }: Quotation,
): (text: string) => string {
  const lines = messages
    .filter(({ person }) => person && person.id !== GITHUB.id)
    .flatMap(({ text, files = [] }) => [text, ...files.map((file) => file.text ?? "")])
    .concat(revisions.flatMap(({ texts }) => texts))
    .flatMap((said) => said.split("\n"));
  const quotes = new Set(
    lines.flatMap((line) => {
      const words = wordsOf(line);
      if (words.length >= most) return runsOf(words, most);
      return shortLines && line.trim().length >= SHORTEST_LINE ? [words.join(" ")] : [];
    }),
  );
  const lengths = Array.from({ length: most }, (_, index) => index + 1);
  const isQuoting = (sentence: string): boolean => {
    const words = wordsOf(sentence);
    return lengths.some((length) => runsOf(words, length).some((run) => quotes.has(run)));
  };
  return (text) =>
    text
      .split(/(?<=[.!?] |[\n。])/)
      .map((sentence) => (isQuoting(sentence) ? sentence.replace(/.+/, "") : sentence))
      .join("")
      .trim();
}
