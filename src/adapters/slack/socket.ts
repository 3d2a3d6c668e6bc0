import { setTimeout as sleep } from "node:timers/promises";
import type { SocketModeReceiver } from "@slack/bolt";
import type { Logger } from "../../ports/logger.ts";
import { APP_TOKEN, attempt, toChatError } from "./errors.ts";
import type { Gaps } from "./gaps.ts";

const HELLO_TIMEOUT_MS = 30_000;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
/** Slack closes a connection about ten seconds after its warning. */
const RETIRE_AFTER_MS = 15_000;
const REFRESH_REASONS = ["warning", "refresh_requested"];
const OPENING = { action: "open Socket Mode", credential: APP_TOKEN };

type Client = SocketModeReceiver["client"];

interface Socket {
  client: Client;
  /** A retiring socket still carries events, until Slack closes it. */
  state: "opening" | "open" | "retiring";
}

interface Frame {
  type?: string;
  reason?: string;
  num_connections?: number;
}

/**
 * Keeps a Socket Mode connection up, and opens the next before Slack closes the last. The library's
 * own reconnecting is off: it waits five seconds to begin, and one network error during it is an
 * unhandled rejection.
 */
export class SocketModeConnection {
  readonly #createClient: () => Client;
  readonly #gaps: Gaps;
  readonly #logger: Logger;
  readonly #closing = new AbortController();
  readonly #sockets = new Set<Socket>();
  #openedAt = 0;
  /** A dead socket is noticed late, so a gap begins at its last frame. */
  #lastFrameAt = 0;
  #lostSince: number | undefined;
  #failures = 0;
  #replacing = false;

  constructor(createClient: () => Client, gaps: Gaps, logger: Logger) {
    this.#createClient = createClient;
    this.#gaps = gaps;
    this.#logger = logger;
  }

  async start(): Promise<void> {
    const socket: Socket = { client: this.#createClient(), state: "opening" };
    const { client } = socket;
    this.#sockets.add(socket);
    this.#listen(socket);
    const deadline = setTimeout(() => void client.disconnect(), HELLO_TIMEOUT_MS);
    try {
      await attempt(OPENING, () => client.start());
    } catch (error) {
      this.#sockets.delete(socket);
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  async stop(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#sockets].map(({ client }) => client.disconnect()));
  }

  isUp(): boolean {
    return this.#has("open") || this.#has("retiring");
  }

  #has(state: Socket["state"]): boolean {
    return [...this.#sockets].some((socket) => socket.state === state);
  }

  /** Reads frames before the library, which disconnects at a warning and does not expose `hello`. */
  #listen(socket: Socket): void {
    const { client } = socket;
    const handlers = client.listeners("ws_message");
    client.removeAllListeners("ws_message");
    client.on("ws_message", (data: unknown, ...rest: unknown[]) => {
      const { type, reason = "", num_connections: connections = 1 } = parseFrame(data);
      if (!type) return;
      if (type === "hello") this.#onHello(socket, connections);
      // After a long freeze, a `disconnect` may be read well after the events stopped.
      if (type !== "disconnect") this.#lastFrameAt = Date.now();
      else if (REFRESH_REASONS.includes(reason)) return this.#retire(socket);
      if (reason === "link_disabled") {
        this.#logger.error(
          { platform: "slack" },
          "Socket Mode was turned off in the Slack app's settings. Turn it on again.",
        );
      }
      for (const handle of handlers) handle(data, ...rest);
    });
    client.on("disconnected", () => this.#onClosed(socket));
  }

  #onHello(socket: Socket, connections: number): void {
    if (this.#openedAt === 0 && connections > 1) {
      this.#logger.warn(
        { platform: "slack", connections },
        "This Slack app has other open connections, and each event goes to only one. Stop any other process that uses SLACK_APP_TOKEN, unless it shares this one's database.",
      );
    }
    socket.state = "open";
    this.#openedAt = Date.now();
    if (this.#lostSince === undefined) return;
    this.#logger.info({ platform: "slack" }, "Connected to Slack again.");
    this.#gaps.report(this.#lostSince);
    this.#lostSince = undefined;
  }

  #retire(socket: Socket): void {
    if (socket.state !== "open") return;
    socket.state = "retiring";
    setTimeout(() => void socket.client.disconnect(), RETIRE_AFTER_MS).unref();
    void this.#replace();
  }

  #onClosed(socket: Socket): void {
    if (!this.#sockets.delete(socket) || socket.state === "opening" || this.#closing.signal.aborted)
      return;
    if (this.#has("open")) return;
    this.#lostSince ??= this.#lastFrameAt;
    const level = socket.state === "retiring" ? "info" : "warn";
    this.#logger[level]({ platform: "slack" }, "The connection to Slack closed. Reconnecting.");
    void this.#replace();
  }

  /** Not p-retry: the count of failures carries over between calls, and Slack can name the wait. */
  async #replace(): Promise<void> {
    if (this.#replacing) return;
    this.#replacing = true;
    const { signal } = this.#closing;
    // A connection that drops at once counts as a failure, so that flapping backs off too.
    if (Date.now() - this.#openedAt > LONGEST_WAIT_MS) this.#failures = 0;
    let askedMs = 0;
    while (!signal.aborted && !this.#has("open")) {
      const backoffMs = this.#failures === 0 ? 0 : FIRST_WAIT_MS * 2 ** (this.#failures - 1);
      this.#failures++;
      try {
        await sleep(Math.max(askedMs, Math.min(backoffMs, LONGEST_WAIT_MS)), undefined, { signal });
        await this.start();
      } catch (error) {
        if (signal.aborted) break;
        const { message, retryAfterMs = 0 } = toChatError(error, OPENING);
        askedMs = retryAfterMs;
        this.#logger.error({ platform: "slack" }, `${message} Troupe keeps trying.`);
      }
    }
    this.#replacing = false;
  }
}

function parseFrame(data: unknown): Frame {
  try {
    return JSON.parse(String(data)) ?? {};
  } catch {
    return {};
  }
}
