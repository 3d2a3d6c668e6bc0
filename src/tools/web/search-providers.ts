import type { WebSettings } from "../../config/settings.ts";

export type SearchSettings = NonNullable<WebSettings["search"]>;

export const MAX_RESULTS = 8;
const TAVILY_URL = "https://api.tavily.com";

/** What differs between providers. Both answer with `results` of `title`, `url` and `content`. */
export interface SearchProvider {
  name: string;
  request(query: string): Request;
  /** What the operator must do about an HTTP status, when waiting will not help. */
  remedies: Record<number, string>;
}

export function searchProvider(settings: SearchSettings): SearchProvider {
  if (settings.provider === "searxng") return searxng(settings.url);
  return tavily(settings.apiKey, settings.url ?? TAVILY_URL);
}

function tavily(apiKey: string, base: string): SearchProvider {
  return {
    name: "Tavily",
    request: (query) =>
      new Request(searchUrl(base), {
        method: "POST",
        headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
        body: JSON.stringify({ query, max_results: MAX_RESULTS }),
      }),
    remedies: {
      401: "set a valid key in TAVILY_API_KEY or web.search",
      432: "raise the Tavily plan's usage limit",
      433: "raise Tavily's pay-as-you-go limit",
    },
  };
}

function searxng(base: string): SearchProvider {
  return {
    name: "SearXNG",
    request(query) {
      const url = searchUrl(base);
      url.searchParams.set("q", query);
      url.searchParams.set("format", "json");
      const headers = new Headers({ accept: "application/json" });
      // Private instances sit behind basic authentication, which `fetch` refuses inside a URL.
      if (url.username !== "" || url.password !== "") {
        const login = decodeURIComponent(`${url.username}:${url.password}`);
        headers.set("authorization", `Basic ${Buffer.from(login).toString("base64")}`);
        url.username = "";
        url.password = "";
      }
      return new Request(url, { headers });
    },
    remedies: {
      401: "put a valid user and password in SEARXNG_URL or web.search",
      403: "add json to search.formats in SearXNG's settings.yml",
      404: "correct the address in SEARXNG_URL or web.search",
      // It turns programs away by their headers, and allows JSON only a few times an hour.
      429:
        "let Troupe past SearXNG's limiter: add this machine's address to pass_ip in " +
        "limiter.toml, or set server.limiter to false in settings.yml",
    },
  };
}

/** Takes a base address or the search endpoint itself. */
function searchUrl(base: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/(\/search)?\/*$/, "")}/search`;
  return url;
}
