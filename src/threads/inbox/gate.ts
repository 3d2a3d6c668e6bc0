import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "../../ports/chat.ts";
import type { Mail, Order } from "../../ports/store.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import { patientCheck, quickCheck, Unchecked, visitorOf } from "../access/lookups.ts";
import { isAdmitted, isGuest, maySteer } from "../access/policy.ts";
import { notAnOwner, unchecked, type Words, whyNotAdmitted } from "../access/refusals.ts";
import { tell } from "../access/tell.ts";
import { calledRole, isAside, isForBot, withoutBot } from "../parsing/mentions.ts";
import type { Asker, Decide, Desk } from "../runs/context.ts";
import { prepareGuestMessage } from "./guests.ts";

const HALT_LOOKUP_MS = 500;

/** Runs `prepare` only for someone who is admitted and may steer this thread. A guest is only heard, and others leave no event. */
export async function gated(
  desk: Desk,
  mail: IncomingMessage | Order,
  prepare: (asker: Asker) => Promise<Decide>,
): Promise<Decide> {
  const { host, held, state, hurry } = desk;
  const { address } = held.thread;
  const message = mail.kind === "message" ? mail : undefined;
  const visitor = visitorOf(mail, address.channel);
  const check = patientCheck(host, visitor, hurry);
  const id = message?.id ?? randomUUID();
  const say = (words: Words): void => {
    const topLevel = message?.topLevel ?? false;
    void tell(host, { user: visitor.user, address, topLevel, at: message?.at, ...words });
  };
  const refuse = (words: Words): Decide => {
    if (!message || isAddressed(state, message)) say(words);
    return () => [];
  };
  try {
    const refusal = await whyNotAdmitted(host, visitor, check);
    if (refusal) return refuse(refusal);
    const isOwner = await check((rules) => maySteer(rules, visitor, state));
    if (isOwner) return await prepare({ id, author: mail.author, at: mail.at, visitor, check });
    if (message && isGuest(state, visitor.user, message.at))
      return await prepareGuestMessage(desk, message);
    return refuse(notAnOwner(held.thread.id, state, mail.author));
  } catch (error) {
    if (!(error instanceof Unchecked)) throw error;
    say(unchecked(id));
    return () => [];
  }
}

export function isAddressed(state: ThreadState | undefined, message: IncomingMessage): boolean {
  if (isAside(message.text, message.direct)) return false;
  const roles = (state && currentRun(state)?.team.roles) ?? [];
  return isForBot(message) || calledRole(withoutBot(message.text), roles) !== undefined;
}

/** Whether a `stop` or `finish` that waits in the inbox is known to be obeyed when its turn comes. */
export async function willBeObeyed({ host, held, state }: Desk, halt: Mail): Promise<boolean> {
  if (halt.kind !== "message" && halt.kind !== "order") return false;
  const visitor = visitorOf(halt, held.thread.address.channel);
  const check = quickCheck(host, visitor, HALT_LOOKUP_MS);
  try {
    return (await check(isAdmitted)) && (await check((rules) => maySteer(rules, visitor, state)));
  } catch {
    return false;
  }
}
