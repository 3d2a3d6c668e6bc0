import type { ActionContext, ActionResult } from "../action-context.ts";
import type { Action, Role } from "../definitions.ts";
import { HUMAN } from "../log/events.ts";
import { messagesAfter } from "../log/state.ts";
import { subtaskOf } from "../log/subtasks.ts";
import type { Journal } from "../runtime/journal.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { wakeReason } from "../teams/watching.ts";
import { watchParsedCode } from "../text/code-blocks.ts";
import { listOf } from "../text/text.ts";
import { peopleOf } from "../tool-calls/delegate.ts";
import { resolveTools } from "../tool-calls/tool-calls.ts";
import { type Actor, promptOf } from "./actor.ts";
import { createContext } from "./create-context.ts";
import { inDebate, PASSED } from "./debate-turn.ts";
import { checked, publish, waitingFiles } from "./publish.ts";
import { askForReview } from "./turn-results.ts";
import { VERDICT_REQUEST } from "./verdict.ts";

/** Runs one action and publishes its result. `note` is the role's own plan for this step. */
export async function act(
  journal: Journal,
  actor: Actor,
  action: Action,
  note = "",
): Promise<ActionResult | undefined> {
  const { runtime } = journal;
  const { role } = actor;
  if (role.human) {
    // src/threads publishes the person's answer, in the same append that records it.
    const people = peopleOf(role);
    const own = action.prompt ?? action.description;
    const text = own ?? "Please review the work above.";
    const review = { kind: "review" as const, from: role.name, action: action.name, text, people };
    await journal.ask(review, own ? undefined : whoseWork(journal, role));
    return undefined;
  }
  const branch = journal.branch();
  const languages = new Map<string, string>();
  const result = await branch.contain(async () => {
    const context = createContext(branch, actor, action, await resolveTools(branch, action), note);
    const output = await watchParsedCode(languages, async () =>
      action.run ? action.run(context) : runByPrompt(runtime, action, context),
    );
    journal.throwIfHalted();
    if (output === undefined) return undefined;
    return inDebate(journal, actor.calledBy, checked(runtime, action, output));
  });
  const resultOf = subtaskOf(runtime.run, journal.turn.id)?.id;
  const isOnlyHandOff = result?.next && !result.text && !result.files && resultOf === undefined;
  // A hand-off is logged with the end of the turn, so that a crash cannot part them.
  if (!result || result.handTo || result === PASSED || (isOnlyHandOff && result.next !== HUMAN)) {
    if (waitingFiles(journal).length > 0) {
      await publish(branch.aside("attached"), actor, action.name, { text: "", quiet: true });
    }
    return result;
  }
  // A sub-task's result is for the role that asked, so it wakes no watcher.
  const delivery = resultOf === undefined ? {} : { resultOf, quiet: true };
  const language = action.run && languages.get(result.text.trim());
  await publish(journal, actor, action.name, { ...result, ...delivery, language });
  return result;
}

/** Names the authors of what the seat watches, or else the last speaker. */
function whoseWork({ runtime: { env, run } }: Journal, seat: Role): string | undefined {
  const posts = messagesAfter(env.state, run.id).filter(({ person, quiet }) => !person && !quiet);
  const watched = posts.filter((post) => wakeReason(seat, post));
  const authors = new Set((watched.length > 0 ? watched : posts.slice(-1)).map(({ from }) => from));
  return authors.size > 0 ? `It is the latest from ${listOf([...authors])}.` : undefined;
}

async function runByPrompt(
  runtime: Runtime,
  action: Action,
  context: ActionContext,
): Promise<ActionResult> {
  const isJudged = runtime.team.roles.some(({ watch }) =>
    watch.some((cause) => cause.startsWith(`${action.name}.`)),
  );
  if (!isJudged) return { text: await context.ask(undefined, { stream: true }) };
  const prompt = `${promptOf(action)}\n\n${VERDICT_REQUEST}`;
  const review = await askForReview(context, prompt, { handOff: false });
  const { text } = review;
  if (review.verdict || !text) return review;
  const question = `You wrote this review:\n{review}\n\nDoes it approve the work? ${VERDICT_REQUEST}`;
  const options = { inputs: { review: text }, messages: [], tools: false, stream: false };
  const { verdict } = await askForReview(context, question, { ...options, handOff: false });
  return { text, verdict };
}
