/** People and the model write words that occur nowhere else, so that each can be followed. */
import type { Post } from "./records.ts";

const PADDING = "z".repeat(12);

export const FILE_TEXT = "What the role attached.\n";

export function personWord(saying: string, version: number): string {
  return `${saying}v${version}`;
}

export function personWordsIn(text: string): string[] {
  return text.match(/\bj\d+s\d+v\d+\b/g) ?? [];
}

export function answerWords(serial: number, length: number): string[] {
  return Array.from({ length }, (_, index) => `a${serial}w${index}${PADDING}`);
}

/** A word that was cut short is found too, and then matches no whole one. */
export function answerWordsIn(text: string): string[] {
  return text.match(/\ba\d+(w\d*z*|file)/g) ?? [];
}

export function serialOf(word: string): number {
  return Number.parseInt(word.slice(1), 10);
}

/** `a12` for each answer in the text, and `a12file` for each file. */
export function answersIn(text: string): string[] {
  return text.match(/\ba\d+(file|(?=w0z))/g) ?? [];
}

export function wordsOfPost({ text, files }: Post): string[] {
  const names = files.map(({ name }) => name);
  // Where a file cannot go under the persona, a caption may name it.
  const written = answerWordsIn(text).filter((word) => !word.endsWith("file"));
  return [...written, ...answerWordsIn(names.join(" "))];
}

/** The words of what is asked for on a pull request, oldest first. */
export function askWordsIn(text: string): string[] {
  const words = new Set(text.match(/\bp\d+n\d+\b/g));
  return [...words].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

const SIGNS = {
  card: /^Team \w+[^·\n]*: /,
  // The answer to a needless `resume` has the status too, under a line of its own.
  status: /^(?!The run is not paused).*\nTeam \w+ · \d+ turn/s,
  closing: /^(<@\w+> )?\S+ Finished\./,
  review: /Your review\./,
  pause: /Paused\. /,
  refusal: /do not have access/,
  raise: /set the cap to/,
  offer: /later pushes will follow|Not pushed|Approve it again|could not be pushed/,
  pushed: /pull request is (open|up to date): /,
  unpacked: /Finished\..*Troupe went down/s,
  held: /Shall the team work on this/,
  merged: /was merged/,
};

export type Sign = keyof typeof SIGNS;

export function countOf(kind: Sign, posts: Post[]): number {
  return posts.filter((post) => isA(kind, post)).length;
}

/** Whether it is one of Troupe's own messages of that kind. Bold is spelt differently on each platform. */
export function isA(kind: Sign, { via, text }: Post): boolean {
  return via === "app" && SIGNS[kind].test(text.replaceAll("*", ""));
}
