/** Most words of three letters are one slip away from another. */
const SHORTEST_WORD = 4;

/** Whether one letter is wrong, missing or extra, or two neighbours are swapped. */
export function isTypoOf(typed: string, word: string): boolean {
  if (typed === word || word.length < SHORTEST_WORD) return false;
  let at = 0;
  while (typed[at] === word[at]) at++;
  const [wrong, right] = [typed.slice(at), word.slice(at)];
  return (
    wrong.slice(1) === right.slice(1) ||
    wrong === right.slice(1) ||
    wrong.slice(1) === right ||
    wrong === `${right[1]}${right[0]}${right.slice(2)}`
  );
}
