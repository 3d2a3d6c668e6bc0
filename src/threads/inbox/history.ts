import type { IncomingMessage } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { findMessage } from "../../team/log/state.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import { ifKnown, patientCheck, visitorOf } from "../access/lookups.ts";
import { isAdmitted } from "../access/policy.ts";
import { parseCommand } from "../commands/parse.ts";
import { isAside, isForBot, withNames, withoutBot } from "../parsing/mentions.ts";
import { messageFrom, notice, type ThreadContext } from "../runs/context.ts";
import { storeFiles } from "./attachments.ts";

const HISTORY_LIMIT = 100;
/** Only the newest messages of a history have their files fetched, so that the card is not kept waiting. */
const HISTORY_WITH_FILES = 10;
const SOME_UNCHECKED =
  "The team has not read some of this thread's earlier messages: I could not check who wrote them.";

/** What people who are admitted wrote in the thread before the bot was called in. */
export function readHistory(context: ThreadContext, mention: IncomingMessage): Promise<Event[]> {
  return untilAborted(read(context, mention), context.signal).catch((error: unknown) => {
    if (!context.signal.aborted) throw error;
    return [
      notice(`The team has not read this thread's earlier messages: ${describeError(error)}`),
    ];
  });
}

async function read(context: ThreadContext, mention: IncomingMessage): Promise<Event[]> {
  const { host, held, state, signal } = context;
  let history: IncomingMessage[];
  try {
    history = await host.chat.history(mention.address, mention.id, HISTORY_LIMIT);
  } catch (error) {
    return [notice(`The team cannot read this thread's earlier messages: ${describeError(error)}`)];
  }
  const said = history.filter((earlier) => {
    const isCommand = isForBot(earlier) && parseCommand(withoutBot(earlier.text));
    return (
      !earlier.app &&
      !isCommand &&
      !isAside(earlier.text, earlier.direct) &&
      !findMessage(state, earlier.id)
    );
  });
  const admitted = await checkAuthors(context, said, mention);
  const readable = said.filter(({ author }) => admitted.get(author.id));
  await held.adopt(readable.map(({ id }) => id));

  const events: Event[] = [];
  // One message at a time, or all of their files would be in memory at once.
  for (const [index, earlier] of readable.entries()) {
    const isRecent = index >= readable.length - HISTORY_WITH_FILES;
    const stored = isRecent ? await storeFiles(host.chat, held.blobs, earlier, signal) : undefined;
    const text = withNames(withoutBot(earlier.text), earlier);
    const message = { ...messageFrom(earlier, text, stored?.files), quiet: true };
    events.push({ type: "message", message });
  }
  return [...admitted.values()].includes(undefined) ? [...events, notice(SOME_UNCHECKED)] : events;
}

/** Whether each author is admitted, where that could be found out. */
async function checkAuthors(
  { host, signal }: ThreadContext,
  messages: IncomingMessage[],
  mention: IncomingMessage,
): Promise<Map<string, boolean | undefined>> {
  const { server, channel, direct } = visitorOf(mention, mention.address.channel);
  const admitted = new Map<string, boolean | undefined>([[mention.author.id, true]]);
  for (const earlier of messages) {
    if (admitted.has(earlier.author.id)) continue;
    const visitor = { ...visitorOf(earlier, channel), server, direct };
    admitted.set(visitor.user, await ifKnown(patientCheck(host, visitor, signal)(isAdmitted)));
  }
  return admitted;
}
