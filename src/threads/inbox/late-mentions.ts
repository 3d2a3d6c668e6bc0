/** A mention that an edit adds, in a thread that we are in. Elsewhere intake stores it as a new message. */
import type { IncomingEdit, IncomingMessage } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, findMessage } from "../../team/log/state.ts";
import { lateMentionIn } from "../intake/late-mention.ts";
import type { Decide, ThreadContext } from "../runs/context.ts";
import { ifAllowed } from "./gate.ts";
import { prepareMessage } from "./replies.ts";
import { prepareEdit } from "./revisions.ts";

/** A reply that a finished team kept only as context starts a follow-up, once it has the mention. */
export async function prepareEditOrFollowUp(
  context: ThreadContext,
  edit: IncomingEdit,
): Promise<Decide> {
  const { state } = context;
  const asEdit = await prepareEdit(context, edit);
  const mention = lateMentionIn(edit);
  const kept = findMessage(state, edit.messageId);
  const finishedSeq = currentRun(state)?.finishedSeq;
  if (mention && (await wasPassedOver(context, mention.id))) return asMessage(context, mention);
  if (!mention || !kept?.quiet || finishedSeq === undefined || kept.seq < finishedSeq)
    return asEdit;
  if ((edit.at ?? 0) <= (kept.editedAt ?? 0)) return asEdit;
  const asTask = await asMessage(context, mention);
  const inItsPlace = (event: Event): Event =>
    event.type === "message" && event.message.id === kept.id
      ? { ...event, message: { ...event.message, replaces: kept.seq } }
      : event;
  return () => {
    const events = asTask();
    const starts = events.some(({ type }) => type === "run.started");
    return [...asEdit(), ...(starts ? events.map(inItsPlace) : [])];
  };
}

function asMessage(context: ThreadContext, mention: IncomingMessage): Promise<Decide> {
  return ifAllowed(context, mention, (asker) => prepareMessage(context, mention, asker));
}

/** Before the first run, a message with no mention leaves no event. One that was refused leaves a notice. */
async function wasPassedOver({ host, held, state }: ThreadContext, id: string): Promise<boolean> {
  const { store, chat } = host;
  if (currentRun(state) || (await store.threadOfMessage(chat.platform, `delete:${id}`)))
    return false;
  const log = await store.events(held.thread.id);
  return !log.some((event) => event.type === "notice" && event.quotes?.includes(id));
}
