import type { ServerResponse } from "node:http";
import { rateLimited } from "./world.ts";

interface Request {
  method: string;
  /** As in Discord's OpenAPI file. */
  path: string;
  /** The first id in the path. */
  major: string;
  authorization?: string;
  /** The parent of the thread that is written in, or else the place itself. */
  channel?: string;
}

interface Window {
  used: number;
  endsAt: number;
}

const GLOBAL = { count: 50, ms: 1000 };
const BOT_IN_CHANNEL = { count: 5, ms: 5000 };
const ONE_WEBHOOK = { count: 5, ms: 2000 };
const WEBHOOKS_IN_CHANNEL = { count: 30, ms: 60_000 };

/** Discord's rate limits, as windows that start with their first request. */
export class Limits {
  private enforced = false;
  private gatewayOpensAt = 0;
  private gatewayRefusalMs = 0;
  private readonly windows = new Map<string, Window>();

  enforce(): void {
    this.enforced = true;
  }

  /** `/gateway/bot` answers 429 for this long, counted from its next request. */
  refuseGateway(ms: number): void {
    this.gatewayRefusalMs = ms;
  }

  /** Sets the headers that describe the request's bucket, and refuses it if a limit is reached. */
  admit({ method, path, major, authorization, channel }: Request, response: ServerResponse): void {
    if (path === "/gateway/bot") {
      if (this.gatewayRefusalMs > 0) this.gatewayOpensAt = Date.now() + this.gatewayRefusalMs;
      this.gatewayRefusalMs = 0;
      const endsAt = this.gatewayOpensAt;
      if (endsAt > Date.now()) throw rateLimited(secondsLeft({ used: 0, endsAt }));
    }
    // Answers to commands and clicks are in no channel, and are exempt.
    if (!this.enforced || (!authorization && !channel)) return;
    const global = this.window(`global ${authorization}`, GLOBAL.ms);
    if (global.used++ >= GLOBAL.count) throw rateLimited(secondsLeft(global), "global");
    const byWebhook = path.startsWith("/webhooks/");
    if (method === "GET" || !(byWebhook || /\/messages(\/\{message_id\})?$/.test(path))) return;

    const bucket = byWebhook ? "webhook" : `${method}-message`;
    const { count, ms } = byWebhook ? ONE_WEBHOOK : BOT_IN_CHANNEL;
    const own = this.window(`${bucket} ${major} ${authorization}`, ms);
    const isFull = own.used >= count;
    if (!isFull) own.used++;
    response.setHeader("x-ratelimit-bucket", bucket);
    response.setHeader("x-ratelimit-limit", count);
    response.setHeader("x-ratelimit-remaining", count - own.used);
    response.setHeader("x-ratelimit-reset", own.endsAt / 1000);
    response.setHeader("x-ratelimit-reset-after", secondsLeft(own));
    if (isFull) throw rateLimited(secondsLeft(own));

    // No header tells of this one before it is reached.
    if (!byWebhook || method !== "POST") return;
    const shared = this.window(`webhooks in ${channel}`, WEBHOOKS_IN_CHANNEL.ms);
    if (shared.used++ >= WEBHOOKS_IN_CHANNEL.count) {
      throw rateLimited(secondsLeft(shared), "shared");
    }
  }

  private window(key: string, ms: number): Window {
    const known = this.windows.get(key);
    const window =
      known && known.endsAt > Date.now() ? known : { used: 0, endsAt: Date.now() + ms };
    this.windows.set(key, window);
    return window;
  }
}

const secondsLeft = ({ endsAt }: Window) => Math.max(1, endsAt - Date.now()) / 1000;
