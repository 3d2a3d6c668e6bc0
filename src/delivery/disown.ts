import type { Post } from "../ports/chat.ts";
import type { PostRecord } from "../ports/store.ts";
import { describeError } from "../team/stage.ts";
import { type Line, pause, persist, SETTLING_MS } from "./line.ts";
import { copyToKeep, recordedIds } from "./sweeper.ts";

const LOOK_EVERY_MS = 500;
const PATIENCE_MS = 4 * SETTLING_MS;
const ATTEMPTS = 4;

/**
 * For a holder that wrote a part and then found the thread taken: removes its message, unless the
 * new holder has recorded it. `sentId` is left out when the write's answer was doubtful.
 */
export async function disown(
  line: Line,
  part: Post,
  after: string | undefined,
  sentId: string | undefined,
): Promise<void> {
  const { chat, held } = line;
  await lastAct(line, async (lasting) => {
    const copies = async (): Promise<string[]> =>
      (await chat.findCopies?.(held.thread.address, part, after)) ?? [];
    const ids = sentId ? [sentId] : await persist(lasting, copies, ATTEMPTS);
    const verdict = ids.length > 0 && (await awaitVerdict(line, part.key));
    if (!verdict) return;
    const recorded = await recordedIds(held);
    if (!sentId) recorded.add(copyToKeep(ids, verdict));
    for (const id of ids.filter((each) => !recorded.has(each))) await remove(lasting, id, part);
  });
}

/** For a live reply that began after the thread was taken. No other holder can have a use for it. */
export function disownLive(line: Line, id: string, draft: Post): Promise<void> {
  return lastAct(line, (lasting) => remove(lasting, id, draft));
}

/** Losing the thread aborts the line, and is the failure that the caller has to report. */
async function lastAct(line: Line, work: (lasting: Line) => Promise<void>): Promise<void> {
  if (!line.chat.remove) return;
  try {
    await work({ ...line, signal: new AbortController().signal });
  } catch (error) {
    const text = `A message that may be a duplicate was not removed: ${describeError(error)}`;
    line.logger.warn({ thread: line.held.thread.id }, text);
  }
}

function remove(line: Line, id: string, { persona }: Post): Promise<void> {
  const { chat, held } = line;
  return persist(line, async () => chat.remove?.(held.thread.address, id, persona), ATTEMPTS);
}

/**
 * Undefined while the new holder has not decided. Then the message is best left to it: it either finds
 * it and keeps it, or sends again and sweeps.
 */
async function awaitVerdict({ held }: Line, key: string): Promise<PostRecord | undefined> {
  for (let waited = 0; waited < PATIENCE_MS; waited += LOOK_EVERY_MS) {
    const record = await held.post(key);
    if (record?.state !== "sending") return record;
    await pause(LOOK_EVERY_MS);
  }
  return undefined;
}
