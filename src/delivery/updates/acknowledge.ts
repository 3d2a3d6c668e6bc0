import { currentRun, messagesAfter, type Run, type ThreadState } from "../../team/log/state.ts";
import type { Message } from "../../team/message.ts";
import { needsAttention } from "../../team/message.ts";
import { describeError } from "../../team/util/errors.ts";
import { escapeMarkdown } from "../render/escape.ts";
import type { Destination } from "../send/destination.ts";

/** If the reaction takes longer, the card shows the acknowledgement, still within a second. */
const REACTION_WAIT_MS = 600;

/** Shows a person at once that the team has their interjection. Best effort, and never rejects. */
export async function acknowledge(
  destination: Destination,
  state: ThreadState,
  message: Message,
  showOnCard: (run: Run, text: string) => void,
): Promise<void> {
  const run = currentRun(state);
  const { person } = message;
  if (!run || !person || message.seq < run.id) return;
  if (!isInterjection(run, message) || (await hasReacted(destination, message.id))) return;
  const { length } = messagesAfter(state, run.id).filter(
    (each) => each.person?.id === person.id && isInterjection(run, each),
  );
  const count = length > 1 ? ` (${length} messages)` : "";
  showOnCard(run, `👀 Heard ${escapeMarkdown(person.name)}${count}`);
}

function isInterjection(run: Run, message: Message): boolean {
  return message.id !== run.task && (needsAttention(message) || message.answeredBy !== undefined);
}

function hasReacted({ chat, held, logger }: Destination, id: string): Promise<boolean> {
  const reaction = chat.react?.(held.thread.address, id);
  if (!reaction) return Promise.resolve(false);
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, REACTION_WAIT_MS, false);
    const refused = (error: unknown): void => {
      logger.debug({ thread: held.thread.id }, describeError(error));
      resolve(false);
    };
    void reaction.then(() => resolve(true), refused).finally(() => clearTimeout(timer));
  });
}
