import { WebAPIHTTPError, type WebClient } from "@slack/web-api";
import type { PrivateReply } from "../../ports/chat.ts";
import { type Content, compose, fitInto, type Words, writeWords } from "./content.ts";

/** A response URL works five times. */
const MAX_MESSAGES = 4;
const TIMEOUT_MS = 10_000;

export interface Asker {
  channel: string;
  user: string;
  thread?: string;
  responseUrl?: string;
}

export async function replyPrivately(
  client: WebClient,
  asker: Asker,
  reply: PrivateReply,
): Promise<void> {
  const texts = fitInto(reply.text, MAX_MESSAGES);
  const last = { text: texts.pop() ?? "", buttons: reply.buttons };
  for (const words of [...texts.map((text) => ({ text })), last]) await show(client, asker, words);
}

/** Only the Web API can aim at a thread, and only a response URL works where the bot is no member. */
async function show(client: WebClient, asker: Asker, words: Words): Promise<void> {
  const { channel, user, thread, responseUrl } = asker;
  const byApi = (): Promise<unknown> =>
    writeWords(words, (content) =>
      client.chat.postEphemeral({ channel, user, thread_ts: thread, ...content, parse: "none" }),
    );
  if (!responseUrl) await byApi();
  else if (thread) await byApi().catch(() => respond(responseUrl, compose(words)));
  else await respond(responseUrl, compose(words)).catch(byApi);
}

async function respond(url: string, content: Content): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({
      ...content,
      response_type: "ephemeral",
      replace_original: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new WebAPIHTTPError(response.status, response.statusText, {});
}
