import { abridged, listOf } from "./text.ts";

const LISTED_PATHS = 8;

export function listed(paths: string[]): string {
  // A backtick or a line break in a name would end its code span.
  const names = paths.map((path) => `\`${path.replace(/[`\p{Cc}]/gu, "?")}\``);
  return listOf(abridged(names, LISTED_PATHS));
}

export function whyWithheld(paths: string[]): string {
  return `${listed(paths)} would show a secret from Troupe's settings or \`.env\``;
}

export function whyUnresolved(paths: string[]): string {
  return `a merge conflict is unresolved in ${listed(paths)}`;
}

export function unpackedLine(failure: string): string {
  return `The files could not be packed: ${failure}`;
}

export function leftOutLine(paths: string[] = []): string | undefined {
  if (paths.length === 0) return undefined;
  return `**Left out:** ${listed(paths)} (ignored by git, generated, or not a plain file)`;
}
