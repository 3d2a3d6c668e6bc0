import {
  type Client,
  ProtocolError,
  SdkError,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { McpSettings } from "../../config/settings.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { connect } from "./connect.ts";

const PING_TIMEOUT_MS = 10_000;
const TERMINATE_TIMEOUT_MS = 2000;

/** One server's connection: made when first needed, and made again once it is lost. */
export class Server {
  readonly name: string;
  readonly settings: McpSettings;
  readonly #closing = new AbortController();
  #client?: Client;
  #preparing?: Promise<Client>;
  #probing?: Promise<void>;

  constructor(name: string, settings: McpSettings) {
    this.name = name;
    this.settings = settings;
  }

  /** A live client. Callers share one attempt, which no one caller's abort ends. */
  async client(signal: AbortSignal): Promise<Client> {
    signal.throwIfAborted();
    this.#preparing ??= this.#prepare().finally(() => {
      this.#preparing = undefined;
    });
    return untilAborted(this.#preparing, signal);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("Troupe is stopping"));
    await Promise.allSettled([this.#preparing]);
    const transport = this.#client?.transport;
    if (transport instanceof StreamableHTTPClientTransport) {
      // Ending the session only frees the server's memory, so a failure is ignored.
      const timeout = AbortSignal.timeout(TERMINATE_TIMEOUT_MS);
      await Promise.allSettled([untilAborted(transport.terminateSession(), timeout)]);
    }
    await this.#client?.close();
  }

  async #prepare(): Promise<Client> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    const isRemote = "url" in this.settings;
    // A call is never sent twice, so find out first whether the server has restarted.
    if (isRemote && this.#client?.transport) await untilAborted(this.#probe(this.#client), signal);
    if (this.#client?.transport) return this.#client;

    const client = await connect(this.settings, signal);
    if (isRemote) client.onerror = (error) => this.#onNetworkError(client, error);
    this.#client = client;
    return client;
  }

  /** Over HTTP the SDK leaves calls waiting when the server dies. Closing the client fails them. */
  #onNetworkError(client: Client, error: Error): void {
    if (!client.transport || this.#closing.signal.aborted) return;
    // An SSE session ends with its stream.
    if (error instanceof SseError) void client.close();
    else void this.#probe(client);
  }

  #probe(client: Client): Promise<void> {
    this.#probing ??= closeIfGone(client).finally(() => {
      this.#probing = undefined;
    });
    return this.#probing;
  }
}

async function closeIfGone(client: Client): Promise<void> {
  try {
    // From revision 2026-07-28 on there is no ping.
    const ask = client.getProtocolEra() === "modern" ? "discover" : "ping";
    await client[ask]({ timeout: PING_TIMEOUT_MS });
  } catch (error) {
    // A server that is busy or knows no ping is still there, perhaps with other calls under way.
    const isBusy = error instanceof SdkHttpError ? error.status === 429 : error instanceof SdkError;
    if (!isBusy && !(error instanceof ProtocolError)) await client.close();
  }
}
