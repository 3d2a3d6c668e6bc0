import type { ThreadAddress } from "../../ports/chat.ts";
import type { Identity } from "./identity.ts";
import { tsOf } from "./ids.ts";

/** As `chat.getPermalink` makes it, without a request for each message. */
export function linkTo({ url }: Identity, { channel, thread }: ThreadAddress, id?: string): string {
  const ts = tsOf(id) ?? thread;
  const path = `/archives/${channel}/p${ts.replace(".", "")}`;
  const inThread = ts === thread ? "" : `?thread_ts=${thread}&cid=${channel}`;
  return new URL(path + inThread, url ?? "https://slack.com").href;
}
