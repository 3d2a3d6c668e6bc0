import { parseButtonValue } from "../../delivery/render/buttons.ts";
import type { IncomingClick, IncomingCommand, PrivateReply } from "../../ports/chat.ts";
import { count } from "../access/flood.ts";
import { ifKnown, quickCheck, rulesOf, Unchecked, visitorOf } from "../access/lookups.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import { notAnOwner, tooMany, unchecked, whyNotAdmitted } from "../access/refusals.ts";
import { helpText } from "../commands/help.ts";
import {
  answerInChannel,
  answerInThread,
  readRun,
  sendOrder,
  steers,
} from "../commands/in-channel.ts";
import { NO_RUN } from "../commands/in-thread.ts";
import { didYouMean, findNearMiss } from "../commands/near-misses.ts";
import { isHalt, parseCommand } from "../commands/parse.ts";
import { TYPED_COMMANDS } from "../commands/table.ts";
import type { Host } from "../host.ts";
import { Refusal } from "../refusal.ts";
import type { Asker } from "../runs/context.ts";

/** Slack wants a command or a click acknowledged within three seconds. */
const LOOKUP_WAIT_MS = 1000;

/** A slash command or a click. Either has a private answer, so each refusal is told, and none is stored. */
export async function receiveInteraction(
  host: Host,
  incoming: IncomingCommand | IncomingClick,
): Promise<PrivateReply | undefined> {
  const { id, author } = incoming;
  const visitor = visitorOf(incoming, incoming.channel);
  const asker = { id, author, visitor, check: quickCheck(host, visitor, LOOKUP_WAIT_MS) };
  try {
    // A click can wait in the inbox for its check. A command's answer would tell too much.
    const answer = whyNotAdmitted(host, visitor, asker.check);
    const refusal = await (incoming.kind === "click" ? ifKnown(answer) : answer);
    if (refusal) throw new Refusal(refusal.text);
    if (incoming.kind === "click") return await receiveClick(host, incoming, asker);
    const { text, buttons } = await receiveCommand(host, incoming, asker);
    return { text, ...(buttons && { buttons }) };
  } catch (error) {
    if (error instanceof Refusal) return { text: error.message };
    if (error instanceof Unchecked) return { text: unchecked(id).text };
    throw error;
  }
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
  if (run && (await ifKnown(steers(asker, run))) === false) {
    throw new Refusal(notAnOwner(thread.id, run.state, asker.author).text);
  }
  await sendOrder(host, thread, asker, { text, scope });
}

async function receiveCommand(
  host: Host,
  { channel, thread, text, mentions }: IncomingCommand,
  asker: Asker,
): Promise<PrivateReply> {
  await keepToLimit(host, asker, text);
  // Nothing here can be a task, so `remember` needs no colon.
  const typed = text.trim().replace(/^remember\s+(?![\s:：])/i, "remember: ");
  const command = parseCommand(typed || "help", mentions);
  if (!command) {
    const near = findNearMiss(text, mentions);
    if (near) return { text: `That is not a command. ${didYouMean(near.command)}` };
    const help = helpText(TYPED_COMMANDS);
    return { text: `That is not a command. To give the team a task, mention me.\n\n${help}` };
  }
  if (thread === undefined) return answerInChannel(host, command, asker);
  if (command.about === "channel") {
    const isPrivate = await isPrivateThread(host, { channel, thread });
    return answerInChannel(host, command, asker, isPrivate ? thread : undefined);
  }
  const known = await host.store.threadAt(host.chat.platform, { channel, thread });
  const run = known && (await readRun(host, known));
  if (run) {
    if (await steers(asker, run)) return answerInThread(host, run, command, asker);
    return { text: notAnOwner(run.thread.id, run.state, asker.author).text };
  }
  if (command.describe) return answerInChannel(host, command, asker);
  return { text: NO_RUN };
}
