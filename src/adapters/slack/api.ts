import {
  type Logger as LibraryLogger,
  LogLevel,
  WebClient,
  type WebClientOptions,
} from "@slack/web-api";
import type { Logger } from "../../ports/logger.ts";

const TIMEOUT_MS = 20_000;
const SLACK_DOMAINS = ["slack.com", "slack-files.com", "slack-gov.com"];

/** Hands a library's complaints to `write`. Its debug lines hold people's text, and are dropped. */
export function libraryLogger(write: (line: string) => void): LibraryLogger {
  const ignore = (): void => {};
  const forward = (...words: unknown[]): void => write(String(words[0]));
  return {
    debug: ignore,
    info: ignore,
    warn: forward,
    error: forward,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.WARN,
  };
}

/** Makes the Web API's clients, so that all of them share one address and one policy. */
export class SlackApi {
  readonly #apiUrl: string;
  readonly #logger: Logger;
  readonly #clients = new Map<string, WebClient>();

  constructor(apiUrl: string | undefined, logger: Logger) {
    this.#apiUrl = apiUrl ?? "https://slack.com/api/";
    this.#logger = logger;
  }

  /** A new object each time, because the libraries write to the one that they are given. */
  options(timeout = TIMEOUT_MS): WebClientOptions {
    return {
      slackApiUrl: this.#apiUrl,
      timeout,
      // A retry could post twice, and waiting out a 429 would stall every other method.
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      // The library's queue would let slow calls in one channel hold up all others, with no timeout.
      maxRequestConcurrency: Number.POSITIVE_INFINITY,
      logger: libraryLogger((line) => this.#logger.debug({ platform: "slack" }, line)),
    };
  }

  client(token: string): WebClient {
    const client = this.#clients.get(token) ?? new WebClient(token, this.options());
    this.#clients.set(token, client);
    return client;
  }

  /** Whether a token may be sent there. */
  trusts(url: URL): boolean {
    if (url.origin === new URL(this.#apiUrl).origin) return true;
    const within = (domain: string): boolean => `.${url.hostname}`.endsWith(`.${domain}`);
    return url.protocol === "https:" && SLACK_DOMAINS.some(within);
  }
}
