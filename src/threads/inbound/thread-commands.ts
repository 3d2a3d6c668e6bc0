import { escapeMarkdown } from "../../delivery/escape.ts";
import { describeStatus } from "../../delivery/status.ts";
import { formatTranscript } from "../../delivery/transcript.ts";
import type { Order } from "../../ports/store.ts";
import { ABOUT_ESTIMATES } from "../../team/budget/spend.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, type Run } from "../../team/log/state.ts";
import type { Person, Verdict } from "../../team/message.ts";
import { shelve } from "../../team/shelf.ts";
import { saveTeam } from "../planning/saved-teams.ts";
import { failWrapUp, isWrappingUp } from "../wrap-up.ts";
import { judge, mayAnswer, type Pending, pendingFor } from "./answers.ts";
import { prepareBudget } from "./budget.ts";
import { answerInChannel, isAboutRun } from "./channel-commands.ts";
import { findRepo } from "./channel-defaults.ts";
import { type Asker, type Decide, type Desk, notice } from "./desk.ts";
import { dismissalOf } from "./follow-ups.ts";
import { type Command, parseCommand, Refusal } from "./parse-command.ts";
import { isSpent, TRANSCRIPT } from "./presses.ts";

const STALE_BUTTON =
  "That button was used already or belongs to an earlier step, so it did nothing.";
const FINISHED =
  "This run has finished. Mention me with what should change, and the team picks it up again.";

/** A command given by mention. */
export async function prepareCommand(
  desk: Desk,
  command: Command,
  asker: Asker,
  topLevel: boolean,
): Promise<Decide> {
  if (!isAboutRun(command) || (topLevel && !currentRun(desk.state))) {
    const { thread } = desk.held.thread.address;
    const { text, buttons, quotes } = await answerInChannel(desk.host, command, asker, thread);
    return () => [notice(text, { choices: buttons, quotes, inChannel: topLevel })];
  }
  return prepareRunCommand(desk, command, asker);
}

/** A slash command or a click. */
export async function prepareOrder(desk: Desk, order: Order, asker: Asker): Promise<Decide> {
  const { text, author, scope } = order;
  const command = parseCommand(text);
  const log = scope === undefined ? [] : await desk.host.store.events(desk.held.thread.id);
  const isStale = (): boolean =>
    scope !== undefined && isSpent({ action: command?.name ?? text, scope }, log, desk.state);
  const sayStale = (): Event[] => {
    const once = `stale-${scope}-${text}`;
    return currentRun(desk.state)?.noticesGiven.has(once) ? [] : [notice(STALE_BUTTON, { once })];
  };
  if (isStale()) return sayStale;
  const decide = command && (await prepareRunCommand(desk, command, asker, scope));
  return () => {
    const run = currentRun(desk.state);
    if (!run || isStale()) return sayStale();
    if (decide) return decide();
    if (text === "refuse") return giveVerdict(run, author, "rejected", scope);
    if (run.status !== "finished" && !run.inquiry) pendingVerdict(run, author, scope);
    return [{ type: "changes.invited", person: author }];
  };
}

async function prepareRunCommand(
  desk: Desk,
  command: Command,
  asker: Asker,
  scope?: number,
): Promise<Decide> {
  const run = currentRun(desk.state);
  if (!run)
    throw new Refusal("There is no run in this thread. Mention me with a task to start one.");
  if (command.name === "save") return saveTeam(desk, command.team, asker);
  if (command.name === "log") return prepareLog(desk);
  const setBudget =
    command.name === "budget" && run.status !== "finished"
      ? await prepareBudget(desk.host, run, command.amount, asker)
      : undefined;
  return () => {
    if (command.name === "status") return [notice(describeStatus(run))];
    if (command.name === "mute" || command.name === "unmute")
      return [{ type: "muted", muted: command.name === "mute" }];
    if (command.name === "approve") return approve(desk, run, asker.author, scope);
    const isHalt = command.name === "stop" || command.name === "finish";
    if (isHalt && isWrappingUp(run))
      return [failWrapUp(run, `${escapeMarkdown(asker.author.name)} stopped the wait.`)];
    if (run.status === "finished" && command.name === "finish")
      return [notice(FINISHED, { once: dismissalOf(run) })];
    if (run.status === "finished") throw new Refusal(FINISHED);
    return setBudget?.() ?? steer(run, command, asker.author);
  };
}

async function prepareLog({ host, held, state }: Desk): Promise<Decide> {
  const bytes = Buffer.from(formatTranscript(await host.store.events(held.thread.id)));
  const file = await shelve(held.shelf, { name: TRANSCRIPT, bytes, mediaType: "text/markdown" });
  const quotes = state.messages.filter(({ person }) => person).map(({ id }) => id);
  const text = "The transcript so far, with every choice of speaker and every tool call:";
  return () => [notice(text, { files: [file], quotes })];
}

function steer(run: Run, command: Command, by: Person): Event[] {
  const name = escapeMarkdown(by.name);
  switch (command.name) {
    case "finish":
      return [{ type: "run.finished", reason: `${name} finished the run`, by }];
    case "stop": {
      if (run.status === "paused")
        throw new Refusal("The run is paused already. Mention me with `resume` to carry on.");
      const reason = `${name} stopped the run.${run.calls.size > 0 ? ` ${ABOUT_ESTIMATES}` : ""}`;
      return [{ type: "run.paused", cause: "stopped", reason, by }];
    }
    case "resume":
      if (run.status !== "paused")
        throw new Refusal(`The run is not paused.\n${describeStatus(run)}`);
      return [{ type: "run.resumed", by }];
    default:
      return [];
  }
}

function approve({ host, held }: Desk, run: Run, by: Person, scope: number | undefined): Event[] {
  if (run.publication !== "offered") return giveVerdict(run, by, "approved", scope);
  // The offer may be older than the settings.
  if (run.repo && !host.chat.operator) findRepo(host, held.thread.address.channel, run.repo);
  const approved: Event = { type: "publish.approved", by };
  // The pull request is opened after an inquiry, and a paused one might never end.
  if (run.status !== "paused") return [approved];
  return [{ type: "run.finished", reason: "The pull request was approved" }, approved];
}

function giveVerdict(run: Run, by: Person, verdict: Verdict, scope: number | undefined): Event[] {
  const events = judge(pendingVerdict(run, by, scope), by, verdict);
  return run.status === "paused" ? [{ type: "run.resumed", by }, ...events] : events;
}

function pendingVerdict(run: Run, person: Person, scope = 0): Pending {
  const question = run.questions.get(scope);
  const pending = question ? { id: scope, question } : pendingFor(run, person);
  if (!pending || pending.question.kind === "answer")
    throw new Refusal("Nothing here is waiting for approval.");
  if (!mayAnswer(pending.question, person)) {
    throw new Refusal(
      `This review is for the person named above, so ${escapeMarkdown(person.name)} cannot give it.`,
    );
  }
  return pending;
}
