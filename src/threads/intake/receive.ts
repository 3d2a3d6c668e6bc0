import type {
  ChatPort,
  IncomingDeletion,
  IncomingEdit,
  IncomingMessage,
  ThreadAddress,
} from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";
import { fold } from "../../team/log/fold.ts";
import { decideAccess, type ThreadToSteer } from "../access/decide.ts";
import { count } from "../access/flood.ts";
import { assumingYes, type Check, quickCheck, rulesOf, visitorOf } from "../access/lookups.ts";
import { isAdmitted, type Visitor } from "../access/policy.ts";
import { tooMany } from "../access/refusals.ts";
import { tell, tellWhyUnheard } from "../access/tell.ts";
import { haltIn } from "../commands/near-misses.ts";
import { storeMessage } from "../disk-full.ts";
import { enqueue } from "../enqueue.ts";
import { eraseCopiesOf } from "../history/deletions.ts";
import type { Host } from "../host.ts";
import { isAside, isForBot, withNames, withoutBot } from "../parsing/mentions.ts";
import { quoted } from "../refusal.ts";
import { receiveAlert } from "../triggers/routines/alerts.ts";
import { removeRoutineOf } from "../triggers/routines/routine.ts";
import { receiveAppPost } from "./app-posts.ts";
import { lateMentionIn } from "./late-mention.ts";

/** After this a message is stored unchecked, for its thread's runner to check before anyone reads it. */
const LOOKUP_WAIT_MS = 300;
/** Discord waits for no acknowledgement, and a stranger's server is to leave nothing in the store. */
const IN_SERVER_WAIT_MS = 3000;
/** Slack hands over a channel's events one by one, so even short waits would add up. */
const SLOW_PERIOD_MS = 5000;

const slowUntil = new WeakMap<ChatPort, number>();

export type TextEvent = IncomingMessage | IncomingEdit | IncomingDeletion;

/** Stores what concerns us in its thread's inbox. The thread's runner works out what it means. */
export function receive(host: Host, event: TextEvent): Promise<void> {
  return event.kind === "message" ? receiveMessage(host, event) : receiveRevision(host, event);
}

async function receiveRevision(host: Host, event: IncomingEdit | IncomingDeletion): Promise<void> {
  if (event.kind === "delete" || isAside(event.text)) await eraseCopiesOf(host, event.messageId);
  if (event.kind === "edit") return receiveEdit(host, event);
  await removeRoutineOf(host, event.messageId);
  const address = await addressOf(host, event.messageId);
  if (address) await enqueue(host, address, `delete:${event.messageId}`, event);
}

/** A message that an edit turns into a mention is stored under its own id, and so only once. */
async function receiveEdit(host: Host, edit: IncomingEdit): Promise<void> {
  const { store, chat } = host;
  const mention = lateMentionIn(edit);
  if (mention && !(await addressOf(host, mention.id))) await receiveMessage(host, mention);
  const item = { ...edit, message: mention && { ...mention, repliesTo: undefined } };
  const address = await addressOf(host, edit.messageId);
  if (address) await enqueue(host, address, `edit:${edit.id}`, item);
  for (const other of await store.threadsWithCopy(chat.platform, edit.messageId)) {
    await enqueue(host, other.address, `edit:${edit.id}:${other.id}`, {
      ...edit,
      message: undefined,
    });
  }
}

/** An instruction outlives the thread of the message that made it. */
async function addressOf({ store, chat }: Host, id: string): Promise<ThreadAddress | undefined> {
  const known = await store.threadOfMessage(chat.platform, id);
  if (known) return known.address;
  const made = await store.instructions.madeBy(chat.platform, id);
  return made?.thread === undefined ? undefined : { channel: made.channel, thread: made.thread };
}

async function receiveMessage(host: Host, message: IncomingMessage): Promise<void> {
  const { store, chat } = host;
  const { id, address, topLevel, at = Date.now() } = message;
  if (message.app) return (topLevel ? receiveAlert : receiveAppPost)(host, message);
  const thread = await store.threadAt(chat.platform, address);
  if (!thread && !isForBot(message)) return;
  const user = message.author.id;
  const visitor = visitorOf(message, address.channel);
  const access = await decideAccess(host, {
    visitor,
    author: message.author,
    check: assumingYes(intakeCheck(host, visitor)),
    at: message.at,
    thread: () => ifOwnersAreKnown(host, thread),
  });
  if (access.role === "stranger" || access.role === "bystander")
    return tellWhyUnheard(host, message, access);
  const isExempt = await haltsRun(host, message, thread);
  const tally = isExempt ? "within" : await count(host, { id, user, at });
  if (tally === "within") {
    const item = await withoutUnheardReply(host, message);
    await storeMessage(host, message, () => enqueue(host, address, id, item));
  }
  if (tally === "starts" && !(await store.threadOfMessage(chat.platform, id))) {
    const start = quoted(withNames(withoutBot(host.redact(message.text)), message));
    const reason = "too many messages in a minute";
    void tell(host, {
      user,
      address,
      topLevel,
      at,
      reason,
      occasion: at,
      text: tooMany(host, start),
    });
  }
}

/** An aside or a stranger's words are not stored just because someone has answered them. */
async function withoutUnheardReply(host: Host, message: IncomingMessage): Promise<IncomingMessage> {
  const { repliesTo, ...rest } = message;
  if (!repliesTo || repliesTo.app) return message;
  const check = assumingYes(intakeCheck(host, visitorOf(repliesTo, message.address.channel)));
  return !isAside(repliesTo.text, repliesTo.direct) && (await check(isAdmitted)) ? message : rest;
}

/** In a busy thread, items that are ahead in the inbox may yet change who the owners are. */
async function ifOwnersAreKnown(
  host: Host,
  thread: Thread | undefined,
): Promise<ThreadToSteer | undefined> {
  const { store } = host;
  if (!thread || rulesOf(host)?.steer !== "owners" || (await store.isBusy(thread.id)))
    return undefined;
  return { id: thread.id, state: fold(await store.events(thread.id)) };
}

function intakeCheck(host: Host, visitor: Visitor): Check {
  if (Date.now() < (slowUntil.get(host.chat) ?? 0)) return quickCheck(host, visitor, 0);
  const check = quickCheck(host, visitor, visitor.server ? IN_SERVER_WAIT_MS : LOOKUP_WAIT_MS);
  return (rule) =>
    check(rule).catch((error: unknown) => {
      slowUntil.set(host.chat, Date.now() + SLOW_PERIOD_MS);
      throw error;
    });
}

/** With no run to halt, `stop` is one more message that gets an answer. */
async function haltsRun(
  { store, chat }: Host,
  message: IncomingMessage,
  thread: Thread | undefined,
): Promise<boolean> {
  if (!haltIn(message)) return false;
  if (!message.topLevel) return thread !== undefined;
  const { channel } = message.address;
  return (await store.threads(chat.platform, { channel, only: "open", limit: 1 })).length > 0;
}
