import { z } from "zod";
import { oneLine } from "../../team/text/text.ts";
import type { ToolResult } from "../../team/tool.ts";
import { networkCause, WebFailure } from "./failure.ts";
import { MAX_RESULTS, type SearchProvider } from "./search-providers.ts";

const TIMEOUT_MS = 30_000;
const MEANWHILE = "Meanwhile, work from pages whose URLs you know, and say that search failed.";

const resultSchema = z.object({
  url: z.url({ protocol: /^https?$/ }).max(2000),
  title: z.string().nullish(),
  content: z.string().nullish(),
});
const answerSchema = z.object({
  results: z.array(z.unknown()),
  /** SearXNG's pairs of engine and fault. It answers 200 even when every engine failed. */
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});

export async function search(
  provider: SearchProvider,
  query: string,
  signal: AbortSignal,
): Promise<ToolResult> {
  const answer = await ask(provider, query, signal);
  const hits = usable(answer.results).slice(0, MAX_RESULTS);
  if (hits.length === 0 && answer.unresponsive_engines.length > 0) {
    const faults = answer.unresponsive_engines.map((pair) => pair.join(": ")).join("; ");
    throw new WebFailure(
      `${provider.name} found nothing, and some of its engines failed (${oneLine(faults, 300)}). ` +
        "Try other words, or again later.",
    );
  }
  const entries = hits.map(({ title, url, snippet }, index) =>
    `${index + 1}. ${title}\n${url}\n${snippet}`.trimEnd(),
  );
  const nothing = `Nothing was found for ${JSON.stringify(query)}. Try fewer or other words.`;
  return {
    text: entries.join("\n\n") || nothing,
    data: { results: hits.map(({ title, url }) => ({ title, url })) },
  };
}

async function ask(
  provider: SearchProvider,
  query: string,
  signal: AbortSignal,
): Promise<z.output<typeof answerSchema>> {
  const { status, body } = await send(provider, query, signal);
  if (status >= 300) {
    const remedy = provider.remedies[status];
    const advice = remedy ? `The operator must ${remedy}.` : "Try again later.";
    throw new WebFailure(`${provider.name} answered HTTP ${status}. ${advice} ${MEANWHILE}`);
  }
  try {
    return answerSchema.parse(JSON.parse(body));
  } catch {
    throw new WebFailure(
      `${provider.name} did not answer with search results. ` +
        `The operator must check the address in web.search. ${MEANWHILE}`,
    );
  }
}

async function send(
  provider: SearchProvider,
  query: string,
  signal: AbortSignal,
): Promise<{ status: number; body: string }> {
  const request = requestOf(provider, query);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(request, { signal: AbortSignal.any([signal, timeout]) });
    return { status: response.status, body: await response.text() };
  } catch (error) {
    const cause = timeout.aborted ? `silent for ${TIMEOUT_MS / 1000} s` : networkCause(error);
    throw new WebFailure(
      `${provider.name} could not be reached: ${cause}. Try again later. ${MEANWHILE}`,
    );
  }
}

function requestOf(provider: SearchProvider, query: string): Request {
  try {
    return provider.request(query);
  } catch {
    // The error would quote the key or the password.
    throw new WebFailure(
      `${provider.name}'s address or key is malformed. ` +
        `The operator must correct it in web.search or the environment. ${MEANWHILE}`,
    );
  }
}

/** Drops repeats and results that are no web page, such as SearXNG's magnet links. */
function usable(results: unknown[]): { title: string; url: string; snippet: string }[] {
  const seen = new Set<string>();
  return results.flatMap((result) => {
    const { data } = resultSchema.safeParse(result);
    if (!data || seen.has(data.url)) return [];
    seen.add(data.url);
    const title = oneLine(data.title ?? "", 200) || data.url;
    return [{ title, url: data.url, snippet: oneLine(data.content ?? "", 600) }];
  });
}
