import { setTimeout as sleep } from "node:timers/promises";
import { type SessionInfo, WebSocketManager, WebSocketShardEvents } from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes,
  type GatewayDispatchPayload,
  GatewayIntentBits,
} from "discord.js";
import { proxyWebSockets } from "../../http/node-agents.ts";
import { currentProxy } from "../../http/proxy.ts";
import { ChatError } from "../../ports/chat.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { bareToken } from "./clients.ts";
import { BAD_TOKEN, explainLogin } from "./errors.ts";
import { IdentifyLimit } from "./identify-limit.ts";
import type { Session } from "./session.ts";

const CONNECT_WITHIN_MS = 120_000;
const LONGEST_WAIT_AT_START_MS = 2000;
const CLOSE_WITHIN_MS = 2000;
const INTENTS =
  GatewayIntentBits.Guilds |
  GatewayIntentBits.GuildMessages |
  GatewayIntentBits.GuildMessageReactions |
  GatewayIntentBits.DirectMessages |
  GatewayIntentBits.DirectMessageReactions |
  GatewayIntentBits.MessageContent;

const closedForGood = (code: number): [number, string] => [
  code,
  `Discord closed the connection for good (close code ${code}).`,
];

const FATAL_CLOSES = new Map<number, string>([
  [GatewayCloseCodes.AuthenticationFailed, BAD_TOKEN],
  [
    GatewayCloseCodes.DisallowedIntents,
    "Discord refused the Message Content intent (close code 4014). In the Developer Portal, open " +
      "the application's Bot page and switch on Message Content Intent under Privileged Gateway Intents.",
  ],
  closedForGood(GatewayCloseCodes.InvalidShard),
  closedForGood(GatewayCloseCodes.ShardingRequired),
  closedForGood(GatewayCloseCodes.InvalidAPIVersion),
  closedForGood(GatewayCloseCodes.InvalidIntents),
]);

interface Audience {
  /** Must not throw. */
  hear(packet: GatewayDispatchPayload): void;
  /** A new session has begun, and nothing since this time will be replayed. */
  missedSince(time: number): void;
}

interface Shard {
  isUp: boolean;
  /** When it last received a packet, once it has had a session. */
  heardAt?: number;
  resume: SessionInfo | null;
}

/**
 * The connection that events come on. It is the gateway client inside discord.js, without the
 * caches around it: those hide the edits and deletions of messages that they do not hold.
 */
export class Gateway {
  readonly #session: Session;
  readonly #manager: WebSocketManager;
  readonly #identifyLimit: IdentifyLimit;
  readonly #shards = new Map<number, Shard>();
  readonly #closing = new AbortController();
  #hasConnected = false;
  /** Set when `connect` has resolved with no connection. */
  #deafSince: number | undefined;
  #fatal: string | undefined;

  constructor(session: Session, token: string, audience: Audience) {
    if (currentProxy()) proxyWebSockets();
    this.#session = session;
    this.#identifyLimit = new IdentifyLimit(session);
    this.#manager = new WebSocketManager({
      token: bareToken(token),
      intents: INTENTS,
      rest: session.rest,
      buildIdentifyThrottler: () => this.#identifyLimit,
      // A shard that is between two tries cannot be destroyed, but it asks this before each.
      retrieveSessionInfo: (id) =>
        this.#closing.signal.aborted ? new Promise(() => undefined) : this.#shard(id).resume,
      updateSessionInfo: (id, resume) => {
        this.#shard(id).resume = resume;
      },
    });
    // The library would ask for what `IdentifyLimit` has just read, on a route with a tight rate limit.
    this.#manager.fetchGatewayInformation = (): Promise<APIGatewayBotInfo> =>
      this.#identifyLimit.info();
    this.#follow(audience);
  }

  isConnected(): boolean {
    const shards = [...this.#shards.values()];
    return !this.#closing.signal.aborted && shards.length > 0 && shards.every(({ isUp }) => isUp);
  }

  /** A long wait for a log-in continues in the background, so that other platforms and open runs need not wait. */
  async connect(): Promise<void> {
    const waitMs = await this.#identifyLimit.check().catch((error: unknown) => {
      throw explainLogin(error);
    });
    if (waitMs <= LONGEST_WAIT_AT_START_MS) return this.#logIn();
    this.#deafSince = Date.now();
    this.#logIn().catch((error: ChatError) => {
      if (this.#closing.signal.aborted) return;
      this.#session.logger.error({}, `${error.message} Then restart Troupe.`);
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    // On a dead network, the socket's closing handshake takes half a minute.
    await Promise.race([
      this.#manager.destroy(),
      sleep(CLOSE_WITHIN_MS, undefined, { ref: false }),
    ]);
  }

  async #logIn(): Promise<void> {
    const { signal } = this.#closing;
    let timer: NodeJS.Timeout | undefined;
    try {
      await this.#identifyLimit.wait(signal);
      await new Promise<void>((resolve, reject) => {
        const late = "Discord's gateway did not answer. Check that WebSockets can reach it.";
        timer = setTimeout(() => reject(new ChatError("busy", late)), CONNECT_WITHIN_MS);
        untilAborted(this.#manager.connect(), signal).then(resolve, reject);
      });
      this.#hasConnected = true;
    } catch (error) {
      if (signal.aborted) throw new ChatError("busy", "Troupe stopped before Discord connected.");
      throw this.#fatal ? new ChatError("setup", this.#fatal) : explainLogin(error);
    } finally {
      clearTimeout(timer);
    }
  }

  #follow(audience: Audience): void {
    const { logger } = this.#session;
    const noteLife = (shardId: number): void => {
      const shard = this.#shard(shardId);
      if (shard.isUp) shard.heardAt = Date.now();
    };
    this.#manager
      .on(WebSocketShardEvents.Ready, ({ shardId }) => {
        const shard = this.#shard(shardId);
        const since = shard.heardAt ?? this.#deafSince;
        if (since !== undefined) audience.missedSince(since);
        shard.isUp = true;
        noteLife(shardId);
      })
      .on(WebSocketShardEvents.Resumed, ({ shardId }) => {
        this.#shard(shardId).isUp = true;
      })
      .on(WebSocketShardEvents.HeartbeatComplete, ({ shardId }) => noteLife(shardId))
      .on(WebSocketShardEvents.Dispatch, ({ data, shardId }) => {
        noteLife(shardId);
        audience.hear(data);
      })
      .on(WebSocketShardEvents.Closed, ({ code, shardId }) => {
        this.#shard(shardId).isUp = false;
        this.#fatal = FATAL_CLOSES.get(code) ?? this.#fatal;
        if (this.#hasConnected && FATAL_CLOSES.has(code)) {
          logger.error({ code }, `${this.#fatal} Then restart Troupe.`);
        }
      })
      .on(WebSocketShardEvents.Error, ({ error }) => {
        logger.warn({ reason: error.message }, "The connection to Discord had a fault.");
      });
  }

  #shard(id: number): Shard {
    const shard = this.#shards.get(id) ?? { isUp: false, resume: null };
    this.#shards.set(id, shard);
    return shard;
  }
}
