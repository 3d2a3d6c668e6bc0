import { randomUUID } from "node:crypto";
import { type InboxItem, ThreadLost } from "../../ports/store.ts";
import type { Event } from "../../team/log/events.ts";
import { findMessage } from "../../team/log/state.ts";
import { describeError } from "../../team/util/errors.ts";
import { CutShort } from "../access/lookups.ts";
import { prepareQueuedCommand } from "../commands/in-thread.ts";
import { Refusal } from "../refusal.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";
import { prepareRequest } from "../runs/request-run.ts";
import { resumeRun } from "../runs/resume-run.ts";
import { applyReport } from "../triggers/pull-requests/report.ts";
import { prepareAppPost } from "./app-posts.ts";
import { correctedBy, refusing } from "./corrections.ts";
import { askingForTask } from "./during-run.ts";
import { prepareExpiry } from "./expiry.ts";
import { prepareRating } from "./feedback.ts";
import { ifAllowed, willBeObeyed } from "./gate.ts";
import { Halted, untilHalted } from "./halts.ts";
import { prepareEditOrFollowUp } from "./late-mentions.ts";
import { withLinks } from "./links.ts";
import { prepareMessage } from "./replies.ts";
import { prepareDeletion } from "./revisions.ts";

/** A postponed message has `writtenAt` in place of `at`, or it would be sorted ahead of the halt again. */
type Preparable = Exclude<InboxItem, { kind: "closed" | "catchUp" }> & {
  writtenAt?: number | undefined;
};

/** An item that cannot be handled becomes a notice, because it would block all that follows it. */
export async function prepareItem(context: ThreadContext, received: Preparable): Promise<Decide> {
  let item = received;
  const explain = (error: unknown): Event[] => {
    const title = item.kind === "run" ? item.fixed?.routine?.name : undefined;
    const extras = item.kind === "message" ? refusing(item) : { title };
    if (error instanceof ThreadLost) throw error;
    if (error instanceof Refusal) return [notice(error.message, extras)];
    context.host.logger.error(
      { err: error, thread: context.held.thread.id },
      "A message could not be handled.",
    );
    if (item.kind === "reaction") return [];
    const text = `I could not handle that, so please send it again: ${describeError(error)}`;
    return [notice(text, extras)];
  };
  let decide: Decide;
  try {
    if (item.kind === "edit") item = (await correctedBy(context, item)) ?? item;
    decide = await untilHalted(
      context.held,
      async (halted) => {
        const haltable = { ...context, signal: AbortSignal.any([context.signal, halted]) };
        return withLinks(haltable, item, await prepare(haltable, item));
      },
      (halt) => willBeObeyed(context, halt),
    );
  } catch (error) {
    if (!(error instanceof CutShort)) return () => explain(error);
    // At a shutdown it simply stays where it is.
    if (error.cause instanceof Halted) await postpone(context, received);
    return () => [];
  }
  return () => {
    try {
      return askingForTask(context.state, decide());
    } catch (error) {
      return explain(error);
    }
  };
}

async function prepare(context: ThreadContext, item: Preparable): Promise<Decide> {
  switch (item.kind) {
    case "message": {
      // It may have come already, as part of the thread's history.
      if (findMessage(context.state, item.id)) return () => [];
      const message = { ...item, at: item.at ?? item.writtenAt };
      if (message.app) return prepareAppPost(context, message);
      return ifAllowed(context, message, (asker) => prepareMessage(context, message, asker));
    }
    case "edit":
      return prepareEditOrFollowUp(context, item);
    case "delete":
      return prepareDeletion(context, item.messageId);
    case "reaction":
      return prepareRating(context, item);
    case "expiry":
      return prepareExpiry(context, item);
    case "notice":
      return () => [item.notice];
    case "pull":
      return () => applyReport(context.state, item);
    case "run":
      return ifAllowed(context, item, (asker) => prepareRequest(context, item, asker));
    case "resume":
      return () => resumeRun(context.state, item);
    case "order":
      return ifAllowed(context, item, (asker) => prepareQueuedCommand(context, item, asker));
  }
}

/** Queues an item whose lookup is slow again behind the `stop` or `finish`, with its edits and deletion. */
async function postpone({ host, held }: ThreadContext, item: Preparable): Promise<void> {
  const { platform, address, id } = held.thread;
  const later: InboxItem[] = [item];
  if (item.kind === "message") {
    const untimed: Preparable = { ...item, at: undefined, writtenAt: item.at ?? item.writtenAt };
    const waiting = (await held.inbox()).map((entry) => entry.item);
    const revisions = waiting.filter((each) => "messageId" in each && each.messageId === item.id);
    later.splice(0, 1, untimed, ...revisions);
  }
  for (const each of later)
    await host.store.enqueue(platform, address, `later:${randomUUID()}`, each);
  host.wake(id);
}
