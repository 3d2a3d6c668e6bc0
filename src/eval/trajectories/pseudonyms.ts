import { escapeRegExp } from "../../team/text/text.ts";
import type { Cast } from "./people.ts";

type Rewrite = (text: string) => string;

/** A word starts after an escape in JSON too. Scripts that have no capitals have no spaces to go by. */
const START = String.raw`(?:(?<![\p{Lu}\p{Ll}\p{N}_])|(?<=\\[nrt]))`;
const END = String.raw`(?![\p{Lu}\p{Ll}\p{N}_])`;
const NEVER = "(?!)";
const SHORTEST_PART = 3;
/** What follows a speaker's name in the headings and the sentences that our own code writes. */
const SPEAKS =
  /(?=, a person[,:\]]| (?:has just )?addressed | asked for changes| refused this call| wrote after |'s message yet)/
    .source;
/** A person or a group, as Slack and Discord write them. */
const MARKUP = /<(?:@[!&]?|!subteam\^)(?<marked>[^<>\s|]{1,64})(?:\|[^<>\n]{0,80})?>/.source;
const CHANNEL = /<#(?<channel>\w{1,32})(?:\|[^<>\n]{0,80})?>/.source;
const SLACK_ID = /[UW](?=[A-Z]{0,2}\d)[A-Z0-9]{8,11}/.source;
const IN_DISCORD_LINK = /(?<=discord(?:app)?\.com\/users\/)\d{17,20}/.source;
const LETTER = String.raw`\p{Lu}\p{Ll}\d`;
const EMAIL_START = String.raw`(?:(?<![${LETTER}_.+\\-])|(?<=\\[nrt]))`;
/** Not a git remote, an image such as `icon@2x.png`, or a domain that is kept for examples. */
const EMAIL =
  String.raw`(?!git@)[${LETTER}_.+-]{1,64}@(?!\dx\.|example\.(?:com|org|net)\b)` +
  String.raw`(?:[${LETTER}-]{1,63}\.){1,5}(?:[a-z]{2,24}|[A-Z]{2,24})\b`;

/** Gives a factory of rewriters. Each numbers people from the start, in order of appearance. */
export function pseudonymsFor(cast: Cast): () => Rewrite {
  const owners = ownersOf(cast);
  const pattern = patternOf(cast, [...owners.keys()]);
  return () => {
    const numbers = new Map<string, number>();
    const numberOf = (spelling: string): number => {
      const owner = owners.get(spelling) ?? spelling;
      if (!numbers.has(owner)) numbers.set(owner, numbers.size + 1);
      return numbers.get(owner) ?? 0;
    };
    return (text) =>
      text.replace(pattern, (found, ...rest) => {
        const { marked, channel, email } = rest.at(-1) as Record<string, string | undefined>;
        if (marked) return `@Person${numberOf(marked)}`;
        if (channel) return "#channel";
        return email ? `person${numberOf(email)}@example.com` : `Person${numberOf(found)}`;
      });
  };
}

/** Each id, name and part of a name, with whom it stands for. The first to claim one keeps it. */
function ownersOf({ people, mentioned }: Cast): Map<string, string> {
  const owners = new Map<string, string>();
  const claim = (spelling: string, owner: string): void => {
    if (spelling.trim() && !owners.has(spelling)) owners.set(spelling, owner);
  };
  for (const { id, name } of people) {
    claim(name, id);
    if (looksLikeId(id)) claim(id, id);
  }
  for (const { id, name } of people) for (const part of partsOf(name)) claim(part, id);
  for (const name of mentioned) {
    // In `@Kim Please look`, only the first word is a name.
    const isKnown = owners.has(name) || owners.has(name.split(" ")[0] ?? "");
    if (!isKnown) for (const spelling of [name, ...partsOf(name)]) claim(spelling, name);
  }
  return owners;
}

/** The terminal's one user has a plain word for an id. */
function looksLikeId(id: string): boolean {
  return id.length >= 6 && /\d/.test(id);
}

function partsOf(name: string): string[] {
  return name.split(/\s+/).filter((part) => part.length >= SHORTEST_PART && /^\p{Lu}/u.test(part));
}

function patternOf({ ours }: Cast, spellings: string[]): RegExp {
  // A name such as `max`, or one that a role has too, is a person's only where a person must be meant.
  const isDistinct = (name: string): boolean =>
    !ours.has(name) && /\p{L}.|.\p{L}|\d{6}/u.test(name) && !/^\p{Ll}+$/u.test(name);
  const ways = [
    MARKUP,
    CHANNEL,
    `${EMAIL_START}(?<email>${EMAIL})`,
    `${START}${anyOf(spellings)}${SPEAKS}`,
    `(?<=@)${anyOf(spellings.filter((name) => !ours.has(name)))}${END}(?![/(])`,
    `${START}(?:${anyOf(spellings.filter(isDistinct))}|${SLACK_ID})${END}`,
    IN_DISCORD_LINK,
  ];
  return new RegExp(ways.join("|"), "gu");
}

function anyOf(spellings: string[]): string {
  const escaped = spellings.toSorted((a, b) => b.length - a.length).map(escapeRegExp);
  return `(?:${escaped.join("|") || NEVER})`;
}
