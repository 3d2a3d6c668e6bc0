import { buttonValue } from "../../delivery/buttons.ts";
import { escapeMarkdown } from "../../delivery/escape.ts";
import { describeTeams, HELP } from "../../delivery/help.ts";
import { describeStatus, statusLine, titleOf } from "../../delivery/status.ts";
import type { PrivateReply } from "../../ports/chat.ts";
import type { Order, Thread } from "../../ports/store.ts";
import { fold } from "../../team/log/fold.ts";
import { currentRun, type Run, type ThreadState } from "../../team/log/state.ts";
import { oneLine } from "../../team/text/text.ts";
import { defaultTeamOf, usableTeams } from "../access/offers.ts";
import { maySetDefaults, maySteer } from "../access/policy.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import type { Host } from "../host.ts";
import { describeMemory, forget, remember } from "../learning/instructions.ts";
import { dropTeam } from "../planning/saved-teams.ts";
import { savedTeams } from "../planning/team-shelf.ts";
import { setDefaults } from "./channel-defaults.ts";
import type { Asker } from "./desk.ts";
import { type Command, Refusal } from "./parse-command.ts";
import { defaultsOf } from "./stored-defaults.ts";

const SEARCHED_RUNS = 50;
const LISTED_RUNS = 10;
const OFFERED_RUNS = 5;
const ABOUT_CHANNEL = new Set(["help", "teams", "default", "remember", "memory", "forget", "drop"]);

/** `quotes` are the tasks whose titles it repeats. */
type Answer = PrivateReply & { quotes?: string[] };

interface OpenRun {
  thread: Thread;
  state: ThreadState;
  run: Run;
  title: string;
}

export function isAboutRun({ name }: Command): boolean {
  return !ABOUT_CHANNEL.has(name);
}

/**
 * A command about the channel, or one that someone who is admitted gave outside any run's thread.
 * `thread` is that of its message, or the private thread that a slash command was given in.
 */
export async function answerInChannel(
  host: Host,
  command: Command,
  asker: Asker,
  thread?: string,
): Promise<Answer> {
  const { channel } = asker.visitor;
  const address = { channel, thread: thread ?? channel };
  if (command.name === "help") return { text: HELP };
  if (command.name === "memory") return describeMemory(host, address);
  if (command.name === "remember")
    return { text: await remember(host, command.text, asker, thread) };
  if (command.name === "forget")
    return { text: await forget(host, command.number, asker, address) };
  if (command.name === "drop") return { text: await dropTeam(host, command.team, asker, thread) };
  if (command.name === "save") {
    throw new Refusal("Give `save as NAME` in the thread of the run whose team you want to keep.");
  }
  if (command.name === "default") {
    const isChange = Object.keys(command.options).length > 0;
    if (isChange && (await isPrivateThread(host, address, asker.id))) {
      throw new Refusal(
        "Defaults hold for the whole channel, and this thread is private. Set them in the channel, " +
          "or lead your task here with `team=` or `repo=`.",
      );
    }
    if (isChange && !(await asker.check(maySetDefaults))) {
      throw new Refusal(
        "Only an admin can set this channel's defaults. Lead your task with `team=` or `repo=` instead.",
      );
    }
    return { text: await setDefaults(host, channel, command.options) };
  }
  if (command.name === "teams") {
    const saved = await savedTeams(host, address);
    const { team = defaultTeamOf(host) } = await defaultsOf(host, channel);
    return { text: describeTeams([...usableTeams(host), ...saved], team) };
  }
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

function listRuns(open: OpenRun[], command: Command): Answer {
  const quotes = open.map(({ run }) => run.task);
  const list = open
    .map(({ run, title }, index) => `${index + 1}. ${escapeMarkdown(title)}: ${statusLine(run)}`)
    .join("\n");
  if (command.name === "status")
    return { text: `Open runs in this channel, newest first:\n${list}`, quotes };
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

export function steers({ check }: Asker, { state }: OpenRun): Promise<boolean> {
  return check((rules, visitor) => maySteer(rules, visitor, state));
}

export async function answerInThread(
  host: Host,
  { thread, run, title }: OpenRun,
  command: Command,
  asker: Asker,
): Promise<Answer> {
  const quotes = [run.task];
  const name = `“${escapeMarkdown(title)}”`;
  if (command.name === "status") return { text: `${name}\n${describeStatus(run)}`, quotes };
  const text = textOf(command);
  await sendOrder(host, thread, asker, { text });
  return { text: `Sent \`${text}\` to ${name}.`, quotes };
}

export async function sendOrder(
  host: Host,
  { id, platform, address }: Thread,
  asker: Asker,
  what: Pick<Order, "text" | "scope">,
): Promise<void> {
  const { outsider, server, groups, direct } = asker.visitor;
  const origin = { outsider, server, groups };
  const order: Order = { kind: "order", ...what, author: asker.author, origin, direct };
  const isNew = await host.store.enqueue(platform, address, `order:${asker.id}`, order);
  if (isNew !== undefined) host.wake(id);
}

function textOf(command: Command): string {
  if (command.name === "save") return `save as ${command.team}`.trim();
  return command.name === "budget" ? `budget ${command.amount.slice(0, 30)}`.trim() : command.name;
}
