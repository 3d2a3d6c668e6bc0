/** A task's start says what it is about, and a pasted log would drown that. */
const CHARACTERS_READ = 2000;
/** Comparing words by their first letters makes `refund` match `refunds`, in most languages. */
const STEM_LENGTH = 5;
const FILLERS = new Set(
  (
    "a an and are as at be by can could do does for from has have how i in is it its me my of on " +
    "or our please should so that the this to us we what when where which will with would you"
  ).split(" "),
);

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

function wordsOf(text: string): string[] {
  const spaced = text
    .slice(0, CHARACTERS_READ)
    .normalize("NFKC")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase();
  return (spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap((run) =>
    // Chinese, Japanese and Thai have no spaces. The segmenter is too slow for all the rest.
    /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(run)
      ? Array.from(segmenter.segment(run), ({ segment }) => segment)
      : run,
  );
}

function termsOf(text: string): Set<string> {
  const words = wordsOf(text).filter((word) => !FILLERS.has(word));
  return new Set(words.map((word) => word.replace(/(?<=...)s$/, "").slice(0, STEM_LENGTH)));
}

/** From 0 to 1: the cosine of two texts' sets of words, where a word that few `others` have weighs more. */
export function similarityTo(task: string, others: string[]): (text: string) => number {
  const known = new Map(others.map((text) => [text, termsOf(text)]));
  const counts = new Map<string, number>();
  for (const terms of known.values()) {
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  const weigh = (terms: Iterable<string>): number => {
    let sum = 0;
    for (const term of terms) {
      sum += (1 + Math.log((1 + known.size) / (1 + (counts.get(term) ?? 0)))) ** 2;
    }
    return sum;
  };
  const wanted = termsOf(task);
  const own = weigh(wanted);
  return (text) => {
    const terms = known.get(text) ?? termsOf(text);
    const shared = weigh([...terms].filter((term) => wanted.has(term)));
    return shared === 0 ? 0 : Math.min(1, shared / Math.sqrt(own * weigh(terms)));
  };
}
