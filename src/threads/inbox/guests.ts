import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { IncomingMessage } from "../../ports/chat.ts";
import { currentRun } from "../../team/log/state.ts";
import { ONLY_A_GUEST } from "../access/refusals.ts";
import { findNearMiss } from "../commands/near-misses.ts";
import { parseCommand } from "../commands/parse.ts";
import {
  calledRole,
  callsOf,
  isAside,
  isForBot,
  opensWithPerson,
  withoutBot,
} from "../parsing/mentions.ts";
import { Refusal, tooLong } from "../refusal.ts";
import { type Decide, notice, observe, quietly, type ThreadContext } from "../runs/context.ts";
import { isAfterWork } from "../wrap-up.ts";
import { readContent } from "./content.ts";

/** An invited person's words reach the roles. They never start, resume, answer or approve anything. */
export async function prepareGuestMessage(
  context: ThreadContext,
  incoming: IncomingMessage,
): Promise<Decide> {
  const { state } = context;
  if (isAside(incoming.text, incoming.direct)) return () => [];
  const excess = tooLong(incoming.text);
  if (excess) throw new Refusal(excess);
  const body = withoutBot(incoming.text);
  const mentioned = isForBot(incoming);
  if (mentioned && (parseCommand(body) || findNearMiss(body)?.by === "filler"))
    throw new Refusal(ONLY_A_GUEST);
  const { message, notices } = await readContent(context, incoming, body);

  return () => {
    const run = currentRun(state);
    if (!run) return [];
    const called = calledRole(body, run.team.roles);
    const isAddressed = mentioned || called !== undefined;
    const isAtWork = run.status === "running" && run.questions.size === 0 && !isAfterWork(run);
    const wakes = isAddressed || !(state.muted || opensWithPerson(incoming.text));
    if (isAtWork && wakes) return [observe({ ...message, ...callsOf(called) }), ...notices];
    const once = `guest-${incoming.author.id}-${run.status}`;
    const text =
      `The team reads what ${escapeMarkdown(incoming.author.name)} wrote when it next works. ` +
      `That is up to ${escapeMarkdown(run.starter.name)}, since a guest gives no commands or approvals.`;
    const hints = wakes && !run.noticesGiven.has(once) ? [notice(text, { once })] : [];
    return [quietly(message), ...hints, ...notices];
  };
}
