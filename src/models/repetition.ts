const LEAST_REPEATS = 4;
/** Rules, tables and rows of zeros repeat too, but not for this long. */
const LEAST_LENGTH = 400;

/** When the text has fallen into a loop, gives it with only the first repetition. */
export function withoutLoop(text: string): string | undefined {
  for (let period = 1; period * LEAST_REPEATS <= text.length; period++) {
    let start = text.length - period;
    while (start > 0 && text[start - 1] === text[start - 1 + period]) start--;
    if (text.length - start < Math.max(LEAST_LENGTH, period * LEAST_REPEATS)) continue;
    const kept = text.slice(0, breakAfter(text, start + period));
    const isInCode = (kept.match(/^[ \t]*```/gm) ?? []).length % 2 === 1;
    return isInCode ? `${kept.trimEnd()}\n\`\`\`` : kept.trimEnd();
  }
  return undefined;
}

/** A repetition may end in the middle of a line, so the text is kept up to the next blank line or line end. */
function breakAfter(text: string, lapEnd: number): number {
  const breaks = ["\n\n", "\n"].map((mark) => text.indexOf(mark, lapEnd - mark.length));
  return breaks.find((at) => at >= 0) ?? lapEnd;
}

/** When the text goes on into a copy of the prompt, gives what came before the copied heading. */
export function withoutEcho(text: string, prompt: string): string | undefined {
  const heading = /\n(\[[A-Z][^\]\n]*\]\n)/.exec(text);
  const isCopied = heading?.[1] !== undefined && prompt.includes(`\n${heading[1]}`);
  return isCopied ? text.slice(0, heading.index).trimEnd() : undefined;
}
