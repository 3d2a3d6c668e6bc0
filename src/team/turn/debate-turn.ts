/** What a role is told when it speaks during a debate, and what becomes of its reply. */
import type { ActionResult } from "../action-context.ts";
import { isDebater } from "../definitions.ts";
import { FINISH } from "../log/events.ts";
import { openDebate } from "../log/fold-debate.ts";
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
only what it changes in your view. If it changes nothing and asks nothing of you, reply with the one word ${PASS}, and nothing is posted.`;

const ANSWER = `This is a round of answers in the debate{last}. Take the point that matters most \
against your view, from a colleague or a person, and answer it to them: "NAME, …". Bring \
something new, such as a fact, a flaw or a better option, and repeat nothing that has been said. If \
your mind has changed, say so plainly: who changed it, with what, and what you hold now. Never give \
way just to agree. If you have nothing new and your mind is unchanged, reply with the one word \
${PASS}, and nothing is posted.`;

const ASIDE = "The debate is not over, so only answer them, briefly.";
const ASIDE_OR_PASS = `${ASIDE} If they ask for your own part of the work, reply with the one word ${PASS}: your turn for that comes when the debate ends.`;

/** Undefined for a turn that has nothing to do with a debate. */
export function debateBrief(journal: Journal, calledBy: Message | undefined): string | undefined {
  const { team } = journal.runtime;
  const { role, debateRound } = journal.turn;
  const canPass = mayPass(journal, calledBy);
  if (isAside(journal, calledBy)) return canPass ? ASIDE_OR_PASS : ASIDE;
  if (!team.debate || debateRound === undefined) return undefined;
  const others = listOf(team.debate.roles.filter((name) => name !== role));
  if (debateRound === 0) return (canPass ? REOPENING : OPENING).replace("{others}", () => others);
  return ANSWER.replace("{last}", debateRound === team.debate.rounds ? ", and your last" : "");
}

/** A pass is not posted, and an answer to a person in the middle of a debate wakes no other role. */
export function inDebate(
  journal: Journal,
  calledBy: Message | undefined,
  result: ActionResult,
): ActionResult {
  if (mayPass(journal, calledBy) && IS_PASS.test(result.text) && !result.files?.length) {
    return PASSED;
  }
  if (!isAside(journal, calledBy)) return result;
  return { ...result, quiet: true, next: result.next === FINISH ? undefined : result.next };
}

/**
 * Whether a person has named a debater, or a role that waits for the debate, before it is over.
 * Other roles do their usual work when they are named.
 */
function isAside({ runtime, turn }: Journal, calledBy: Message | undefined): boolean {
  const { team, run } = runtime;
  if (!calledBy || turn.debateRound !== undefined) return false;
  if (isDebater(team, turn.role)) return openDebate(run) !== undefined;
  const isDue =
    openDebate(run) || wokenRoles(runtime).some(({ role }) => isDebater(team, role.name));
  return (
    Boolean(isDue) &&
    team.roles.some((role) => role.name === turn.role && watchesDebate(team, role))
  );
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
