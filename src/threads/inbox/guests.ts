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
  withNames,
  withoutBot,
} from "../parsing/mentions.ts";
import { Refusal } from "../refusal.ts";
import { type Decide, type Desk, notice, observe, quietly } from "../runs/context.ts";
import { messageFrom } from "../runs/start-run.ts";
import { storeFiles } from "./attachments.ts";
import { isAfterWork } from "./follow-ups.ts";
import { tooLong } from "./length.ts";

/** An invited person's words reach the roles. They never start, resume, answer or approve anything. */
export async function prepareGuestMessage(desk: Desk, mail: IncomingMessage): Promise<Decide> {
  const { host, held, state, hurry } = desk;
  if (isAside(mail.text, mail.direct)) return () => [];
  const excess = tooLong(mail.text);
  if (excess) throw new Refusal(excess);
  const body = withoutBot(mail.text);
  const mentioned = isForBot(mail);
  if (mentioned && (parseCommand(body) || findNearMiss(body)?.by === "filler"))
    throw new Refusal(ONLY_A_GUEST);
  const { files, notices } = await storeFiles(host.chat, held.blobs, mail, hurry);
  const message = messageFrom(mail, withNames(body, mail), files);

  return () => {
    const run = currentRun(state);
    if (!run) return [];
    const called = calledRole(body, run.team.roles);
    const isAddressed = mentioned || called !== undefined;
    const isAtWork = run.status === "running" && run.questions.size === 0 && !isAfterWork(run);
    const wakes = isAddressed || !(state.muted || opensWithPerson(mail.text));
    if (isAtWork && wakes) return [observe({ ...message, ...callsOf(called) }), ...notices];
    const once = `guest-${mail.author.id}-${run.status}`;
    const text =
      `The team reads what ${escapeMarkdown(mail.author.name)} wrote when it next works. ` +
      `That is up to ${escapeMarkdown(run.starter.name)}, since a guest gives no commands or approvals.`;
    const hints = wakes && !run.noticesGiven.has(once) ? [notice(text, { once })] : [];
    return [quietly(message), ...hints, ...notices];
  };
}
