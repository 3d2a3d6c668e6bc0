import type { Limit, Post, ThreadAddress, Write } from "../../ports/chat.ts";
import { targetOf } from "./payload.ts";

type Rate = Omit<Limit, "key">;

/** The one figure that Discord publishes: 50 requests in any second, so 10 at once and 40 more. */
const GLOBAL: Rate = { everyMs: 25, burst: 10 };
/** The rest are old statements by its staff, and the headers of each answer override them. */
const IN_ONE_PLACE: Rate = { everyMs: 1000, burst: 5, soft: true };
const ONE_WEBHOOK: Rate = { everyMs: 400, burst: 5, soft: true };
const WEBHOOK_POSTS: Rate = { everyMs: 2000, burst: 30, soft: true };
/** Our own limit: the live replies of a channel share its webhook with real posts, and must leave them room. */
const LIVE_STEPS: Rate = { everyMs: 1000, burst: 1, soft: true };

const METHODS: Record<Write, "post" | "edit" | "delete"> = {
  send: "post",
  beginLive: "post",
  edit: "edit",
  extendLive: "edit",
  completeLive: "edit",
  remove: "delete",
};

/** A persona that turns out to need the name prefix is still counted against the webhook. */
export function limitsOf(
  write: Write,
  address: ThreadAddress,
  post: Post,
  isDirect: boolean,
): Limit[] {
  const limit = (key: string, rate: Rate): Limit => ({ key, ...rate });
  const persona = isDirect || write === "edit" ? undefined : post.persona;
  const method = METHODS[write];
  if (!persona || persona.token) {
    const bot = persona ? `account:${persona.name}` : "app";
    return [limit(`${bot}:${method}:${targetOf(address, post)}`, IN_ONE_PLACE), limit(bot, GLOBAL)];
  }
  const { channel } = address;
  return [
    limit(`webhook:${channel}`, ONE_WEBHOOK),
    ...(method === "post" ? [limit(`webhook-posts:${channel}`, WEBHOOK_POSTS)] : []),
    ...(write === "extendLive" ? [limit(`live:${channel}`, LIVE_STEPS)] : []),
    // Requests that bear no bot's token are counted by the address that they come from.
    limit("webhooks", GLOBAL),
  ];
}
