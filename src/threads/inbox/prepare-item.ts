import { randomUUID } from "node:crypto";
import { type Mail as AnyMail, ThreadLost } from "../../ports/store.ts";
import type { Event } from "../../team/log/events.ts";
import { findMessage } from "../../team/log/state.ts";
import { describeError } from "../../team/util/errors.ts";
import { CutShort } from "../access/lookups.ts";
import { prepareOrder } from "../commands/in-thread.ts";
import { Refusal } from "../refusal.ts";
import { type Decide, type Desk, notice } from "../runs/context.ts";
import { correctedBy, refusing } from "./corrections.ts";
import { askingForTask } from "./during-run.ts";
import { prepareExpiry } from "./expiry.ts";
import { prepareRating } from "./feedback.ts";
import { gated, willBeObeyed } from "./gate.ts";
import { Halted, hurriedByHalts } from "./halts.ts";
import { prepareMessage } from "./replies.ts";
import { prepareDeletion, prepareEdit } from "./revisions.ts";

/** A postponed message keeps its time aside, or it would be sorted ahead of the halt again. */
type Mail = Exclude<AnyMail, { kind: "closed" | "catchUp" }> & { writtenAt?: number | undefined };

/** Mail that cannot be handled becomes a notice, because it would block all that follows it. */
export async function openMail(desk: Desk, received: Mail): Promise<Decide> {
  let mail = received;
  const explain = (error: unknown): Event[] => {
    const extras = mail.kind === "message" ? refusing(mail) : {};
    if (error instanceof ThreadLost) throw error;
    if (error instanceof Refusal) return [notice(error.message, extras)];
    desk.host.logger.error(
      { err: error, thread: desk.held.thread.id },
      "A message could not be handled.",
    );
    if (mail.kind === "reaction") return [];
    const text = `I could not handle that, so please send it again: ${describeError(error)}`;
    return [notice(text, extras)];
  };
  let decide: Decide;
  try {
    if (mail.kind === "edit") mail = (await correctedBy(desk, mail)) ?? mail;
    decide = await hurriedByHalts(
      desk.held,
      (halted) => prepare({ ...desk, hurry: AbortSignal.any([desk.hurry, halted]) }, mail),
      (halt) => willBeObeyed(desk, halt),
    );
  } catch (error) {
    if (!(error instanceof CutShort)) return () => explain(error);
    // At a shutdown it simply stays where it is.
    if (error.cause instanceof Halted) await postpone(desk, received);
    return () => [];
  }
  return () => {
    try {
      return askingForTask(desk.state, decide());
    } catch (error) {
      return explain(error);
    }
  };
}

async function prepare(desk: Desk, mail: Mail): Promise<Decide> {
  switch (mail.kind) {
    case "message": {
      // It may have come already, as part of the thread's history.
      if (findMessage(desk.state, mail.id)) return () => [];
      const message = { ...mail, at: mail.at ?? mail.writtenAt };
      return gated(desk, message, (asker) => prepareMessage(desk, message, asker));
    }
    case "edit":
      return prepareEdit(desk, mail);
    case "delete":
      return prepareDeletion(desk, mail.messageId);
    case "reaction":
      return prepareRating(desk, mail);
    case "expiry":
      return prepareExpiry(desk, mail);
    case "order":
      return gated(desk, mail, (asker) => prepareOrder(desk, mail, asker));
  }
}

/** A halt does not wait for a lookup: the mail that does goes behind it, with its edits and deletion. */
async function postpone({ host, held }: Desk, mail: Mail): Promise<void> {
  const { platform, address, id } = held.thread;
  const later: AnyMail[] = [mail];
  if (mail.kind === "message") {
    const untimed: Mail = { ...mail, at: undefined, writtenAt: mail.at ?? mail.writtenAt };
    const waiting = (await held.inbox()).map((entry) => entry.mail);
    const revisions = waiting.filter((each) => "messageId" in each && each.messageId === mail.id);
    later.splice(0, 1, untimed, ...revisions);
  }
  for (const each of later)
    await host.store.enqueue(platform, address, `later:${randomUUID()}`, each);
  host.wake(id);
}
