import type { QueuedCommand } from "../../ports/store.ts";
import type { Event, Logged } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import type { Asker } from "../access/lookups.ts";
import { Refusal } from "../refusal.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";
import { checkPermission, type Given, type RunCommand } from "./command.ts";
import { answerInChannel } from "./in-channel.ts";
import { parseQueuedCommand } from "./parse.ts";
import { asMeant } from "./routines.ts";

export const NO_RUN = "There is no run in this thread. Mention me with a task to start one.";
const STALE_BUTTON =
  "That button was used already or belongs to an earlier step, so it did nothing.";

/** A command given by mention. */
export async function prepareCommand(
  context: ThreadContext,
  given: Given,
  asker: Asker,
  topLevel: boolean,
): Promise<Decide> {
  if (given.needsChannel && context.host.chat.typed)
    throw new Refusal(`\`${given.name}\` works only in a chat, which \`troupe serve\` runs.`);
  const { thread } = context.held.thread.address;
  const command = await asMeant(context.host, given, asker, thread);
  if (command.about === "channel" || (topLevel && !currentRun(context.state))) {
    const answer = await answerInChannel(context.host, command, asker, thread);
    const { text, buttons: choices, quotes, title } = answer;
    return () =>
      text ? [notice(text, { choices, quotes, title, inChannel: topLevel && !title })] : [];
  }
  return prepareRunCommand(context, command, asker);
}

/** A slash command or a click. */
export async function prepareQueuedCommand(
  context: ThreadContext,
  order: QueuedCommand,
  asker: Asker,
): Promise<Decide> {
  const { text, scope } = order;
  const command = parseQueuedCommand(order);
  const sayStale = (): Event[] => {
    const once = `stale-${scope}-${text}`;
    return currentRun(context.state)?.noticesGiven.has(once)
      ? []
      : [notice(STALE_BUTTON, { once })];
  };
  if (command?.about !== "run") return sayStale;
  const log = scope === undefined ? [] : await context.host.store.events(context.held.thread.id);
  const isStale = (): boolean => scope !== undefined && isSpent(command, scope, log, context.state);
  if (isStale()) return sayStale;
  const decide = await prepareRunCommand(context, command, asker, scope);
  return () => (isStale() ? sayStale() : decide());
}

async function prepareRunCommand(
  context: ThreadContext,
  command: Given<RunCommand>,
  asker: Asker,
  scope?: number,
): Promise<Decide> {
  const run = currentRun(context.state);
  if (!run) throw new Refusal(NO_RUN);
  await checkPermission(command, asker);
  const { argument, mentions } = command;
  return command.prepare({ ...context, run, asker, argument, mentions, scope });
}

/**
 * Whether a button has been used, or its step is over. `log` may lack the team's latest events, so
 * what the team can change is read from `state`.
 */
export function isSpent(
  command: RunCommand,
  scope: number,
  log: Logged[],
  state: ThreadState,
): boolean {
  const run = currentRun(state);
  // An inquiry leaves the closing message's buttons as they were.
  const isBeforeInquiry = scope === run?.about?.id && command.outlastsInquiry === true;
  if (!run || (scope < run.id && !isBeforeInquiry)) return true;
  const step = log.find(({ seq }) => seq === scope);
  const later = log.filter(({ seq }) => seq > scope);
  const came = (...types: Logged["type"][]): boolean =>
    later.some(({ type }) => types.includes(type));
  const isOver = run.status === "finished" || isBeforeInquiry;
  const isOnClosing = scope === run.id || isBeforeInquiry;
  return command.isSpent?.({ run, scope, step, later, came, isOver, isOnClosing }) ?? isOver;
}
