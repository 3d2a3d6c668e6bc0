import type { IncomingMessage } from "../../ports/chat.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun, findMessage, type Run, type ThreadState } from "../../team/log/state.ts";
import { isPlanning } from "../../team/teams/planning.ts";
import type { Asker } from "../access/lookups.ts";
import { findRepo } from "../channel/choices.ts";
import type { Given } from "../commands/command.ts";
import { helpText } from "../commands/help.ts";
import { prepareCommand } from "../commands/in-thread.ts";
import { readNearMiss } from "../commands/near-misses.ts";
import { parseCommand } from "../commands/parse.ts";
import { TYPED_COMMANDS } from "../commands/registry.ts";
import {
  calledRole,
  callsOf,
  isAside,
  isForBot,
  opensWithPerson,
  withNames,
  withoutBot,
} from "../parsing/mentions.ts";
import { parseOptions } from "../parsing/options.ts";
import { Refusal, tooLong } from "../refusal.ts";
import { type Decide, notice, quietly, type ThreadContext } from "../runs/context.ts";
import { startRun } from "../runs/start-run.ts";
import { readTerms } from "../runs/terms.ts";
import { isAfterWork } from "../wrap-up.ts";
import { readContent, unreadNotices } from "./content.ts";
import { refusing } from "./corrections.ts";
import { duringRun } from "./during-run.ts";
import { afterWork } from "./follow-ups.ts";
import { readAnswered, readHistory } from "./history.ts";
import { readOptions } from "./task-options.ts";

const FOR_EARLIER_RUN = "That was written before this run began, so it did nothing.";

/** What a person's message means, by the state of the thread's run. */
export async function prepareMessage(
  context: ThreadContext,
  incoming: IncomingMessage,
  asker: Asker,
): Promise<Decide> {
  const { host, state } = context;
  const { author, isLiteral } = incoming;
  const body = withoutBot(incoming.text);
  const mentioned = isForBot(incoming);
  if (!isLiteral && isAside(incoming.text, incoming.direct)) return () => [];
  const previous = currentRun(state);
  if (!previous && !mentioned) return () => [];
  const excess = tooLong(incoming.text);
  if (excess) throw new Refusal(excess);

  // A mention of a person calls on the role of that name, unless it was picked to reach that person.
  const namesakes = incoming.mentions.filter(
    ({ id }) => mentioned || host.chat.mentionsByName || id === author.id,
  );
  const called = calledRole(withNames(body, { mentions: namesakes }), previous?.team.roles ?? []);
  const exact = isLiteral
    ? undefined
    : commandIn(previous, incoming, mentioned ? body : undefined, called?.rest);
  const near =
    isLiteral || exact ? undefined : readNearMiss(host.chat, incoming, previous, called?.rest);
  if (near?.kind === "hint") throw new Refusal(near.text);
  const command = near?.kind === "command" ? near.command : exact;
  if (command && isForEarlierRun(state, command, incoming)) throw new Refusal(FOR_EARLIER_RUN);
  if (command) return prepareCommand(context, command, asker, incoming.topLevel);

  const repoAnswer = repoAnswerIn(context, body);
  const { options, task, hints } = repoAnswer
    ? { options: {}, task: body, hints: [] }
    : await readOptions(context, incoming, body, called !== undefined);
  if (!task && incoming.files.length === 0 && !incoming.quoted && !incoming.repliesTo) {
    const unread = unreadNotices(incoming.id, incoming);
    if (unread.length > 0) return () => unread.map((each) => ({ ...each, ...refusing(incoming) }));
    return () =>
      mentioned ? [notice(helpText(TYPED_COMMANDS, host.chat), refusing(incoming))] : [];
  }
  const terms = await readTerms(context, asker, { options, mentions: incoming.mentions });
  const { message, notices } = await readContent(context, incoming, task);
  const answered = await readAnswered(context, incoming);
  const history = previous || incoming.topLevel ? [] : await readHistory(context, incoming);

  const decide: Decide = () => {
    const run = currentRun(state);
    const isForPerson = opensWithPerson(incoming.text) && !mentioned && !called;
    const isInvited = state.changesFrom?.id === author.id && !isForPerson;
    const isAddressed = mentioned || called !== undefined || isInvited;
    if (!run) {
      const started = startRun(context, { task: message, askedBy: author, why: "message", terms });
      return [...history, ...started, ...notices];
    }
    if (isForPerson) return [quietly(message), ...notices];
    const reply = {
      incoming,
      message: { ...message, ...callsOf(called) },
      words: called?.rest ?? task,
      isMention: mentioned,
      isAddressed,
    };
    const isNoteDue = near?.kind === "note" && !run.noticesGiven.has(near.once ?? "");
    const notes = isNoteDue ? [notice(near.text, { once: near.once })] : hints;
    if (isAfterWork(run)) return [...afterWork(context, run, terms, reply), ...notices, ...notes];
    if (state.muted && !isAddressed) return [quietly(message), ...notices, ...notes];
    const chosen = repoAnswer ? [repoAnswer] : [];
    return [...chosen, ...duringRun(context, run, reply), ...notices, ...notes];
  };
  return () => [...answered, ...decide()];
}

/** `Lead, approve` is a command only while a verdict is awaited. Otherwise it is for that role to read. */
function commandIn(
  run: Run | undefined,
  { mentions }: IncomingMessage,
  afterMention: string | undefined,
  afterRole: string | undefined,
): Given | undefined {
  const awaitsVerdict = [...(run?.questions.values() ?? [])].some(({ kind }) => kind !== "answer");
  const toRole = awaitsVerdict ? parseCommand(afterRole ?? "") : undefined;
  return (
    parseCommand(afterMention ?? "", mentions) ?? (toRole?.name === "approve" ? toRole : undefined)
  );
}

/** A command that was missed can be found after a follow-up has started the next run. */
function isForEarlierRun(state: ThreadState, command: Given, { at }: IncomingMessage): boolean {
  const run = currentRun(state);
  if (!run || at === undefined || command.about !== "run" || !command.steers) return false;
  return at < (findMessage(state, run.task)?.writtenAt ?? 0);
}

/** `repo=shop`, as the answer to a planner's question. No team has started, so it can still count. */
function repoAnswerIn({ host, held, state }: ThreadContext, body: string): Event | undefined {
  const run = currentRun(state);
  const team = run?.questions.size ? host.teams.get(run.team.name) : undefined;
  const { repo, ...others } = parseOptions(body).options;
  if (!team || !isPlanning(team) || repo === undefined || Object.keys(others).length > 0) return;
  return { type: "repo.chosen", repo: findRepo(host, held.thread.address.channel, repo) };
}
