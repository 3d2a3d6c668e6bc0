/**
 * For each of the rising `ends`, the longest start of `source` that `text` has just before it, if that
 * has at least `least` characters. This is Knuth-Morris-Pratt, which stays linear on repetitive text.
 */
export function overlaps(
  text: string,
  ends: number[],
  source: string,
  least: number,
): { end: number; size: number }[] {
  const found: { end: number; size: number }[] = [];
  const probe = source.slice(0, least);
  /** For each size that has matched, the next shorter one that then matches too. */
  const shorter = [0, 0];
  const advance = (matched: number, character: string | undefined): number => {
    let size = matched;
    while (size > 0 && source[size] !== character) size = shorter[size] ?? 0;
    return source[size] === character ? size + 1 : 0;
  };
  let at = 0;
  let size = 0;
  for (const end of ends) {
    if (size === 0) at = text.indexOf(probe, Math.max(at, end - source.length));
    if (at < 0) break;
    for (; at < end; at++) {
      size = advance(size, text[at]);
      if (size === shorter.length) shorter.push(advance(shorter[size - 1] ?? 0, source[size - 1]));
    }
    if (size >= least) found.push({ end, size });
  }
  return found;
}

/** By code units, so that positions carry over. */
export function reversed(text: string): string {
  return Buffer.from(text, "utf16le").reverse().swap16().toString("utf16le");
}
