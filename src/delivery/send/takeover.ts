import type { Post } from "../../ports/chat.ts";
import type { PostRecord } from "../../ports/store.ts";
import { describeError } from "../../team/util/errors.ts";
import type { Destination } from "./destination.ts";
import { pause, SETTLING_MS, withRetries } from "./retry.ts";
import { copyToKeep, recordedIds } from "./stray-remover.ts";

const LOOK_EVERY_MS = 500;
const LONGEST_WAIT_MS = 4 * SETTLING_MS;
const ATTEMPTS = 4;

/**
 * For a runner that wrote a part and then found the thread taken: removes its message, unless the
 * new runner has recorded it. `sentId` is left out when the write's outcome is unknown.
 */
export async function removeAfterTakeover(
  destination: Destination,
  part: Post,
  after: string | undefined,
  sentId: string | undefined,
): Promise<void> {
  const { chat, held } = destination;
  await afterTakeover(destination, async (unaborted) => {
    const copies = async (): Promise<string[]> =>
      (await chat.findCopies?.(held.thread.address, part, after)) ?? [];
    const ids = sentId ? [sentId] : await withRetries(unaborted, copies, ATTEMPTS);
    const record = ids.length > 0 && (await awaitRecord(destination, part.key));
    if (!record) return;
    const recorded = await recordedIds(held);
    if (!sentId) recorded.add(copyToKeep(ids, record));
    for (const id of ids.filter((each) => !recorded.has(each))) await remove(unaborted, id, part);
  });
}

/** For a live reply that began after the thread was taken. No other runner can have a use for it. */
export function removeLiveAfterTakeover(
  destination: Destination,
  id: string,
  draft: Post,
): Promise<void> {
  return afterTakeover(destination, (unaborted) => remove(unaborted, id, draft));
}

/** Losing the thread has aborted the signal, so this uses a new one. It never rejects, as the caller reports that loss. */
async function afterTakeover(
  destination: Destination,
  work: (unaborted: Destination) => Promise<void>,
): Promise<void> {
  if (!destination.chat.remove) return;
  try {
    await work({ ...destination, signal: new AbortController().signal });
  } catch (error) {
    const text = `A message that may be a duplicate was not removed: ${describeError(error)}`;
    destination.logger.warn({ thread: destination.held.thread.id }, text);
  }
}

function remove(destination: Destination, id: string, { persona }: Post): Promise<void> {
  const { chat, held } = destination;
  return withRetries(
    destination,
    async () => chat.remove?.(held.thread.address, id, persona),
    ATTEMPTS,
  );
}

/**
 * Undefined while the new runner has not decided. Then the message is best left to it: it either finds
 * it and keeps it, or sends again and sweeps.
 */
async function awaitRecord({ held }: Destination, key: string): Promise<PostRecord | undefined> {
  for (let waited = 0; waited < LONGEST_WAIT_MS; waited += LOOK_EVERY_MS) {
    const record = await held.post(key);
    if (record?.state !== "sending") return record;
    await pause(LOOK_EVERY_MS);
  }
  return undefined;
}
