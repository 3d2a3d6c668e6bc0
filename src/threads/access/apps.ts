import type { IncomingMessage } from "../../ports/chat.ts";
import type { Host } from "../host.ts";
import { rulesOf, visitorOf } from "./lookups.ts";
import { isOpenPlace } from "./policy.ts";

/** The lists of people do not apply to an app, which can only be read. Another organisation's stays out. */
export function isHeardApp(host: Host, post: IncomingMessage): boolean {
  const rules = rulesOf(host);
  const visitor = visitorOf(post, post.address.channel);
  return !visitor.outsider && (!rules || isOpenPlace(rules, visitor));
}
