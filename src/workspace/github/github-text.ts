/** GitHub acts on what a text says: it notifies those who are mentioned, and closes issues. */
import type { HostedRepo } from "./target.ts";

const MENTION = /(?<![A-Za-z0-9])(@|&#0*64;|&#x0*40;|&commat;)(?=[\w&\\])/gi;
const CLOSING =
  /\b(?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))(?![a-z0-9])[\s:*_~]*(?=[[<*_\\]*(?:(?:[\w.-]+\/[\w.-]+)?#\d|GH-\d|https?:\/\/\S+\/(?:issues|pull)\/\d))/gi;
const LINK = /https?:\/\/(?:www\.)?([\w.-]+)(?::\d+)?\/([\w.-]+\/[\w.-]+)\/issues\/(\d{1,9})\b/gi;
const BY_NUMBER =
  /(\b(?:fix|close|resolve|implement|issue) +)?(?<![\w/&])#(\d{1,9})\b|\bissue (\d{1,9})\b/gi;

/** The text as it reads, but it mentions nobody, closes nothing and holds none of our marks. */
export function inert(text: string): string {
  return text
    .replaceAll("\0", "")
    .replace(MENTION, "$1\u200b")
    .replace(CLOSING, (words) => `${words.replace(/\S$/, "$& ")}issue `)
    .replace(/<!-- (?=\/?troupe)/g, "$&\u200b");
}

/**
 * The issue that the work came from. The writer's choice counts if `request` names that issue, and 0
 * is none. With no choice, it is the only one that `request` plainly names.
 */
export function issueToClose(
  request: string,
  chosen: number | undefined,
  { hostname, owner, name }: HostedRepo,
): number | undefined {
  const home = `${hostname}/${owner}/${name}`.toLowerCase();
  const linked = [...request.matchAll(LINK)]
    .filter(([, host, repo]) => `${host}/${repo}`.toLowerCase() === home)
    .map(([, , , number]) => ({ number: Number(number), isPlain: true }));
  const numbered = [...request.matchAll(BY_NUMBER)].map(([, verb, number, spelled]) => ({
    number: Number(number ?? spelled),
    isPlain: Boolean(verb ?? spelled),
  }));
  const named = [...linked, ...numbered];
  if (chosen !== undefined) return named.find(({ number }) => number === chosen)?.number;
  const isOnly = new Set(named.map(({ number }) => number)).size === 1;
  return isOnly ? named.find(({ isPlain }) => isPlain)?.number : undefined;
}
