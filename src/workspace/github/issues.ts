import { z } from "zod";
import { proxyFault } from "../../http/proxy-error.ts";
import { clip } from "../../team/text/text.ts";
import type { Source } from "../checkout/source.ts";
import { hostedRepo } from "./target.ts";

export type Issue = { number: number; title: string; report: string };

const LINK = /https?:\/\/(?:www\.)?([\w.-]+)(?::\d+)?\/([\w.-]+\/[\w.-]+)\/issues\/(\d{1,9})\b/gi;
const TIMEOUT_MS = 60_000;
const BODY_TOKENS = 4000;
const COMMENT_TOKENS = 500;
const MAX_COMMENTS = 10;

const body = z.string().nullish();
const issueSchema = z.object({ title: z.string(), body, comments: z.number().catch(0) });
const commentsSchema = z.array(z.object({ body }));

/**
 * The last issue of this repository that the text links to, or undefined when it links to none at
 * all. The request goes to the repository's own API whatever the link says, so the token stays there.
 */
export async function readLinkedIssue(
  text: string,
  source: Source,
  signal: AbortSignal,
): Promise<Issue | undefined> {
  const links = [...text.matchAll(LINK)];
  if (links.length === 0) return undefined;
  const hosted = source.kind === "repo" ? hostedRepo(source.settings) : undefined;
  if (source.kind !== "repo" || !hosted) {
    throw new Error("Issues are read only for a GitHub repository that is listed under `repos`.");
  }
  const fullName = `${hosted.owner}/${hosted.name}`;
  const link = links.findLast(
    ([, host, name]) =>
      host?.toLowerCase() === hosted.hostname && name?.toLowerCase() === fullName.toLowerCase(),
  );
  if (!link) throw new Error(`Only the issues of ${fullName} are read.`);

  const number = Number(link[3]);
  const { token } = source.settings;
  const setting = `repos.${source.name}`;
  const get = async <T>(schema: z.ZodType<T>, path: string): Promise<T> => {
    const response = await fetch(`${hosted.apiUrl}/repos/${fullName}/issues/${number}${path}`, {
      headers: {
        accept: "application/vnd.github+json",
        "user-agent": "Troupe",
        ...(token && { authorization: `Bearer ${token}` }),
      },
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      const unsent = proxyFault(error);
      if (unsent) throw new Error(`GitHub was not reached: ${unsent}.`);
    });
    const parsed = schema.safeParse(await response?.json().catch(() => undefined));
    if (response?.ok && parsed.success) return parsed.data;
    if (!response || response.ok)
      throw new Error(`GitHub did not answer. Check ${setting}.apiUrl.`);
    throw new Error(
      `GitHub answered ${response.status} for issue ${number}. Check that it exists, and that ` +
        `${setting}.token has the permission "Issues: read".`,
    );
  };

  const issue = await get(issueSchema, "");
  const comments =
    issue.comments > 0 ? await get(commentsSchema, `/comments?per_page=${MAX_COMMENTS}`) : [];
  const parts = [
    issue.title,
    clip(issue.body ?? "", BODY_TOKENS),
    ...comments.map((comment) => `A comment: ${clip(comment.body ?? "", COMMENT_TOKENS)}`),
  ];
  return { number, title: issue.title, report: parts.filter(Boolean).join("\n\n") };
}
