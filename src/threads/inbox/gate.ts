import { randomUUID } from "node:crypto";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { InboxItem, QueuedCommand, RunRequest } from "../../ports/store.ts";
import { decideAccess } from "../access/decide.ts";
import type { Asker } from "../access/lookups.ts";
import { patientCheck, quickCheck, Unchecked, visitorOf } from "../access/lookups.ts";
import { unchecked } from "../access/refusals.ts";
import { tell, tellWhyUnheard } from "../access/tell.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";
import { prepareGuestMessage } from "./guests.ts";

const HALT_LOOKUP_MS = 500;

type FromSomeone = IncomingMessage | QueuedCommand | RunRequest;

/** Runs `prepare` only for an owner of this thread. A guest is only heard, and others leave no event. */
export async function ifAllowed(
  context: ThreadContext,
  item: FromSomeone,
  prepare: (asker: Asker) => Promise<Decide>,
): Promise<Decide> {
  const { host, held, state, signal } = context;
  const { address } = held.thread;
  const { author, at } = item;
  const message = item.kind === "message" ? item : undefined;
  const visitor = visitorOf(item, address.channel);
  const check = patientCheck(host, visitor, signal);
  const id = "id" in item ? item.id : randomUUID();
  if (isOperators(item))
    return sayingResumed(await prepare({ id, author, at, visitor, check: async () => true }));
  const to = { user: author.id, address, topLevel: message?.topLevel ?? false, at: message?.at };
  try {
    const thread = () => ({ id: held.thread.id, state });
    const access = await decideAccess(host, { visitor, author, check, at, thread });
    if (access.role === "owner") return await prepare({ id, author, at, visitor, check });
    if (!message) void tell(host, { ...to, ...access.refusal });
    else if (access.role === "guest") return await prepareGuestMessage(context, message);
    else tellWhyUnheard(host, message, access);
  } catch (error) {
    if (!(error instanceof Unchecked)) throw error;
    void tell(host, { ...to, ...unchecked(id) });
  }
  return () => [];
}

function isOperators(item: InboxItem): boolean {
  return "byOperator" in item && item.byOperator === true;
}

/** A `resume` has no post of its own, and the thread has not seen the operator give it. */
function sayingResumed(decide: Decide): Decide {
  return () => {
    const events = decide();
    const [first] = events;
    if (first?.type !== "run.resumed") return events;
    return [...events, notice(`▶️ ${escapeMarkdown(first.by.name)} resumed the run.`)];
  };
}

/** Whether a `stop` or `finish` that waits in the inbox is known to be obeyed when its turn comes. */
export async function willBeObeyed(
  { host, held, state }: ThreadContext,
  halt: InboxItem,
): Promise<boolean> {
  if (halt.kind !== "message" && halt.kind !== "order") return false;
  if (isOperators(halt)) return true;
  const visitor = visitorOf(halt, held.thread.address.channel);
  const check = quickCheck(host, visitor, HALT_LOOKUP_MS);
  const thread = () => ({ id: held.thread.id, state });
  return decideAccess(host, { visitor, check, thread }).then(
    ({ role }) => role === "owner",
    () => false,
  );
}
