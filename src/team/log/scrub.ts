/** Stands where the words of a deleted message were. */
export const DELETED = "(deleted)";
/** A shorter line, such as `else:` or `Thanks!`, turns up in texts that never quoted it. */
const SHORTEST_LINE = 12;

export type Scrub = (text: string) => string;

export function linesOf(texts: string[]): string[] {
  return texts.flatMap((text) => text.split("\n").map((line) => line.trim())).filter(Boolean);
}

/** The long lines, and short ones with as many neighbours as make them long, such as the rows of a table. */
function passagesOf(text: string): string[] {
  const lines = [...text.matchAll(/\S(?:[^\n]*\S)?/g)].map(({ index, 0: { length } }) => ({
    start: index,
    end: index + length,
    length,
  }));
  return lines.flatMap(({ start }, first) => {
    const next = lines.slice(first, first + 2 * SHORTEST_LINE);
    let length = 0;
    const last = next.findIndex((line) => {
      length += line.length;
      return length >= SHORTEST_LINE;
    });
    if (last < 0) return [];
    // The last few lines are too short to be found by themselves.
    const rest = next.slice(last + 1).reduce((sum, line) => sum + line.length, 0);
    const ends = rest < SHORTEST_LINE ? [next[last], next.at(-1)] : [next[last]];
    return ends.map((line) => text.slice(start, line?.end));
  });
}

/**
 * Takes the lines of `texts` out of any text. It looks each place up by its first characters, so
 * the time follows the text and not the number of lines.
 */
export function scrubberFor(texts: string[], mark = DELETED): Scrub {
  const lengthsByStart = new Map<string, Set<number>>();
  const lines = new Set<string>();
  // Rules out nearly every position without making a string for it.
  const mayStart = new Uint8Array(2 ** 16);
  for (const line of texts.flatMap(passagesOf)) {
    // A message's copy of a file has plain line ends, and the workspace's may not.
    const plain = line.includes("\n") ? [line, line.replaceAll("\n", "\r\n")] : [line];
    for (const form of plain.flatMap((each) => [each, JSON.stringify(each).slice(1, -1)])) {
      const start = form.slice(0, SHORTEST_LINE);
      lengthsByStart.set(start, (lengthsByStart.get(start) ?? new Set<number>()).add(form.length));
      lines.add(form);
      mayStart[hashAt(form, 0)] = 1;
    }
  }
  const longestLineAt = (text: string, at: number): number => {
    let longest = 0;
    for (const length of lengthsByStart.get(text.slice(at, at + SHORTEST_LINE)) ?? []) {
      if (length > longest && lines.has(text.slice(at, at + length))) longest = length;
    }
    return longest;
  };
  return (text) => {
    if (lines.size === 0) return text;
    let scrubbed = "";
    let copied = 0;
    for (let at = 0; at + SHORTEST_LINE <= text.length; at++) {
      const length = mayStart[hashAt(text, at)] ? longestLineAt(text, at) : 0;
      if (length === 0) continue;
      scrubbed += text.slice(copied, at) + mark;
      copied = at + length;
      at = copied - 1;
    }
    return scrubbed + text.slice(copied);
  };
}

/** Sixteen bits from the first, a middle and the last of the SHORTEST_LINE characters at a position. */
function hashAt(text: string, at: number): number {
  const last = text.charCodeAt(at + SHORTEST_LINE - 1);
  return ((text.charCodeAt(at) << 10) ^ (text.charCodeAt(at + 5) << 5) ^ last) & 0xffff;
}
