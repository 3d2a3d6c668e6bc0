import { randomUUID } from "node:crypto";
import PQueue from "p-queue";
import { isUncertain } from "../../delivery/send/retry.ts";
import type { ChatPort, IncomingMessage, ThreadAddress } from "../../ports/chat.ts";
import { lastWork, type ThreadState } from "../../team/log/state.ts";
import { describeError } from "../../team/util/errors.ts";
import { onceFor } from "../../team/util/once-for.ts";
import type { Host } from "../host.ts";
import { isAddressed, isAside, opensWithPerson } from "../parsing/mentions.ts";
import type { RefusalText } from "./refusals.ts";

const DAY_MS = 86_400_000;
const PERIOD_MS = 600_000;
/** In one channel and one period. */
const MOST_IN_PUBLIC = 3;
const MOST_IN_PRIVATE = 30;
const MOST_REMEMBERED = 500;
const SHORTEST_SENTENCE = 30;

interface RefusalNotice extends RefusalText {
  user: string;
  address: ThreadAddress;
  topLevel: boolean;
  /** When they wrote. An old message that is caught up on is not answered again. */
  at?: number | undefined;
  /** They did not write to us. They are told only once, and in public only if nobody has been. */
  isUnasked?: boolean;
}

interface Told {
  user: string;
  topic: string;
  channel: string;
  at: number;
}

const queueOf = onceFor((_chat: ChatPort) => new PQueue({ concurrency: 1 }));

/**
 * Tells someone why nothing happened, outside the thread's log: whoever is refused must leave nothing
 * in the store but a line in one short list. Best effort, and never rejects.
 */
export async function tell(host: Host, refusal: RefusalNotice): Promise<void> {
  const { chat, logger } = host;
  const { user, address, server } = refusal;
  try {
    if (!(await queueOf(chat).add(() => noteIfDue(host, refusal)))) return;
    logger.info(
      { platform: chat.platform, channel: address.channel, user },
      `Refused: ${refusal.reason}.`,
    );
    await (server === undefined ? show(chat, refusal) : showOnce(host, refusal, server));
  } catch (error) {
    logger.warn({ platform: chat.platform }, `A refusal was not shown: ${describeError(error)}`);
  }
}

/**
 * People also talk to each other in a thread, so only those who wrote to the team are told, and
 * bystanders who bring evidence to an open run.
 */
export function tellWhyUnheard(
  host: Host,
  message: IncomingMessage,
  { refusal, state }: { refusal: RefusalText; state?: ThreadState | undefined },
): void {
  const { author, address, topLevel, at } = message;
  const isUnasked = !isAddressed(state, message);
  const isOpen = state !== undefined && !state.muted && lastWork(state)?.status !== "finished";
  if (isUnasked && !(isOpen && mayBeEvidence(message))) return;
  void tell(host, { user: author.id, address, topLevel, at, isUnasked, ...refusal });
}

/** A file, code, a link, a figure or a full sentence that is for nobody in particular. */
function mayBeEvidence({ text, files, direct }: IncomingMessage): boolean {
  if (opensWithPerson(text) || isAside(text, direct)) return false;
  const words = text.replace(/<[@#:a][^<>\s]+>|:[\w+-]+:|\+1\b/g, "").trim();
  return files.length > 0 || /`|https?:|\d/.test(words) || words.length >= SHORTEST_SENTENCE;
}

async function show(
  chat: ChatPort,
  { user, address, topLevel, text }: RefusalNotice,
): Promise<void> {
  if (chat.whisper) return chat.whisper(address, user, text, topLevel);
  const post = { key: `rebuff-${randomUUID()}`, text, notify: [user], inChannel: topLevel };
  for (const part of chat.split(post)) await chat.send(address, part);
}

async function showOnce(
  { chat, store }: Host,
  refusal: RefusalNotice,
  server: string,
): Promise<void> {
  const key = `told:${chat.platform}:${server}`;
  if (await store.changeValue<boolean>(key, () => true)) return;
  try {
    await show(chat, refusal);
  } catch (error) {
    // Nobody has read it, so the next channel that calls on us is told.
    if (!isUncertain(error)) await store.values.delete(key);
    throw error;
  }
}

async function noteIfDue({ chat, store }: Host, refusal: RefusalNotice): Promise<boolean> {
  const now = Date.now();
  const { server, reason, occasion = "", at = now } = refusal;
  const topic = `${reason}:${occasion}`;
  const { channel } = refusal.address;
  // Nothing is kept of the people in a refused server, not even their ids.
  const user = server === undefined ? refusal.user : channel;
  const key = `told:${chat.platform}`;
  const isDue = (told: Told[] = []): boolean => {
    const hasHeard = told.some((each) =>
      refusal.isUnasked
        ? each.topic === topic && (each.user === user || !chat.whisper)
        : each.topic === topic && each.user === user && at < each.at + DAY_MS,
    );
    const lately = told.filter((each) => each.channel === channel && now < each.at + PERIOD_MS);
    return !hasHeard && lately.length < (chat.whisper ? MOST_IN_PRIVATE : MOST_IN_PUBLIC);
  };
  // A plain read first, so that a flood of refused messages takes no lock and writes nothing.
  if (!isDue(await store.values.get<Told[]>(key))) return false;
  // Discord gives each event to every `serve`, and all of them may have come this far.
  const before = await store.changeValue<Told[]>(key, (told = []) =>
    isDue(told) ? [...told, { user, topic, channel, at: now }].slice(-MOST_REMEMBERED) : told,
  );
  return isDue(before);
}
