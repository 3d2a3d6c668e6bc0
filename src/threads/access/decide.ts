import type { ThreadState } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import type { Host } from "../host.ts";
import type { Check } from "./lookups.ts";
import {
  isAdmitted,
  isGuest,
  isOpenPlace,
  isOpenServer,
  maySteer,
  type Visitor,
} from "./policy.ts";
import {
  closedServer,
  NOT_ADMITTED,
  notAnOwner,
  type RefusalText,
  UNLISTED_CHANNEL,
} from "./refusals.ts";

/** An `owner` steers the thread. The roles hear a `guest`, and nothing of a `bystander` or a `stranger`. */
export type Access =
  | { role: "owner"; refusal?: undefined; state?: undefined }
  | { role: "guest" | "bystander"; refusal: RefusalText; state: ThreadState }
  | { role: "stranger"; refusal: RefusalText; state?: undefined };

export interface AccessQuestion {
  visitor: Visitor;
  /** Given where the refusal is shown to them, so that it can name them. */
  author?: Person;
  /** Says how long to wait for the platform, and what follows when it does not answer. */
  check: Check;
  /** When they wrote. An invitation does not cover what came before it. */
  at?: number | undefined;
  /** Read only for someone who is admitted. With no thread, whoever is admitted is an owner. */
  thread?: () => Promise<ThreadToSteer | undefined> | ThreadToSteer;
}

export interface ThreadToSteer {
  id: number;
  state: ThreadState;
}

/**
 * Decides what someone may do. Intake asks with a short wait, so that refused text is never stored.
 * The thread's runner asks again with a long one, before any role reads the text.
 */
export async function decideAccess(
  host: Host,
  { visitor, author, check, at, thread }: AccessQuestion,
): Promise<Access> {
  if (!(await check(isAdmitted)))
    return { role: "stranger", refusal: await whyNotAdmitted(host, visitor, check) };
  const found = await thread?.();
  if (!found || (await check((rules) => maySteer(rules, visitor, found.state))))
    return { role: "owner" };
  const { id, state } = found;
  const role = isGuest(state, visitor.user, at) ? "guest" : "bystander";
  return { role, refusal: notAnOwner(id, state, visitor.user, author?.name), state };
}

async function whyNotAdmitted(host: Host, visitor: Visitor, check: Check): Promise<RefusalText> {
  if (!(await check(isOpenServer))) return closedServer(host, visitor);
  return (await check(isOpenPlace)) ? NOT_ADMITTED : UNLISTED_CHANNEL;
}
