import { randomUUID } from "node:crypto";
import { isUncertain } from "../../delivery/send/retry.ts";
import type { ChatPort, ThreadAddress } from "../../ports/chat.ts";
import { describeError } from "../../team/util/errors.ts";
import type { Host } from "../host.ts";

const DAY_MS = 86_400_000;
const SPELL_MS = 600_000;
/** In one channel and one spell. */
const MOST_IN_PUBLIC = 3;
const MOST_IN_PRIVATE = 30;
const MOST_REMEMBERED = 500;

export interface Rebuff {
  user: string;
  address: ThreadAddress;
  topLevel: boolean;
  /** When they wrote. An old message that is caught up on is not answered again. */
  at?: number | undefined;
  /** For the log. They hear of each reason once a day, or once for each `occasion` of it. */
  reason: string;
  occasion?: string | number;
  /** The whole of this server is refused. It is told once, whoever writes there. */
  server?: string | undefined;
  text: string;
}

interface Told {
  user: string;
  topic: string;
  channel: string;
  at: number;
}

const turns = new WeakMap<ChatPort, Promise<unknown>>();

/**
 * Tells someone why nothing happened, outside the thread's log: whoever is refused must leave nothing
 * in the store but a line in one short list. Best effort, and never rejects.
 */
export async function tell(host: Host, rebuff: Rebuff): Promise<void> {
  const { chat, logger } = host;
  const { user, address, server } = rebuff;
  const isDue = (turns.get(chat) ?? Promise.resolve()).then(() => noteIfDue(host, rebuff));
  turns.set(
    chat,
    Promise.allSettled([isDue]).then(() => undefined),
  );
  try {
    if (!(await isDue)) return;
    logger.info(
      { platform: chat.platform, channel: address.channel, user },
      `Refused: ${rebuff.reason}.`,
    );
    await (server === undefined ? show(chat, rebuff) : showOnce(host, rebuff, server));
  } catch (error) {
    logger.warn({ platform: chat.platform }, `A refusal was not shown: ${describeError(error)}`);
  }
}

async function show(chat: ChatPort, { user, address, topLevel, text }: Rebuff): Promise<void> {
  if (chat.whisper) return chat.whisper(address, user, text, topLevel);
  const post = { key: `rebuff-${randomUUID()}`, text, notify: [user], inChannel: topLevel };
  for (const part of chat.split(post)) await chat.send(address, part);
}

async function showOnce({ chat, store }: Host, rebuff: Rebuff, server: string): Promise<void> {
  const key = `told:${chat.platform}:${server}`;
  if (await store.changeValue<boolean>(key, () => true)) return;
  try {
    await show(chat, rebuff);
  } catch (error) {
    // Nobody has read it, so the next channel that calls on us is told.
    if (!isUncertain(error)) await store.values.delete(key);
    throw error;
  }
}

async function noteIfDue({ chat, store }: Host, rebuff: Rebuff): Promise<boolean> {
  const now = Date.now();
  const { server, reason, occasion = "", at = now } = rebuff;
  const topic = `${reason}:${occasion}`;
  const { channel } = rebuff.address;
  // Nothing is kept of the people in a refused server, not even their ids.
  const user = server === undefined ? rebuff.user : channel;
  const key = `told:${chat.platform}`;
  const isDue = (told: Told[] = []): boolean => {
    const hasHeard = told.some(
      (each) => each.user === user && each.topic === topic && at < each.at + DAY_MS,
    );
    const lately = told.filter((each) => each.channel === channel && now < each.at + SPELL_MS);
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
