import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "./listen.ts";

/** HTML, a response spelt out, or a handler. Search finds those whose body is a string. */
export type Page =
  | string
  | { body?: string | Uint8Array; type?: string; status?: number; headers?: Record<string, string> }
  | ((request: IncomingMessage, response: ServerResponse) => void);

export interface Web {
  /** `http://127.0.0.1:PORT`, which is also the address of both search APIs. */
  url: string;
  /** The entry for `web.hosts`. */
  host: string;
  /** Values for `web.search`. */
  searxng: { provider: "searxng"; url: string };
  tavily: { provider: "tavily"; apiKey: string; url: string };
  /** The path of each request, searches aside. */
  requests: string[];
  searches: { provider: "searxng" | "tavily"; query: string }[];
  close(): Promise<void>;
}

const TAVILY_KEY = "tvly-test-0123456789";

/** Serves pages by path, and SearXNG's and Tavily's search over them, unless a page is `/search`. */
export async function startWeb(options: {
  pages: Record<string, Page>;
  /** SearXNG's limiter, which refuses a client that does not ask for HTML. */
  limiter?: boolean;
}): Promise<Web> {
  const { pages, limiter } = options;
  const requests: Web["requests"] = [];
  const searches: Web["searches"] = [];

  const server = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "/", url);
    const page = pages[decodeURIComponent(pathname)];
    if (page !== undefined || pathname !== "/search") {
      requests.push(pathname);
      serve(page ?? { status: 404, body: "Not found" }, request, response);
    } else if (request.method === "POST") {
      await tavily(request, response);
    } else if (limiter && !request.headers.accept?.includes("text/html")) {
      response.writeHead(429).end("Too Many Requests");
    } else {
      searxng(searchParams, response);
    }
  });
  const url = `http://${server.host}`;

  function searxng(parameters: URLSearchParams, response: ServerResponse): void {
    const query = parameters.get("q");
    if (parameters.get("format") !== "json") response.end("<html><body>SearXNG</body></html>");
    else if (!query) json(response, 400, { error: "No query" });
    else {
      searches.push({ provider: "searxng", query });
      const results = find(pages, query, url).map((hit) => ({ ...hit, engine: "loopback" }));
      json(response, 200, { query, results, answers: [], unresponsive_engines: [] });
    }
  }

  async function tavily(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { query, max_results: most = 5 } = JSON.parse(await text(request));
    if (request.headers.authorization !== `Bearer ${TAVILY_KEY}`) {
      json(response, 401, { detail: { error: "Unauthorized: missing or invalid API key." } });
    } else if (typeof query !== "string" || query === "" || query.length > 400) {
      json(response, 400, { detail: { error: "Invalid query." } });
    } else {
      searches.push({ provider: "tavily", query });
      const results = find(pages, query, url).slice(0, most);
      json(response, 200, { query, results, images: [], response_time: 0.01 });
    }
  }

  return {
    url,
    host: server.host,
    searxng: { provider: "searxng", url },
    tavily: { provider: "tavily", apiKey: TAVILY_KEY, url },
    requests,
    searches,
    close: server.close,
  };
}

function serve(page: Page, request: IncomingMessage, response: ServerResponse): void {
  if (typeof page === "function") {
    page(request, response);
    return;
  }
  const spelt: Exclude<Page, string | CallableFunction> =
    typeof page === "string" ? { body: page } : page;
  const { body, type = "text/html; charset=utf-8", status = 200, headers } = spelt;
  response.writeHead(status, { "content-type": type, ...headers }).end(body);
}

function json(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** The pages that hold any word of the query, those with the most first. */
function find(
  pages: Record<string, Page>,
  query: string,
  origin: string,
): { title: string; url: string; content: string; score: number }[] {
  const wanted = wordsOf(query);
  const hits = Object.entries(pages).flatMap(([path, page]) => {
    const body = typeof page === "object" ? page.body : page;
    if (typeof body !== "string") return [];
    const title = /<title>(.*?)<\/title>/s.exec(body)?.[1] ?? path;
    const content = body.replace(/<[^>]*>/g, " ").trim();
    const present = new Set(wordsOf(`${title} ${content}`));
    const score = wanted.filter((word) => present.has(word)).length / wanted.length;
    return score > 0 ? [{ title, url: origin + path, content: content.slice(0, 300), score }] : [];
  });
  return hits.sort((a, b) => b.score - a.score);
}

function wordsOf(phrase: string): string[] {
  return phrase.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
