import { buttonValue } from "../../delivery/render/buttons.ts";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { statusLine, titleOf } from "../../delivery/render/status.ts";
import type { QueuedCommand, Thread } from "../../ports/store.ts";
import { fold } from "../../team/log/fold.ts";
import { currentRun, type Run, type ThreadState } from "../../team/log/state.ts";
import { oneLine } from "../../team/text/text.ts";
import type { Asker } from "../access/lookups.ts";
import { maySteer } from "../access/policy.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import { enqueue } from "../enqueue.ts";
import type { Host } from "../host.ts";
import { Refusal } from "../refusal.ts";
import { type Answer, checkPermission, type Given, type RunCommand } from "./command.ts";
import { describeOwnDay } from "./own-day.ts";
import { textOf } from "./parse.ts";
import { TYPED_COMMANDS } from "./registry.ts";

const SEARCHED_RUNS = 50;
const LISTED_RUNS = 10;
const OFFERED_RUNS = 5;

interface OpenRun {
  thread: Thread;
  state: ThreadState;
  run: Run;
  title: string;
}

/**
 * A command about the channel, or one that someone who is admitted gave outside any run's thread.
 * `thread` is that of its message, or the private thread that a slash command was given in.
 */
export async function answerInChannel(
  host: Host,
  command: Given,
  asker: Asker,
  thread?: string,
): Promise<Answer> {
  if (command.about === "channel") {
    await checkPermission(command, asker);
    const { argument, mentions } = command;
    return command.answer({ host, asker, argument, mentions, thread, commands: TYPED_COMMANDS });
  }
  if (command.needsThread) throw new Refusal(command.needsThread);
  const answer = await answerAboutRuns(host, command, asker);
  if (!command.describe) return answer;
  return { ...answer, text: `${answer.text}\n${await describeOwnDay(host, asker.author)}` };
}

async function answerAboutRuns(
  host: Host,
  command: Given<RunCommand>,
  asker: Asker,
): Promise<Answer> {
  const { open, isAll } = await openRunsFor(host, asker);
  const [only] = open;
  if (!only) {
    const none = isAll ? "No run is open" : "No run that you can steer is open";
    return { text: `${none} in this channel. Mention me with a task to start one.` };
  }
  return open.length === 1 ? answerInThread(host, only, command, asker) : listRuns(open, command);
}

/** Those that this person may steer. A private thread's is steered from there, as even its title tells too much. */
async function openRunsFor(host: Host, asker: Asker): Promise<{ open: OpenRun[]; isAll: boolean }> {
  const { store, chat } = host;
  const open: OpenRun[] = [];
  let isAll = true;
  const filter = { channel: asker.visitor.channel, only: "open", limit: SEARCHED_RUNS } as const;
  for (const thread of await store.threads(chat.platform, filter)) {
    const found = await readRun(host, thread);
    if (!found) continue;
    const isPrivate = await isPrivateThread(host, thread.address, found.state.runs[0]?.task);
    if (!isPrivate && (await steers(asker, found))) open.push(found);
    else isAll = false;
    if (open.length === LISTED_RUNS) break;
  }
  return { open, isAll };
}

function listRuns(open: OpenRun[], command: Given<RunCommand>): Answer {
  const quotes = open.map(({ run }) => run.task);
  const list = open
    .map(({ run, title }, index) => `${index + 1}. ${escapeMarkdown(title)}: ${statusLine(run)}`)
    .join("\n");
  if (command.describe)
    return { text: `Open runs in this channel, newest first:\n${list}`, quotes };
  // A button has no room for people.
  if (command.mentions.length > 0)
    return {
      text: `Mention me with that in the thread of the run that you mean.\n${list}`,
      quotes,
    };
  return {
    text: `Which run do you mean? You can also mention me with \`${textOf(command)}\` in its thread.\n${list}`,
    buttons: open.slice(0, OFFERED_RUNS).map(({ thread, state, title }, index) => ({
      label: `${index + 1}. ${oneLine(title, 30)}`,
      value: buttonValue({ thread, scope: state.seq, text: textOf(command) }),
    })),
    quotes,
  };
}

export async function readRun(host: Host, thread: Thread): Promise<OpenRun | undefined> {
  const state = fold(await host.store.events(thread.id));
  const run = currentRun(state);
  return run && { thread, state, run, title: titleOf(state, run) };
}

function steers({ check }: Asker, { state }: OpenRun): Promise<boolean> {
  return check((rules, visitor) => maySteer(rules, visitor, state));
}

export async function answerInThread(
  host: Host,
  { thread, run, title }: OpenRun,
  command: Given<RunCommand>,
  asker: Asker,
): Promise<Answer> {
  const quotes = [run.task];
  const name = `“${escapeMarkdown(title)}”`;
  if (command.describe) return { text: `${name}\n${command.describe(run)}`, quotes };
  const text = textOf(command);
  await queueCommand(host, thread, asker, { text, mentions: command.mentions });
  return { text: `Sent \`${text}\` to ${name}.`, quotes };
}

export async function queueCommand(
  host: Host,
  { address }: Thread,
  asker: Asker,
  what: Pick<QueuedCommand, "text" | "mentions" | "scope">,
): Promise<void> {
  const { outsider, server, groups, direct } = asker.visitor;
  const origin = { outsider, server, groups };
  const order: QueuedCommand = {
    kind: "order",
    ...what,
    author: asker.author,
    origin,
    direct,
    at: Date.now(),
  };
  await enqueue(host, address, `order:${asker.id}`, order);
}
