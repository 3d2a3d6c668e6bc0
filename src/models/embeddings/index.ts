import { OPENAI_URL, providerOf } from "../../config/providers.ts";
import type { EmbeddingsSettings, Settings } from "../../config/settings.ts";
import { proxyFault } from "../../http/proxy-error.ts";
import { ModelError, type Usage } from "../../team/model.ts";
import { mostTextTokens } from "../../team/requests/input-bound.ts";
import { type Meter, type Priced, unmetered } from "../../team/spend.ts";
import { isRecord } from "../../team/text/text.ts";
import { neverConnected } from "../failure.ts";
import { parseJson } from "../json.ts";
import { costAt, findListing } from "../prices.ts";
import { addressOf } from "../served/endpoint.ts";
import { type LocalOptions, localEmbeddings } from "./local.ts";

type Embed = (texts: string[], signal: AbortSignal, meter?: Meter) => Promise<Float32Array[]>;

interface Embedded {
  vectors: Float32Array[];
  usage?: Usage;
}

const TIMEOUT_MS = 60_000;
/** For the marks that a model puts around each text. */
const TEXT_FRAME = 8;

/** The model of the `embeddings` setting, if there is one. Nothing happens until its first use. */
export function createEmbedder(
  { embeddings, embedded }: Pick<Settings, "embeddings" | "embedded">,
  options: LocalOptions = {},
): { name: string; embed: Embed } | undefined {
  if (!embeddings) return undefined;
  const { model, local, baseUrl = OPENAI_URL } = embeddings;
  if (local) return { name: model, embed: localEmbeddings(model, embedded, options) };
  return {
    name: `${model} at ${baseUrl}`,
    async embed(texts, signal, meter = unmetered) {
      const inputTokens = texts.reduce((sum, text) => sum + TEXT_FRAME + mostTextTokens(text), 0);
      const ask = (): Promise<Embedded> => askEndpoint({ ...embeddings, baseUrl }, texts, signal);
      return (await meter(pricesOf(embeddings), { inputTokens, outputTokens: 0 }, ask)).vectors;
    },
  };
}

function pricesOf({ model, baseUrl, price }: EmbeddingsSettings): Priced {
  const rates = price && { input: price.input, output: 0, cacheWrite: 0 };
  if (rates) return { name: model, cost: (usage) => costAt(rates, usage) };
  // The catalogue knows OpenAI's embedding models only at OpenAI's address.
  const listing = findListing({ model, baseUrl }) ?? findListing({ model, baseUrl: OPENAI_URL });
  return { name: model, cost: (usage) => listing?.cost(usage) };
}

/** No error quotes the server, whose words may hold the key. */
async function askEndpoint(
  { model, baseUrl, apiKey }: EmbeddingsSettings & { baseUrl: string },
  input: string[],
  signal: AbortSignal,
): Promise<Embedded> {
  const url = new URL(addressOf(baseUrl.replace(/\/embeddings\/?(?=$|\?)/, ""), "chat"));
  url.pathname = url.pathname.replace(/chat\/completions$/, "embeddings");
  const server = `The embeddings endpoint at ${url.host}`;
  const keyHeader = providerOf({ baseUrl })?.keyHeader;
  const key = keyHeader ? { [keyHeader]: apiKey } : { authorization: `Bearer ${apiKey}` };
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), TIMEOUT_MS);
  let status: number;
  let body: unknown;
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(apiKey && key) } as Record<string, string>,
      // Not every server can answer in base64.
      body: JSON.stringify({ model, input, encoding_format: "float" }),
      redirect: "manual",
      signal: AbortSignal.any([signal, silence.signal]),
    });
    status = response.status;
    body = parseJson(await response.text());
  } catch (error) {
    signal.throwIfAborted();
    const unsent = proxyFault(error);
    if (unsent) throw new ModelError("refused", `${server} was not reached: ${unsent}.`);
    const message = `${server} did not answer. Check \`embeddings.baseUrl\`.`;
    throw new ModelError("transient", message, { billed: !neverConnected(error) });
  } finally {
    clearTimeout(timer);
  }
  if (status !== 200) {
    throw new ModelError("refused", `${server} answered ${status}. ${adviceFor(status, model)}`);
  }
  const vectors = vectorsIn(body);
  if (vectors.length === input.length) return { vectors, usage: usageIn(body) };
  throw new Error(`${server} did not send a vector for each text. ${adviceFor(status, model)}`);
}

function adviceFor(status: number, model: string): string {
  if (status === 401 || status === 403) return "Check `embeddings.apiKey`.";
  if (status === 429 || status >= 500) return "It is asked again at the next search.";
  return `Check \`embeddings.model\` ("${model}") and \`embeddings.baseUrl\`.`;
}

function usageIn(body: unknown): Usage | undefined {
  const usage = isRecord(body) && isRecord(body.usage) ? body.usage : {};
  const inputTokens = usage.prompt_tokens ?? usage.total_tokens;
  return typeof inputTokens === "number" ? { inputTokens, outputTokens: 0 } : undefined;
}

function vectorsIn(body: unknown): Float32Array[] {
  const rows = isRecord(body) && Array.isArray(body.data) ? body.data.filter(isRecord) : [];
  return rows
    .toSorted((a, b) => Number(a.index ?? 0) - Number(b.index ?? 0))
    .flatMap(({ embedding }) => (isVector(embedding) ? Float32Array.from(embedding) : []));
}

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}
