import type { Limit, Post, Write } from "../../ports/chat.ts";

const POST_EVERY_MS = 1000;
const POST_BURST = 3;

/** What Slack promises each app in a workspace, in calls a minute. */
const PER_MINUTE: Partial<Record<Write | "upload", number>> = {
  send: 300,
  upload: 100,
  edit: 50,
  remove: 50,
};

/** `app` tells the Slack apps apart, as each has limits of its own. */
export function limitsOf(app: string, write: Write, channel: string, post: Post): Limit[] {
  const method = write === "send" && post.files?.length ? "upload" : write;
  const perMinute = PER_MINUTE[method];
  if (!perMinute) return [];
  // The burst and the steady rate together stay within the minute's allowance.
  const burst = Math.ceil(perMinute / 4);
  const everyMs = Math.ceil(60_000 / (perMinute - burst));
  const tier = { key: `slack:${app}:${method}`, everyMs, burst, soft: true };
  if (write !== "send") return [tier];
  return [{ key: `slack:${app}:${channel}`, everyMs: POST_EVERY_MS, burst: POST_BURST }, tier];
}
