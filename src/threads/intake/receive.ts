import type {
  ChatPort,
  Incoming,
  IncomingMessage,
  PrivateReply,
  ThreadAddress,
} from "../../ports/chat.ts";
import type { Mail, Thread } from "../../ports/store.ts";
import { redactAll } from "../../redaction/redact.ts";
import { fold } from "../../team/log/fold.ts";
import type { ThreadState } from "../../team/log/state.ts";
import { count } from "../access/flood.ts";
import { type Check, ifKnown, quickCheck, rulesOf, visitorOf } from "../access/lookups.ts";
import { isGuest, maySteer, type Visitor } from "../access/policy.ts";
import { notAnOwner, tooMany, type Words, whyNotAdmitted } from "../access/refusals.ts";
import { tell } from "../access/tell.ts";
import { storeMessage } from "../disk-full.ts";
import type { Host } from "../host.ts";
import { isAddressed } from "../inbox/gate.ts";
import { haltIn } from "../inbox/halts.ts";
import { quoted } from "../inbox/quoted.ts";
import { isForBot, withNames, withoutBot } from "../parsing/mentions.ts";
import { receiveInteraction } from "./interactions.ts";

/** After this a message is stored unchecked, for its thread's holder to check before anyone reads it. */
const LOOKUP_WAIT_MS = 300;
/** Discord waits for no acknowledgement, and a stranger's server is to leave nothing in the store. */
const IN_SERVER_WAIT_MS = 3000;
/** Slack hands over a channel's events one by one, so even short waits would add up. */
const SLOW_SPELL_MS = 5000;

const slowUntil = new WeakMap<ChatPort, number>();

export type FromPerson = Exclude<Incoming, { kind: "closed" | "gap" | "reaction" }>;

/** Stores what concerns us in its thread's inbox. What it means is for the thread's holder to say. */
export async function receive(host: Host, incoming: FromPerson): Promise<PrivateReply | undefined> {
  switch (incoming.kind) {
    case "message":
      await receiveMessage(host, incoming);
      return undefined;
    case "edit":
    case "delete": {
      const address = await addressOf(host, incoming.messageId);
      const key = `${incoming.kind}:${incoming.kind === "edit" ? incoming.id : incoming.messageId}`;
      if (address) await enqueue(host, address, key, incoming);
      return undefined;
    }
    case "click":
    case "command":
      return receiveInteraction(host, incoming);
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
  const thread = await store.threadAt(chat.platform, address);
  if (!thread && !isForBot(message)) return;
  const user = message.author.id;
  const say = (words: Words): void => void tell(host, { user, address, topLevel, at, ...words });
  const refusal = await screen(host, message, thread);
  if (refusal) {
    if (isAddressed(refusal.state, message)) say(refusal.words);
    return;
  }
  const isExempt = await haltsRun(host, message, thread);
  const tally = isExempt ? "within" : await count(host, { id, user, at });
  if (tally === "within")
    await storeMessage(host, message, () => enqueue(host, address, id, message));
  if (tally === "starts" && !(await store.threadOfMessage(chat.platform, id))) {
    const start = quoted(withNames(withoutBot(host.redact(message.text)), message));
    say({ reason: "too many messages in a minute", occasion: at, text: tooMany(host, start) });
  }
}

/** Turns away what is sure to be refused, so that it is never stored. The thread's holder checks the rest. */
async function screen(
  host: Host,
  message: IncomingMessage,
  thread: Thread | undefined,
): Promise<{ words: Words; state?: ThreadState } | undefined> {
  const visitor = visitorOf(message, message.address.channel);
  const check = intakeCheck(host, visitor);
  const words = await ifKnown(whyNotAdmitted(host, visitor, check));
  if (words) return { words };
  // In a busy thread, mail that is ahead of this may yet change who the owners are.
  if (!thread || rulesOf(host)?.steer !== "owners" || (await host.store.isBusy(thread.id))) {
    return undefined;
  }
  const state = fold(await host.store.events(thread.id));
  if (isGuest(state, visitor.user, message.at)) return undefined;
  const steers = await ifKnown(check((rules) => maySteer(rules, visitor, state)));
  return steers === false
    ? { words: notAnOwner(thread.id, state, message.author), state }
    : undefined;
}

function intakeCheck(host: Host, visitor: Visitor): Check {
  if (Date.now() < (slowUntil.get(host.chat) ?? 0)) return quickCheck(host, visitor, 0);
  const check = quickCheck(host, visitor, visitor.server ? IN_SERVER_WAIT_MS : LOOKUP_WAIT_MS);
  return (rule) =>
    check(rule).catch((error: unknown) => {
      slowUntil.set(host.chat, Date.now() + SLOW_SPELL_MS);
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

async function enqueue(host: Host, address: ThreadAddress, key: string, mail: Mail): Promise<void> {
  const thread = await host.store.enqueue(
    host.chat.platform,
    address,
    key,
    redactAll(mail, host.redact),
  );
  if (thread !== undefined) host.wake(thread);
}
