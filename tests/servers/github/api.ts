import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { type Answer, NOT_FOUND, refuse } from "./answers.ts";
import type { Repository } from "./repository.ts";
import { ROUTES } from "./routes.ts";

export const ALL_PERMISSIONS = [
  ...new Set(ROUTES.flatMap(([, permissions]) => permissions)),
  "Contents: write",
];

/** What all of the REST API's routes share: tokens, pages, ETags and rate limits. */
export class Api {
  readonly rate = {
    limit: 5000,
    /** An answer of 304 to a token is free. */
    used: 0,
    /** When the allowance is renewed, in seconds since 1970. */
    reset: Math.ceil(Date.now() / 1000) + 3600,
    /** Set it to have the next request meet a secondary limit, of so many seconds. */
    retryAfter: 0,
  };
  readonly #repositories: Map<string, Repository>;
  readonly #tokens: Map<string, Set<string>>;
  readonly #logOrigin: string;

  constructor(
    repositories: Map<string, Repository>,
    tokens: Map<string, Set<string>>,
    logOrigin: string,
  ) {
    this.#repositories = repositories;
    this.#tokens = tokens;
    this.#logOrigin = logOrigin;
  }

  answer(request: IncomingMessage, url: URL, payload: Buffer): Answer {
    const { rate } = this;
    if (Date.now() >= rate.reset * 1000) Object.assign(rate, { used: 0, reset: rate.reset + 3600 });
    const token = request.headers.authorization?.replace(/^(Bearer|token) /i, "");
    let answer = this.#limited() ?? this.#route(request, url, payload, token);
    if (request.method === "GET" && answer.status === 200) {
      answer = pageOf(answer, url);
      const etag = `W/"${createHash("sha1")
        .update(`${token}${JSON.stringify(answer.body)}`)
        .digest("hex")}"`;
      answer =
        request.headers["if-none-match"] === etag
          ? { status: 304, headers: { etag }, body: Buffer.alloc(0) }
          : { ...answer, headers: { ...answer.headers, etag } };
    }
    if (answer.status !== 304 || !token) rate.used++;
    const headers = {
      "content-type": "application/json",
      "x-ratelimit-limit": String(rate.limit),
      "x-ratelimit-remaining": String(Math.max(0, rate.limit - rate.used)),
      "x-ratelimit-reset": String(rate.reset),
    };
    return { ...answer, headers: { ...headers, ...answer.headers } };
  }

  #limited(): Answer | undefined {
    const { used, limit, retryAfter } = this.rate;
    if (used >= limit) return refuse(403, "API rate limit exceeded for user ID 1.");
    if (!retryAfter) return undefined;
    this.rate.retryAfter = 0;
    const headers = { "retry-after": String(retryAfter) };
    return { ...refuse(403, "You have exceeded a secondary rate limit."), headers };
  }

  #route(request: IncomingMessage, url: URL, payload: Buffer, token: string | undefined): Answer {
    if (!request.headers["user-agent"]) return refuse(403, "A User-Agent header is required");
    const granted = this.#tokens.get(token ?? "");
    if (token && !granted) return refuse(401, "Bad credentials");
    const [, name = "", path] = /^\/api\/v3\/repos\/([^/]+\/[^/]+)(.*)$/.exec(url.pathname) ?? [];
    const repo = this.#repositories.get(name);
    if (!repo || !(granted || repo.isPublic)) return NOT_FOUND;
    for (const [pattern, permissions, answer] of ROUTES) {
      const match = new RegExp(`^${pattern.replaceAll("*", "([^/]+)")}$`).exec(
        `${request.method} ${path}`,
      );
      if (!match) continue;
      if (!granted && (request.method !== "GET" || path.startsWith("/collaborators"))) {
        return refuse(401, "Requires authentication");
      }
      if (granted && !permissions.some((permission) => granted.has(permission))) {
        return refuse(403, "Resource not accessible by personal access token");
      }
      const parts = match.slice(1).map(decodeURIComponent);
      const body = JSON.parse(payload.toString() || "{}");
      return answer({ repo, parts, query: url.searchParams, body, logOrigin: this.#logOrigin });
    }
    return NOT_FOUND;
  }
}

function pageOf(answer: Answer, url: URL): Answer {
  const { listKey } = answer;
  const whole = answer.body as Record<string, unknown>;
  const list = listKey ? whole[listKey] : whole;
  if (!Array.isArray(list)) return answer;
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const page = Number(url.searchParams.get("page") ?? 1);
  const items = list.slice((page - 1) * size, page * size);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  return {
    status: 200,
    headers: page * size < list.length ? { link: `<${next}>; rel="next"` } : {},
    body: listKey ? { ...whole, [listKey]: items } : items,
  };
}
