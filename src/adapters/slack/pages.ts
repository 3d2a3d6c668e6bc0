import type { WebClient } from "@slack/web-api";
import { ChatError } from "../../ports/chat.ts";
import { attempt } from "./errors.ts";
import type { SlackMessage } from "./payloads.ts";

const PAGE_SIZE = 200;

interface Range {
  channel: string;
  /** The thread, which is read oldest first. Left out, the channel's top level is read, newest first. */
  ts?: string;
  oldest?: string;
  latest?: string;
  inclusive?: boolean;
}

interface Page {
  messages?: SlackMessage[];
  has_more?: boolean;
  response_metadata?: { next_cursor?: string };
}

/** Each message once. Slack may give a thread's root whatever the bounds are, and on each page. */
export async function* readPages(
  client: WebClient,
  range: Range,
): AsyncGenerator<SlackMessage & { ts: string }> {
  const { ts: thread, ...bounds } = range;
  const action = `read a Slack ${thread ? "thread" : "channel"}`;
  const seen = new Set<string>();
  let cursor: string | undefined;
  do {
    const query = { ...bounds, cursor, limit: PAGE_SIZE, include_all_metadata: true };
    const page = await attempt<Page>({ action }, () =>
      thread
        ? client.conversations.replies({ ...query, ts: thread })
        : client.conversations.history(query),
    );
    for (const { ts, ...message } of page.messages ?? []) {
      if (!ts || seen.has(ts)) continue;
      seen.add(ts);
      yield { ts, ...message };
    }
    cursor = page.response_metadata?.next_cursor;
    // What is not read would pass for deleted, or for never sent.
    if (!page.messages || (page.has_more && !cursor)) {
      throw new ChatError("busy", `Could not ${action}: Slack gave only a part of it.`);
    }
  } while (cursor);
}

/** One message of a thread or, with no thread, of the top level. */
export async function readOne(
  client: WebClient,
  place: { channel: string; thread?: string },
  ts: string,
): Promise<SlackMessage | undefined> {
  const range = { channel: place.channel, ts: place.thread, oldest: ts, latest: ts };
  for await (const message of readPages(client, { ...range, inclusive: true })) {
    if (message.ts === ts) return message;
  }
  return undefined;
}
