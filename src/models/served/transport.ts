import type { Api, ModelSettings } from "../../config/settings.ts";
import { proxyFault } from "../../http/proxy-error.ts";
import { isRecord } from "../../team/text/text.ts";
import { Failure, failureFrom, failureIn, neverConnected, rootCause } from "../failure.ts";
import { type Fields, parseJson } from "../json.ts";
import { type Client, type CreateClient, LONGEST_TIMER_MS } from "./client.ts";

const DEFAULT_SILENCE_MS = 300_000;

export interface Receiver {
  /** Runs before the body is read. Throwing hangs up. */
  begin?(headers: Headers): Promise<void>;
  /** One event of a stream. */
  event(event: Fields): void;
  /** The reply in one piece, whether or not a stream was asked for. */
  whole(body: Fields): void;
}

/** An SDK takes a while to load, so only one that is used is loaded. */
export async function loadClient(api: Api): Promise<CreateClient> {
  const module =
    api === "anthropic" ? import("./anthropic-client.ts") : import("./openai-client.ts");
  return (await module).createClient;
}

function checked(data: unknown): Fields {
  const first: unknown = Array.isArray(data) ? data[0] : data;
  if (isRecord(first) && first.error) throw failureFrom(first);
  if (!isRecord(data)) throw new Failure("broken", "", { billed: true });
  return data;
}

/** Sends one request and never repeats it. */
export class Transport {
  readonly #client: Client;
  readonly #silenceMs: number;

  constructor(client: Client, { timeoutMs = DEFAULT_SILENCE_MS }: ModelSettings) {
    this.#client = client;
    this.#silenceMs = Math.min(timeoutMs, LONGEST_TIMER_MS);
  }

  /** A question about the server itself. Rejects with a Failure. */
  async ask(address: string, signal: AbortSignal, body?: Fields): Promise<Fields> {
    let answer: Fields = {};
    const keep = (fields: Fields): void => {
      answer = fields;
    };
    await this.send(address, body, { event: keep, whole: keep }, signal);
    return answer;
  }

  /** Resolves once the receiver has had the whole reply. Rejects with a Failure. */
  async send(
    address: string,
    body: Fields | undefined,
    receiver: Receiver,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const call = new AbortController();
    const hangUp = (): void => call.abort();
    let timedOut = false;
    const silence = setTimeout(() => {
      timedOut = true;
      hangUp();
    }, this.#silenceMs);
    signal.addEventListener("abort", hangUp);
    let response: Response | undefined;
    try {
      response = await this.#client.send(address, body, call.signal);
      await receiver.begin?.(response.headers);
      silence.refresh();
      await this.#read(response, receiver, call, () => silence.refresh());
    } catch (error) {
      signal.throwIfAborted();
      hangUp();
      if (timedOut) {
        const words = `nothing came for ${this.#silenceMs / 1000} s`;
        throw new Failure("silent", words, { billed: true });
      }
      const known = failureIn(error) ?? this.#client.answerIn(error);
      if (known) throw known;
      const barred = proxyFault(error);
      if (barred) throw new Failure("barred", barred);
      // Even before the headers work may have been done, as a gateway holds them until the first token.
      const billed = response !== undefined || !neverConnected(error);
      throw new Failure(billed ? "broken" : "unreachable", rootCause(error), { billed });
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", hangUp);
    }
  }

  /** A body with no events in it is a whole reply, since servers and proxies mislabel both kinds. */
  async #read(
    response: Response,
    receiver: Receiver,
    call: AbortController,
    alive: () => void,
  ): Promise<void> {
    let plain: Uint8Array[] | undefined = [];
    // The SDKs hide comments and pings, which are signs of life too.
    const watcher = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, output) {
        alive();
        plain?.push(bytes);
        output.enqueue(bytes);
      },
    });
    const watched = new Response(response.body?.pipeThrough(watcher) ?? "");
    for await (const event of this.#client.events(watched, call)) {
      plain = undefined;
      receiver.event(checked(event));
    }
    call.signal.throwIfAborted();
    if (!plain) return;
    const text = new TextDecoder().decode(Buffer.concat(plain));
    if (/^\s*[[{]/.test(text)) return receiver.whole(checked(parseJson(text)));
    const wasStream =
      !text.trim() || response.headers.get("content-type")?.includes("event-stream");
    throw wasStream ? new Failure("broken", "", { billed: true }) : new Failure("foreign");
  }
}
