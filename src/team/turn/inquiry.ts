/** A reply to a finished run that may be only a question. One call answers it or hands it on. */
import { z } from "zod";
import type { ActionContext, ActionResult } from "../action-context.ts";
import { lastOffered } from "../conversation/earlier-asks.ts";
import type { Action, Role } from "../definitions.ts";
import { type Event, FINISH } from "../log/events.ts";
import { messagesAfter, type Run, type ThreadState } from "../log/state.ts";
import { type Message, rolesCalled, USER_REQUIREMENT } from "../message.ts";
import type { Journal } from "../runtime/journal.ts";
import { Halt, type Runtime } from "../runtime/runtime.ts";
import { callOn, unreadMessages } from "../supervisor/waking.ts";
import { listOf } from "../text/text.ts";
import { usesWorkspace } from "../tool-calls/tool-calls.ts";
import { act } from "./act.ts";
import type { Actor } from "./actor.ts";
import { IS_PASS, PASS } from "./debate-turn.ts";
import { isSubmit } from "./submit.ts";

/** In place of a role's name in a hand-off: the message is for the whole team to act on. */
const REQUEST = "REQUEST";
const NOTHING = "NOTHING";
/** Words and not a schema, since a change of tools would lose the provider's cache of the conversation. */
const SIGNAL = new RegExp(`^\\W*(?:(${REQUEST}|${NOTHING})\\W*|${PASS} (.{1,64}))$`);
/** These would change the deliverable or its proof, or start other roles' work. */
const NOT_FOR_ANSWERS: unknown[] = ["files", "evidence", "delegate", "ask"];
const OFFER = ["read_file", "search_files", "shell", "run_tests", "attach_file"];

const PROMPT = `The team's work is finished, and a person has just written.{limits}
- If they ask a question, your reply is the answer, as brief as it allows.
- If they want any work done or changed, even in the form of a question, or accept an offer to do so, \
do none of it now: reply with the one word ${REQUEST}, and the team starts on it.
- If they want nothing from the team, as with thanks, a remark or their acceptance of the result, reply with the one word ${NOTHING}.`;

/** Where a request is planned afresh, it can be given another repository. */
const BEYOND_REACH = `A question about a repository that you do not have is a ${REQUEST} too.`;

const AT_REVIEW = `The work waits for a person's review, and you have just been asked something.{limits}
Your reply is the answer, as brief as it allows. Redo nothing. \
If they want a change, say what you would do, and that the reviewer can ask for it with "Request changes".`;

const RESULT_STANDS = "👍 The result stands, and no more work starts.";

export const APPROVAL_OVERTAKEN =
  "The pull request was not opened, because the team has been asked for more. Its next closing message offers it again.";

/** What an inquiry does between turns. It needs no supervisor. */
export function steerInquiry(runtime: Runtime): Event[] {
  const { env, run } = runtime;
  const said = messagesAfter(env.state, run.id).filter(({ person, quiet }) => person && !quiet);
  const request = said.find(({ causeBy }) => causeBy === USER_REQUIREMENT);
  const handOffs = [...run.handOffs.values()];
  const isHandedOn = handOffs.includes(REQUEST);
  const next = isHandedOn ? [] : handOffs[0] ? handOffs : answerers(runtime);
  if (next.length > 0)
    return [{ type: "route", next, reason: "A person has replied to the finished work" }];

  const task = request ?? (isHandedOn ? unanswered(runtime, said) : undefined);
  if (!task) {
    const reason = "Nothing was asked of the team but an answer";
    // Someone who addressed the team is not left without a word.
    const isAnswered = messagesAfter(env.state, run.id).some(
      ({ person, turn }) => !person && turn !== undefined,
    );
    const word: Event[] =
      isAnswered || run.inquiry?.isPlain ? [] : [{ type: "notice", text: RESULT_STANDS }];
    return [...word, { type: "route", next: [FINISH], reason }, { type: "run.finished", reason }];
  }
  const team = run.inquiry?.team ?? run.team;
  const confirmed: Event = { type: "run.confirmed", task: task.id, team };
  if (run.publication !== "approved") return [confirmed];
  return [{ type: "notice", text: APPROVAL_OVERTAKEN }, confirmed];
}

/** The first message that the last round was for. */
function unanswered({ run }: Runtime, said: Message[]): Message | undefined {
  const lastRound = run.ended.at(-1)?.start;
  const roundBefore = run.ended.findLast(({ start }) => start !== lastRound)?.start ?? 0;
  return said.find(({ seq }) => seq > roundBefore) ?? said.at(-1);
}

function agentsOf({ team }: Runtime): Role[] {
  return team.roles.filter(({ human }) => !human);
}

function isQuestion(message: Message | undefined): boolean {
  return message !== undefined && message.causeBy !== USER_REQUIREMENT;
}

function answerers(runtime: Runtime): string[] {
  const named = agentsOf(runtime).filter((role) => isQuestion(callOn(runtime, role)));
  if (named.length > 0) return named.map(({ name }) => name);
  const { env, run } = runtime;
  const expert = unreadMessages(runtime).some(isQuestion) && expertOf(env.state, run);
  return expert ? [expert] : [];
}

/** Whoever wrote the files, or else gave the result. In an inquiry it can pass the question on. */
export function expertOf(state: ThreadState, run: Run): string | undefined {
  const agents = run.team.roles.filter(({ human }) => !human);
  const turns = (run.about ?? run).ended;
  const writers = agents.filter(({ name }) =>
    turns.some(({ role, changedFiles }) => role === name && changedFiles),
  );
  const mender = writers.find(({ watch }) => watch.some((cause) => cause.endsWith(".rejected")));
  const result = state.messages.findLast(
    ({ from, person, verdict, quiet }) =>
      !person && !verdict && !(quiet && !run.inquiry) && agents.some(({ name }) => name === from),
  );
  return (mender ?? writers[0])?.name ?? result?.from ?? agents[0]?.name;
}

/** A role's turn in an inquiry, in place of its own actions. */
export async function answer(journal: Journal, actor: Actor): Promise<ActionResult[]> {
  const { runtime, turn } = journal;
  const others = mayPassTo(runtime, actor.role);
  let next: string | undefined;
  const run = async (context: ActionContext): Promise<ActionResult | undefined> => {
    const text = await askRole(runtime, context, others);
    const [, word, name] = signalIn(text) ?? [];
    if (word === NOTHING || (runtime.team.debate && IS_PASS.test(text))) return undefined;
    const colleague = others.find((each) => each === name?.replace(/[.*_`\s]+$/, ""));
    if (text && !word && !colleague) return { text, quiet: true };
    next = colleague ?? REQUEST;
    return undefined;
  };
  try {
    await act(
      journal,
      { ...actor, calledBy: undefined },
      { ...answerAction(journal, actor.role), run },
    );
  } catch (error) {
    // Until a tool has run, nothing says that it was a question, and a request must not be lost.
    const hasBegun = [...turn.steps.values()].some(({ result }) => result);
    if (error instanceof Halt || runtime.signal.aborted || hasBegun) throw error;
    next = REQUEST;
  }
  return [{ text: "", next }];
}

/** The answer wakes no watcher, so the review stays open on the same work. */
export async function answerAtReview(journal: Journal, actor: Actor): Promise<ActionResult[]> {
  const run = async (context: ActionContext): Promise<ActionResult> => ({
    text: await askRole(journal.runtime, context, []),
    quiet: true,
  });
  const action = { ...answerAction(journal, actor.role), prompt: AT_REVIEW, run };
  await act(journal, { ...actor, calledBy: undefined }, action);
  return [];
}

/** The role's own tools, but for those that write. It gains none, since a team may keep its web and its files apart. */
function answerAction(journal: Journal, { actions }: Role): Action {
  const { run } = journal.runtime;
  const own = actions.flatMap(({ tools = [] }) => tools);
  const hasFiles = actions.some(usesWorkspace);
  const tools = own.filter((entry) => !NOT_FOR_ANSWERS.includes(entry));
  const all = [...new Set([...(hasFiles ? ["repo"] : []), ...tools])];
  const prompt = run.inquiry?.team ? `${PROMPT}\n${BEYOND_REACH}` : PROMPT;
  const offer = lastOffered(journal)?.map(({ name }) => name) ?? OFFER;
  const limits = [
    offer.some((name) => isSubmit({ name })) &&
      " This turn ends with a plain reply, not with submit.",
    own.includes("files") && " Change no files.",
    hasFiles &&
      offer.includes("attach_file") &&
      " A wish to have something as a file is a question: answer it with attach_file.",
    own.some((entry) => entry === "shell" || entry === "test") &&
      " Commands run in a copy that is thrown away.",
  ];
  const inputs = { limits: limits.filter(Boolean).join("") };
  return { name: "Answer", prompt, inputs, tools: all, offer, throwaway: true };
}

/** Only the first role passes it on, so that it cannot go round in a circle. */
function mayPassTo(runtime: Runtime, role: Role): string[] {
  const { env, run } = runtime;
  const isNamed = messagesAfter(env.state, run.id).some(
    (message) => message.id === run.task && rolesCalled(message).length > 0,
  );
  if (isNamed || run.ended.length > 0) return [];
  return agentsOf(runtime).flatMap(({ name }) => (name === role.name ? [] : name));
}

/** A model may put a sentence before or after the word. */
function signalIn(text: string): RegExpExecArray | null {
  const lines = text.split("\n");
  return (
    SIGNAL.exec(lines[0] ?? "") ?? (lines.length <= 3 ? SIGNAL.exec(lines.at(-1) ?? "") : null)
  );
}

/** A role that is used to `submit` may call it all the same, and then its text is the reply. */
async function askRole(
  { run }: Runtime,
  context: ActionContext,
  others: string[],
): Promise<string> {
  const pass =
    others.length > 0
      ? `\nIf only a colleague can answer, reply with ${PASS} and their name. They are ${listOf(others)}.`
      : "";
  const schema = z.object({ text: z.string().optional() });
  const { text = "" } = await context.askFor<z.output<typeof schema>>(
    schema,
    `${context.prompt}{pass}`,
    {
      inputs: { pass },
      plain: (text) => ({ text }),
      stream: !run.inquiry?.isPlain,
    },
  );
  return text.trim();
}
