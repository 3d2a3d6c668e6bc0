import { z } from "zod";
import { proxyFault } from "../../http/proxy-error.ts";
import { Unavailable } from "../../team/outage.ts";
import type { PullRequestTarget } from "./target.ts";

interface PullRequest {
  number: number;
  body: string;
  url: string;
  open: boolean;
  merged: boolean;
  /** Its newest commit. */
  head: string;
}

const TIMEOUT_MS = 60_000;
const MAX_BODY_LENGTH = 65_000;
/** GitHub shows neither. What lies between them is ours to rewrite, and the rest is people's. */
const [OURS_BEGINS, OURS_ENDS] = ["<!-- troupe -->", "<!-- /troupe -->"];

const pullSchema = z.object({
  number: z.number(),
  body: z.string().nullish(),
  html_url: z.string(),
  state: z.string(),
  merged_at: z.string().nullish(),
  head: z.object({ ref: z.string(), sha: z.string().regex(/^[0-9a-f]+$/) }),
});

const refusalSchema = z.object({
  message: z.string(),
  errors: z
    .array(z.object({ message: z.string(), field: z.string(), code: z.string() }).partial())
    .catch([]),
});

class Refusal extends Error {}

/** The body with `text` in place of our earlier text, or after it all when people removed that. */
function withOurs(body: string, text: string): string {
  const [start, end] = [body.indexOf(OURS_BEGINS), body.lastIndexOf(OURS_ENDS)];
  const isMarked = start !== -1 && start < end;
  const above = isMarked ? body.slice(0, start) : body && `${body}\n\n`;
  const below = isMarked ? body.slice(end + OURS_ENDS.length) : "";
  const room = Math.max(0, MAX_BODY_LENGTH - above.length - below.length);
  return `${above}${OURS_BEGINS}\n${text.slice(0, room).toWellFormed()}\n${OURS_ENDS}${below}`;
}

/** GitHub gives seconds to wait, or the time at which a spent allowance is renewed. */
function waitAskedIn(headers: Headers): number {
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const renewal = isSpent ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0;
  return Math.max(0, Number(headers.get("retry-after")) * 1000 || renewal || 0);
}

/** The pull requests of one repository on GitHub. */
export class PullRequests {
  readonly #target: PullRequestTarget;
  /** The repository's place in the settings, for errors. */
  readonly #setting: string;
  readonly #signal: AbortSignal;

  constructor(target: PullRequestTarget, setting: string, signal: AbortSignal) {
    this.#target = target;
    this.#setting = setting;
    this.#signal = signal;
  }

  /** The branch's open pull request, or else its newest. */
  async find(branch: string): Promise<PullRequest | undefined> {
    const query = new URLSearchParams({ head: `${this.#target.owner}:${branch}`, state: "all" });
    const listed = await this.#call(z.array(pullSchema), "GET", `?${query}`);
    const pulls = listed.filter(({ head }) => head.ref === branch);
    const pull = pulls.find(({ state }) => state === "open") ?? pulls[0];
    if (!pull) return undefined;
    return {
      number: pull.number,
      body: pull.body ?? "",
      url: pull.html_url,
      open: pull.state === "open",
      merged: Boolean(pull.merged_at),
      head: pull.head.sha,
    };
  }

  async describe(pull: PullRequest, text: string): Promise<void> {
    const body = withOurs(pull.body, text);
    if (body !== pull.body) await this.#call(pullSchema, "PATCH", `/${pull.number}`, { body });
  }

  async open(
    request: { head: string; base: string; title: string; body: string },
    draft = true,
  ): Promise<{ url: string; created: boolean }> {
    const body = withOurs("", request.body);
    try {
      const pull = await this.#call(pullSchema, "POST", "", { ...request, body, draft });
      return { url: pull.html_url, created: true };
    } catch (error) {
      const refusal = error instanceof Refusal ? error.message : undefined;
      // Some of GitHub's plans have no drafts in private repositories.
      if (draft && refusal?.includes("Draft pull requests are not supported")) {
        return this.open(request, false);
      }
      // The write may have taken effect with its answer lost, or another process got there first.
      const pull = await this.find(request.head).catch(() => undefined);
      if (!pull) throw error;
      return { url: pull.url, created: !refusal?.includes("already exists") };
    }
  }

  async #call<T>(schema: z.ZodType<T>, method: string, query: string, body?: object): Promise<T> {
    const { apiUrl, owner, name, token } = this.#target;
    let response: Response;
    try {
      response = await fetch(`${apiUrl}/repos/${owner}/${name}/pulls${query}`, {
        method,
        headers: {
          accept: "application/vnd.github+json",
          authorization: `Bearer ${token}`,
          "content-type": "application/json",
          "user-agent": "Troupe",
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.any([this.#signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
    } catch (error) {
      this.#signal.throwIfAborted();
      const unsent = proxyFault(error);
      if (unsent) throw new Unavailable(`GitHub was not reached: ${unsent}.`);
      throw new Unavailable(`GitHub did not answer. If it is up, check ${this.#setting}.apiUrl.`);
    }
    const answer: unknown = await response.json().catch(() => undefined);
    if (!response.ok) throw this.#explain(response, answer);
    const parsed = schema.safeParse(answer);
    if (parsed.success) return parsed.data;
    throw new Error(`The answer was not that of GitHub's API. Check ${this.#setting}.apiUrl.`);
  }

  #explain({ status, headers }: Response, answer: unknown): Error {
    const { message = "no reason given", errors = [] } = refusalSchema.safeParse(answer).data ?? {};
    const details = errors.map((error) => error.message ?? `${error.field} is ${error.code}`);
    const reason = [message, ...details]
      .join(": ")
      .replace(/\.$/, "")
      .replaceAll(this.#target.token, "***");
    if (status >= 500 || status === 429 || /rate limit/i.test(reason)) {
      const said = `GitHub is down or limiting calls (${status}, ${reason}).`;
      return new Unavailable(said, waitAskedIn(headers));
    }
    return new Refusal(
      `GitHub refused the pull request (${status}, ${reason}). ${this.#advise(status)}`,
    );
  }

  #advise(status: number): string {
    const setting = this.#setting;
    if (status === 401) return `Replace ${setting}.token, which is wrong or has expired.`;
    if (status === 403) return `Give ${setting}.token the permission "Pull requests: write".`;
    if (status === 422) return `Check that the branch of ${setting}.branch still exists.`;
    return `Check ${setting}.url and ${setting}.apiUrl, and that the token may see the repository.`;
  }
}
