/** Whose comments a role may read. A person's own words or press decide it, and never the model. */
import { abridged, escapeRegExp, listOf, plural } from "../../team/text/text.ts";
import type { People } from "../../team/tool.ts";
import { type Discussion, loginOf } from "../../workspace/github/discussion.ts";
import type { Remark } from "../../workspace/github/remarks.ts";

export const EVERYONE = "*";

const QUOTED = /(`{3,})[\s\S]*?(?:\1|(?![\s\S]))|^(\s*>|Quoted from ).*/gm;
const OF_COMMENTS =
  /\b(comment(s|ed)?|remarks?|repl(y|ies|ied)|feedback|says?|said|wr[io]te|suggest\w*)\b/i;
const REFUSES = /\b(no|not|never|ignor\w+|skip\w*|except|without(?! write)|dont)\b|n['’]t\b/i;
const OF_EVERYONE =
  /\b(all|every)( of)?( the| its)? comments?\b|\boutsiders?\b|\b(outside|external) (comments?|contributors?)\b|\bwithout write access\b/i;
const MOST_NAMED = 10;

/** Words that leave a doubt ask for nothing, since the button is there to settle it. */
function requestsIn(said: string[]): string[] {
  return said
    .flatMap((text) => text.replace(QUOTED, "").split(/[.?!;]\s|\n/))
    .filter((sentence) => !REFUSES.test(sentence));
}

function linksTo(sentence: string, { url }: Remark): boolean {
  const [, number, anchor] = /\/(\d+)(#[\w-]+)$/.exec(url) ?? [];
  return anchor !== undefined && new RegExp(`/${number}(/\\w+)?${anchor}\\b`).test(sentence);
}

/** The login that an app has ends in `[bot]`, which people leave out. */
function bare(login: string): string {
  return login.toLowerCase().replace(/^@|\[bot\]$/g, "");
}

function asksFor(sentence: string, { author }: Remark): boolean {
  const name = new RegExp(`(?<![\\w/-])${escapeRegExp(bare(loginOf(author)))}(?![\\w-])`, "i");
  return OF_COMMENTS.test(sentence) && (name.test(sentence) || OF_EVERYONE.test(sentence));
}

/**
 * The part of a discussion that may be read: what writers wrote, and the comments that a person has
 * linked to. Those of `wanted`, a login, are added if a person has asked for them or approves now.
 */
export async function readable(
  discussion: Discussion,
  { subject, wanted }: { subject: string; wanted: string | undefined },
  people: People | undefined,
): Promise<Discussion> {
  const requests = requestsIn(people?.said() ?? []);
  const isOpen = ({ remark, isWriter }: Discussion[number]): boolean =>
    isWriter || requests.some((sentence) => linksTo(sentence, remark));
  const isWanted = ({ remark }: Discussion[number]): boolean =>
    wanted === EVERYONE || bare(loginOf(remark.author)) === bare(wanted ?? "");
  const unasked = discussion
    .filter((each) => isWanted(each) && !isOpen(each))
    .filter(({ remark }) => !requests.some((sentence) => asksFor(sentence, remark)));
  const logins = new Set(unasked.map(({ remark }) => `\`${loginOf(remark.author)}\``));
  const question =
    `May the team read ${plural(unasked.length, "comment")} on ${subject} by ` +
    `${listOf(abridged([...logins], MOST_NAMED))}? They are not known to have write access.`;
  const isApproved = unasked.length > 0 && (await people?.approve(question));
  return discussion.filter(
    (each) => isOpen(each) || (isWanted(each) && (isApproved || !unasked.includes(each))),
  );
}
