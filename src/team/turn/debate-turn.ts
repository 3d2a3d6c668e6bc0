/** What a role is told when it speaks during a debate, and what becomes of its reply. */
import type { ActionResult } from "../action-context.ts";
import { isDebater } from "../definitions.ts";
import { FINISH } from "../log/events.ts";
import { openDebate } from "../log/fold-debate.ts";
import { messagesAfter } from "../log/state.ts";
import type { Message } from "../message.ts";
import { isOwn } from "../prompt/transcript.ts";
import type { Journal } from "../runtime/journal.ts";
import { watchesDebate } from "../supervisor/debate.ts";
import { wokenRoles } from "../supervisor/waking.ts";
import { listOf } from "../text/text.ts";

export const PASS = "PASS";
export const IS_PASS = new RegExp(`^[\\s*_\`"]*${PASS}[\\s*_\`".]*$`, "i");

/** The result of a turn that has nothing to post. */
export const PASSED: ActionResult = { text: "", quiet: true };

const OPENING = `This is your opening in a debate. {others} write theirs at the same time, and none \
of you sees another's. Take a position, and give your strongest reasons for it.`;

const REOPENING = `The debate is open again, because of what has been written since your last post. \
{others} answer at the same time, unseen. If it is a new question, take a position on it. Otherwise say \
only what it changes in your view. If a person objects to your view, or wants to hear from you, answer them even if your view is unchanged. \
If it changes nothing and asks nothing of you, reply with the one word ${PASS}, and nothing is posted.`;

const ANSWER = `This is a round of answers in the debate{last}. Take the point that matters most \
against your view, from a colleague or a person, and answer it to them: "NAME, …". Bring \
something new, such as a fact, a flaw or a better option, and repeat nothing that has been said. If \
your mind has changed, say so plainly: who changed it, with what, and what you hold now. Never give \
way just to agree. If you have nothing new and your mind is unchanged, reply with the one word \
${PASS}, and nothing is posted.`;

const NOTHING_TO_ADD = "I have nothing to add to what I wrote above, so it stands.";

const ASIDE = "The debate is not over, so only answer them, briefly.";
const ASIDE_OR_PASS = `${ASIDE} If they ask for your own part of the work, reply with the one word ${PASS}: your turn for that comes when the debate ends.`;

/** Undefined for a turn that has nothing to do with a debate. */
export function debateBrief(journal: Journal, calledBy: Message | undefined): string | undefined {
  const { team } = journal.runtime;
  const { role, debateRound } = journal.turn;
  const canPass = mayPass(journal, calledBy);
  if (isAside(journal, calledBy)) return canPass ? ASIDE_OR_PASS : ASIDE;
  if (!team.debate) return undefined;
  if (debateRound === undefined) return isWatcher(journal) ? aboutPasses(journal) : undefined;
  const others = listOf(team.debate.roles.filter((name) => name !== role));
  if (debateRound === 0) return (canPass ? REOPENING : OPENING).replace("{others}", () => others);
  return ANSWER.replace("{last}", debateRound === team.debate.rounds ? ", and your last" : "");
}

/** Passes are not posted, so whoever sums the debate up would take them for absence. */
function aboutPasses({ runtime: { env, run, team } }: Journal): string | undefined {
  const { debate } = run;
  if (!debate) return undefined;
  const posts = messagesAfter(env.state, debate.start);
  const passed = (team.debate?.roles ?? []).filter((name) => {
    const last = run.ended.findLast(({ role, start }) => role === name && start >= debate.start);
    return last && !posts.some(({ turn }) => turn === last.id);
  });
  if (passed.length === 0) return undefined;
  return (
    `${listOf(passed)} had a turn in this debate and had nothing to add, so their earlier posts are still their views. ` +
    "If a person has objected and nobody has answered, answer them yourself."
  );
}

function isWatcher({ runtime: { team }, turn }: Journal): boolean {
  return team.roles.some((role) => role.name === turn.role && watchesDebate(team, role));
}

/** Whether it is a pass where a person is owed a word. A judge's PASS on new arguments is a verdict. */
function isOutOfTurn(journal: Journal, calledBy: Message | undefined): boolean {
  const { runtime, turn } = journal;
  const posts = runtime.env.state.messages.filter(({ person, quiet }) => !person && !quiet);
  if (!posts.some((post) => isOwn(post, turn.role))) return false;
  if (isDebater(runtime.team, turn.role)) return true;
  return isWatcher(journal) && (calledBy !== undefined || posts.at(-1)?.from === turn.role);
}

/** A pass is not posted, and an answer to a person in the middle of a debate wakes no other role. */
export function inDebate(
  journal: Journal,
  calledBy: Message | undefined,
  result: ActionResult,
): ActionResult {
  const isPass = IS_PASS.test(result.text) && !result.files?.length;
  if (isPass && mayPass(journal, calledBy)) return PASSED;
  const stands = isPass && isOutOfTurn(journal, calledBy);
  const said = stands ? { ...result, text: NOTHING_TO_ADD, quiet: true } : result;
  if (!isAside(journal, calledBy)) return said;
  return { ...said, quiet: true, next: said.next === FINISH ? undefined : said.next };
}

/**
 * Whether a person has named a debater, or a role that waits for the debate, before it is over.
 * Other roles do their usual work when they are named.
 */
function isAside(journal: Journal, calledBy: Message | undefined): boolean {
  const { runtime, turn } = journal;
  const { team, run } = runtime;
  if (!calledBy || turn.debateRound !== undefined) return false;
  if (isDebater(team, turn.role)) return openDebate(run) !== undefined;
  const isDue =
    openDebate(run) || wokenRoles(runtime).some(({ role }) => isDebater(team, role.name));
  return Boolean(isDue) && isWatcher(journal);
}

function mayPass(journal: Journal, calledBy: Message | undefined): boolean {
  const { runtime, turn } = journal;
  if (isAside(journal, calledBy)) return !isDebater(runtime.team, turn.role);
  if (calledBy || turn.debateRound === undefined) return false;
  // A role that has given its view in this thread need not give it again.
  const isEarlier = (message: Message): boolean =>
    isOwn(message, turn.role) && message.seq < turn.start;
  return turn.debateRound > 0 || runtime.env.state.messages.some(isEarlier);
}
