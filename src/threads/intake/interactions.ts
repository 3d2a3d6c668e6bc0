import { channelCommandIn, parseButtonValue } from "../../delivery/render/buttons.ts";
import type { IncomingClick, IncomingCommand, PrivateReply } from "../../ports/chat.ts";
import type { Thread } from "../../ports/store.ts";
import type { ThreadState } from "../../team/log/state.ts";
import { decideAccess } from "../access/decide.ts";
import { count } from "../access/flood.ts";
import type { Asker } from "../access/lookups.ts";
import { assumingYes, quickCheck, rulesOf, Unchecked, visitorOf } from "../access/lookups.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import { tooMany, unchecked } from "../access/refusals.ts";
import { helpText } from "../commands/help.ts";
import { answerInChannel, answerInThread, queueCommand, readRun } from "../commands/in-channel.ts";
import { NO_RUN } from "../commands/in-thread.ts";
import { didYouMean, findNearMiss } from "../commands/near-misses.ts";
import { isHalt, parseCommand } from "../commands/parse.ts";
import { TYPED_COMMANDS } from "../commands/registry.ts";
import { asMeant } from "../commands/routines.ts";
import type { Host } from "../host.ts";
import { Refusal } from "../refusal.ts";

/** Slack wants a command or a click acknowledged within three seconds. */
const LOOKUP_WAIT_MS = 1000;

/** A slash command or a click. Either has a private answer, so each refusal is told, and none is stored. */
export async function receiveInteraction(
  host: Host,
  incoming: IncomingCommand | IncomingClick,
): Promise<PrivateReply | undefined> {
  const { id, author } = incoming;
  const visitor = visitorOf(incoming, incoming.channel);
  const quick = quickCheck(host, visitor, LOOKUP_WAIT_MS);
  const inChannel = incoming.kind === "click" ? channelCommandIn(incoming.value) : undefined;
  // A click in a thread is checked again when the inbox is read. All else is answered at once.
  const check = incoming.kind === "click" && !inChannel ? assumingYes(quick) : quick;
  const asker = { id, author, visitor, check };
  try {
    const { refusal } = await decideAccess(host, asker);
    if (refusal) throw new Refusal(refusal.text);
    if (incoming.kind === "click" && !inChannel) return await receiveClick(host, incoming, asker);
    const command = incoming.kind === "click" ? { text: inChannel ?? "", mentions: [] } : incoming;
    const { text, buttons } = await receiveCommand(host, command, asker);
    return text ? { text, ...(buttons && { buttons }) } : undefined;
  } catch (error) {
    if (error instanceof Refusal) return { text: error.message, isRefusal: true };
    if (error instanceof Unchecked) return { text: unchecked(id).text };
    throw error;
  }
}

async function requireOwner(
  host: Host,
  asker: Asker,
  { id }: Thread,
  state: ThreadState,
): Promise<void> {
  const { refusal } = await decideAccess(host, { ...asker, thread: () => ({ id, state }) });
  if (refusal) throw new Refusal(refusal.text);
}

async function keepToLimit(host: Host, { id, author }: Asker, text: string): Promise<void> {
  if (isHalt(parseCommand(text))) return;
  const tally = await count(host, { id, user: author.id, at: Date.now() });
  if (tally !== "within") throw new Refusal(tooMany(host, "this"));
}

async function receiveClick(host: Host, click: IncomingClick, asker: Asker): Promise<undefined> {
  const pressed = parseButtonValue(click.value);
  const thread = pressed && (await host.store.thread(pressed.thread.id));
  if (
    !pressed ||
    thread?.uid !== pressed.thread.uid ||
    thread.platform !== host.chat.platform ||
    thread.address.channel !== click.channel
  ) {
    throw new Refusal("That button belongs to a run that I no longer know.");
  }
  const { text, scope } = pressed;
  await keepToLimit(host, asker, text);
  const run = rulesOf(host)?.steer === "owners" ? await readRun(host, thread) : undefined;
  if (run) await requireOwner(host, asker, thread, run.state);
  await queueCommand(host, thread, asker, { text, scope });
}

async function receiveCommand(
  host: Host,
  { thread, text, mentions }: Pick<IncomingCommand, "thread" | "text" | "mentions">,
  asker: Asker,
): Promise<PrivateReply> {
  const { channel } = asker.visitor;
  await keepToLimit(host, asker, text);
  // Nothing here can be a task, so these need no colon.
  const typed = text.trim().replace(/^(remember|routine)\s+(?![\s:：])/i, "$1: ");
  const given = parseCommand(typed || "help", mentions);
  if (!given) {
    const near = findNearMiss(text, mentions);
    if (near) throw new Refusal(`That is not a command. ${didYouMean(near.command)}`);
    const help = helpText(TYPED_COMMANDS, host.chat);
    throw new Refusal(`That is not a command. To give the team a task, mention me.\n\n${help}`);
  }
  const command = await asMeant(host, given, asker, thread);
  if (thread === undefined) return answerInChannel(host, command, asker);
  if (command.about === "channel") {
    const isPrivate = await isPrivateThread(host, { channel, thread });
    return answerInChannel(host, command, asker, isPrivate ? thread : undefined);
  }
  const known = await host.store.threadAt(host.chat.platform, { channel, thread });
  const run = known && (await readRun(host, known));
  if (run) {
    await requireOwner(host, asker, run.thread, run.state);
    return answerInThread(host, run, command, asker);
  }
  if (command.describe) return answerInChannel(host, command, asker);
  return { text: NO_RUN };
}
