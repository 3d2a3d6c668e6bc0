import { isTransient } from "../../delivery/send/retry.ts";
import { ChatError, type IncomingMessage } from "../../ports/chat.ts";
import type { Host } from "../host.ts";
import { channelsWithRoutines } from "../triggers/routines/routine.ts";
import { readArchive } from "./archive-reads.ts";
import { inParallel } from "./in-parallel.ts";
import { LATE_MENTION_MS, lateMentionIn } from "./late-mention.ts";

const CLOCK_SLACK_MS = 15_000;
const MOST_CHANNELS = 200;
const CHANNELS_AT_ONCE = 4;

interface Scan {
  host: Host;
  signal: AbortSignal;
  since: number;
  /** Stores what was read. The scan's progress is saved once this has resolved. */
  take(messages: IncomingMessage[]): Promise<void>;
}

/** How far each stretch has been read, in a channel that has not been read to its end. */
type Marks = Record<string, number>;

/**
 * Reads what was written in the known channels. Progress is saved for each channel and each thread, and
 * what has waited longest goes first, so a process that keeps dying still gets through them all.
 * False when the platform is failing, and it is worth trying later.
 */
export async function scanChannels(scan: Scan): Promise<boolean> {
  const { store, chat, logger } = scan.host;
  const { platform } = chat;
  const known = await store.channels(platform, MOST_CHANNELS);
  const channels = await Promise.all(
    [...new Set([...known, ...(await channelsWithRoutines(scan.host))])].map(async (channel) => {
      const readUpTo = await store.values.get<number>(keyOf(scan, channel));
      return { channel, readUpTo: readUpTo ?? 0 };
    }),
  );
  channels.sort((a, b) => a.readUpTo - b.readUpTo);
  let isDone = true;
  await inParallel(channels, CHANNELS_AT_ONCE, async ({ channel, readUpTo }) => {
    try {
      await scanChannel({ ...scan, since: Math.max(scan.since, readUpTo) }, channel);
    } catch (error) {
      if (!(error instanceof ChatError)) throw error;
      if (isTransient(error)) isDone = false;
      logger[error.fault === "gone" ? "debug" : "warn"](
        { platform, channel },
        `A channel cannot be read for missed mentions: ${error.message}`,
      );
    }
  });
  return isDone;
}

async function scanChannel(scan: Scan, channel: string): Promise<void> {
  const { host, signal, since, take } = scan;
  const { values } = host.store;
  const key = keyOf(scan, channel);
  const marksKey = `${key}:stretches`;
  const marks = (await values.get<Marks>(marksKey)) ?? {};
  const readUpTo = Date.now() - CLOCK_SLACK_MS;
  const stretches = await readArchive(host, { signal }, (archive) =>
    archive.channel(channel, since),
  );
  // The top level stays ahead, since a reply means nothing before the mention that it follows.
  const rank = (id: string): number => (id === channel ? -1 : (marks[id] ?? 0));
  for (const { id, read } of stretches.toSorted((a, b) => rank(a.id) - rank(b.id))) {
    const from = Math.max(since, marks[id] ?? 0);
    // An edit may have added a mention to an earlier message. Only the top level is read back for those.
    const start = id === channel ? from - LATE_MENTION_MS : from;
    const found = await readArchive(host, { signal }, () => read(start));
    await take(found.filter((message) => isNews(message, from)));
    marks[id] = readUpTo;
    await values.set(marksKey, marks);
  }
  await values.set(key, readUpTo);
  await values.delete(marksKey);
}

function isNews(message: IncomingMessage, from: number): boolean {
  const { at = from, editedAt = 0 } = message;
  return at >= from || (editedAt >= from && lateMentionIn({ message }) !== undefined);
}

function keyOf({ host }: Scan, channel: string): string {
  return `heard:${host.chat.platform}:${channel}`;
}
