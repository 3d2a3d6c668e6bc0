import type { IncomingMessage } from "../../ports/chat.ts";
import { currentRun, findMessage, type Run, type ThreadState } from "../../team/log/state.ts";
import type { Given } from "../commands/command.ts";
import { helpText } from "../commands/help.ts";
import { prepareCommand } from "../commands/in-thread.ts";
import { readNearMiss } from "../commands/near-misses.ts";
import { parseCommand } from "../commands/parse.ts";
import { TYPED_COMMANDS } from "../commands/table.ts";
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
import { type Asker, type Decide, type Desk, notice, quietly } from "../runs/context.ts";
import { messageFrom, readTerms, startRun } from "../runs/start-run.ts";
import { storeFiles } from "./attachments.ts";
import { refusing } from "./corrections.ts";
import { duringRun } from "./during-run.ts";
import { afterWork, isAfterWork } from "./follow-ups.ts";
import { readHistory } from "./history.ts";
import { tooLong } from "./length.ts";
import { repoAnswerIn } from "./repo-answer.ts";
import { readOptions } from "./task-options.ts";

const FOR_EARLIER_RUN = "That was written before this run began, so it did nothing.";

/** What a person's message means, by the state of the thread's run. */
export async function prepareMessage(
  desk: Desk,
  mail: IncomingMessage,
  asker: Asker,
): Promise<Decide> {
  const { host, held, state, hurry } = desk;
  const { author, start } = mail;
  const body = withoutBot(mail.text);
  const mentioned = isForBot(mail);
  if (!start && isAside(mail.text, mail.direct)) return () => [];
  const previous = currentRun(state);
  if (!previous && !mentioned) return () => [];
  const excess = tooLong(mail.text);
  if (excess) throw new Refusal(excess);

  // A mention of a person calls on the role of that name, unless it was picked to reach that person.
  const namesakes = mail.mentions.filter(
    ({ id }) => mentioned || host.chat.mentionsByName || id === author.id,
  );
  const called = calledRole(withNames(body, { mentions: namesakes }), previous?.team.roles ?? []);
  const exact = start
    ? undefined
    : commandIn(previous, mail, mentioned ? body : undefined, called?.rest);
  const near = start || exact ? undefined : readNearMiss(mail, previous, called?.rest);
  if (near?.kind === "hint") throw new Refusal(near.text);
  const command = near?.kind === "command" ? near.command : exact;
  if (command && isForEarlierRun(state, command, mail)) throw new Refusal(FOR_EARLIER_RUN);
  if (command) return prepareCommand(desk, command, asker, mail.topLevel);

  const repoAnswer = repoAnswerIn(desk, body);
  const { options, task, hints } = repoAnswer
    ? { options: {}, task: body, hints: [] }
    : await readOptions(desk, mail, body, called !== undefined);
  if (!task && mail.files.length === 0) {
    return () => (mentioned ? [notice(helpText(TYPED_COMMANDS), refusing(mail))] : []);
  }
  const terms = await readTerms(desk, mail, options, asker);
  const { files, notices } = await storeFiles(host.chat, held.blobs, mail, hurry);
  const history = previous || mail.topLevel ? [] : await readHistory(desk, mail);
  const message = messageFrom(mail, withNames(task, mail), files);

  return () => {
    const run = currentRun(state);
    const isForPerson = opensWithPerson(mail.text) && !mentioned && !called;
    const isInvited = state.changesFrom?.id === author.id && !isForPerson;
    const isAddressed = mentioned || called !== undefined || isInvited;
    if (!run) return [...history, ...startRun(desk, terms, message), ...notices];
    if (isForPerson) return [quietly(message), ...notices];
    const reply = {
      mail,
      message: { ...message, ...callsOf(called) },
      words: called?.rest ?? task,
      isMention: mentioned,
      isAddressed,
    };
    const isNoteDue = near?.kind === "note" && !run.noticesGiven.has(near.once ?? "");
    const notes = isNoteDue ? [notice(near.text, { once: near.once })] : hints;
    if (isAfterWork(run)) return [...afterWork(desk, run, terms, reply), ...notices, ...notes];
    if (state.muted && !isAddressed) return [quietly(message), ...notices, ...notes];
    const chosen = repoAnswer ? [repoAnswer] : [];
    return [...chosen, ...duringRun(state, run, reply), ...notices, ...notes];
  };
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
