/** What the people and the roles are told of a pull request's news. */
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import type { FollowedPull, KeptNews, News } from "../../../team/log/pull-request.ts";
import { quoteOutside } from "../../../team/text/quote-outside.ts";
import { clip, listOf, paragraphs } from "../../../team/text/text.ts";

const SHOWN_TOKENS = 400;
/** For all the news of one round. */
const TASK_TOKENS = 20_000;

const FOR_REMARKS = `Weigh each comment. Where it is right and about this pull request, make the change. Otherwise \
change nothing for it, and give the reason. Whoever settles a comment answers it in their message, in a paragraph \
that begins "Reply to comment N:", with its number. That is posted on GitHub for you, as is the team's last message \
if a comment has no reply. Others read it there, so quote nothing that people have said in this thread.`;

const FOR_CI = `Reproduce the failure and mend its cause. Do not weaken or skip a test or a check. If the failure is \
not the patch's, as with a flaky test or a broken runner, change nothing and say why.`;

/** A check's address is whatever its app chose. */
export function linkTo(label: string, url: string): string {
  return /^https?:\/\/[^\s<>()]+$/.test(url) ? `[${label}](${url})` : label;
}

export function nameOf({ number, url }: FollowedPull): string {
  return linkTo(`pull request #${number}`, url);
}

function placeOf({ place }: News): string {
  return place ? ` on ${place.path}${place.line ? `:${place.line}` : ""}` : "";
}

/** `number` is the one by which the team's replies name it. */
export function describeRemark(news: News, did: string, number?: number): string {
  const { name, url, text } = news;
  const where = escapeMarkdown(placeOf(news) || " on GitHub");
  const lead = `💬 **${escapeMarkdown(name)}** ${linkTo(did, url)}${where}${number ? ` (comment ${number})` : ""}`;
  const words = clip(text.trim(), SHOWN_TOKENS);
  return words ? `${lead}:\n${words.replace(/\r\n?/g, "\n").replace(/^/gm, "> ")}` : `${lead}.`;
}

export function describeFailures(failures: News[]): string {
  const names = failures.map(({ name, url }) => linkTo(escapeMarkdown(name), url));
  return `❌ CI failed on \`${failures[0]?.commit?.slice(0, 7)}\`: ${listOf(names)}.`;
}

/** The task of a round. Its first line is the run's title. */
export function taskFor({ number }: FollowedPull, news: KeptNews[]): string {
  const [hasRemarks, hasFailures] = ["review", "ci"].map((each) =>
    news.some(({ kind }) => kind === each),
  );
  const what = [hasRemarks && "the review", hasFailures && "the failing CI"].filter(Boolean);
  const quote = (each: KeptNews): string => {
    const text = clip(each.text, Math.max(200, TASK_TOKENS / news.length));
    if (each.kind === "ci")
      return quoteOutside(`the failed check ${each.name}`, text || `See its log at ${each.url}`);
    const source = `comment ${each.number}, by ${each.name}${placeOf(each)}`;
    return quoteOutside(source, paragraphs(each.place?.text, text));
  };
  return paragraphs(
    `See to ${what.join(" and ")} of pull request #${number}.`,
    hasRemarks && FOR_REMARKS,
    hasFailures && FOR_CI,
    ...news.map(quote),
  );
}
