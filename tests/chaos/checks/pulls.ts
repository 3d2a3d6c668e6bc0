/** Each comment and each failed check is shown once, and makes one run, one change and one answer. */
import type { Breach, Pull, Records } from "../records.ts";
import { askWordsIn, countOf } from "../words.ts";

function faultsOf({ asks, theirs, posts, opened, commits, answers }: Pull): string[] {
  const holding = (word: string, texts: string[]) =>
    texts.filter((text) => askWordsIn(text).includes(word)).length;
  const notices = posts.map(({ text }) => text).filter((text) => /commented|CI failed/.test(text));
  const files = [...asks.map(({ word }) => `tests/${word}`), ...theirs];
  const comments = asks.filter(({ by }) => by === "comment" || by === "inline");
  const counts: [string, number, number][] = [
    ["pull requests", opened, 1],
    ["cards", countOf("card", posts), asks.length],
    ["closing messages", countOf("closing", posts), asks.length],
    ["messages of the merge", countOf("merged", posts), 1],
    ["empty commits", commits.filter((commit) => commit.length === 0).length, 0],
  ];
  for (const file of files)
    counts.push([`commits of ${file}`, commits.filter((each) => each.includes(file)).length, 1]);
  for (const { word } of asks.filter(({ by }) => by !== "mention"))
    counts.push([`notices of ${word}`, holding(word, notices), 1]);
  for (const { word } of comments) counts.push([`answers to ${word}`, holding(word, answers), 1]);
  return counts.flatMap(([what, found, wanted]) =>
    found === wanted ? [] : `${found} ${what} in place of ${wanted}`,
  );
}

export function checkPulls({ pulls }: Records): Breach[] {
  return pulls.flatMap((pull, index) => {
    const last = pull.posts.at(-1)?.text.slice(0, 200) ?? "";
    const faults = pull.hasEnded
      ? faultsOf(pull)
      : [`it never ended, after ${pull.asks.at(-1)?.word} and the message "${last}"`];
    const name = `pull request ${index + 1} on ${pull.platform}`;
    return faults.map((fault): Breach => ({ promise: "pulls", detail: `${name}: ${fault}` }));
  });
}
