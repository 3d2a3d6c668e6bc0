import { setTimeout as sleep } from "node:timers/promises";
import type { IncomingReaction } from "../../ports/chat.ts";
import { describeError } from "../../team/util/errors.ts";
import { ifKnown, quickCheck, visitorOf } from "../access/lookups.ts";
import { isAdmitted } from "../access/policy.ts";
import { enqueue } from "../enqueue.ts";
import type { Host } from "../host.ts";

/** People can see a post before the platform has told us its id. */
const LOOK_AGAIN_MS = [250, 2000, 10_000, 45_000];
const NEW_FOR_MS = 60_000;
const LOOKUP_WAIT_MS = 300;

/** Stores a thumb on one of our posts in its thread's inbox. Any other costs one indexed lookup. */
export async function receiveReaction(
  host: Host,
  reaction: IncomingReaction,
  shutdown: AbortSignal,
): Promise<undefined> {
  if (await storeIfOurs(host, reaction)) return;
  if (Date.now() - (reaction.postedAt ?? 0) > NEW_FOR_MS) return;
  lookAgain(host, reaction, shutdown).catch((error: unknown) => {
    const { platform } = host.chat;
    host.logger.warn({ platform }, `A reaction could not be stored: ${describeError(error)}`);
  });
}

async function lookAgain(
  host: Host,
  reaction: IncomingReaction,
  shutdown: AbortSignal,
): Promise<void> {
  for (const ms of LOOK_AGAIN_MS) {
    await sleep(ms, undefined, { ref: false });
    if (shutdown.aborted || (await storeIfOurs(host, reaction))) return;
  }
}

async function storeIfOurs(host: Host, reaction: IncomingReaction): Promise<boolean> {
  const { store, chat } = host;
  const found = await store.postOfMessage(chat.platform, reaction.messageId);
  if (!found) return false;
  const { thread, post } = found;
  const { author, removed } = reaction;
  // What needs a slow lookup is for the thread's runner to check. Anyone may take their own back.
  const visitor = author && visitorOf({ ...reaction, author }, thread.address.channel);
  const check = !removed && visitor && quickCheck(host, visitor, LOOKUP_WAIT_MS);
  if (check && (await ifKnown(check(isAdmitted))) === false) return true;
  await enqueue(host, thread.address, `reaction:${reaction.id}`, { ...reaction, post });
  return true;
}
