import type { MessageLink } from "../../ports/channel-reader.ts";
import type { ThreadAddress } from "../../ports/chat.ts";
import type { Identity } from "./identity.ts";
import { messageId, tsOf } from "./ids.ts";

const PERMALINK =
  /https:\/\/(?:[\w-]+\.)*slack(?:-gov)?\.com\/archives\/([CDG][A-Z0-9]+)\/p(\d+)(\d{6})(\?[\w=&;.%-]*\w)?/g;

/** As `chat.getPermalink` makes it, without a request for each message. */
export function linkTo({ url }: Identity, { channel, thread }: ThreadAddress, id?: string): string {
  const ts = tsOf(id) ?? thread;
  const path = `/archives/${channel}/p${ts.replace(".", "")}`;
  const inThread = ts === thread ? "" : `?thread_ts=${thread}&cid=${channel}`;
  return new URL(path + inThread, url ?? "https://slack.com").href;
}

export function linksIn(text: string): MessageLink[] {
  return [...text.matchAll(PERMALINK)].map(([url, place = "", seconds, micros, query]) => ({
    url,
    place,
    thread: /[?&;]thread_ts=(\d+\.\d+)/.exec(query ?? "")?.[1],
    message: messageId(place, `${seconds}.${micros}`),
  }));
}
