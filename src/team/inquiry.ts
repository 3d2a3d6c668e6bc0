/** A reply to a finished run that may be only a question. One call answers it or hands it on. */
import { z } from "zod";
import { act } from "./act.ts";
import type { ActionContext, ActionResult } from "./action-context.ts";
import type { Actor } from "./actor.ts";
import type { Action, Role } from "./definitions.ts";
import { type Event, FINISH } from "./events.ts";
import type { Journal } from "./journal.ts";
import { type Message, rolesCalled, USER_REQUIREMENT } from "./message.ts";
import { Halt, type Stage } from "./stage.ts";
import { messagesAfter } from "./state.ts";
import { usesWorkspace } from "./tool-calls.ts";
import { callOn, unreadMessages } from "./waking.ts";

/** In place of a role's name in a hand-off: the message is for the whole team to act on. */
const REQUEST = "REQUEST";
/** These would change the deliverable or its proof, or start other roles' work. */
const NOT_FOR_ANSWERS: unknown[] = ["files", "evidence", "delegate", "ask"];
const OFFER = ["read_file", "search_files", "shell", "run_tests"];

const PROMPT = `The team's work is finished, and a person has just written. Do one of these:
- If they ask a question, answer it, as briefly as it allows. Your tools work on a copy that is thrown away.
- If they want any work done or changed, even in the form of a question, or accept an offer to do so, \
do none of it now: call submit with the kind "request", and the team starts on it.
- If they want nothing from the team, as with thanks or a remark, call submit with the kind "nothing".`;

/** Where a request is planned afresh, it can be given another repository. */
const BEYOND_REACH = `A question about a repository that you do not have is a "request" too.`;

const APPROVAL_OVERTAKEN =
  "The pull request was not opened, because the team has been asked for more. Its next closing message offers it again.";

/** What an inquiry does between turns. It needs no supervisor. */
export function steerInquiry(stage: Stage): Event[] {
  const { env, run } = stage;
  const said = messagesAfter(env.state, run.id).filter(({ person, quiet }) => person && !quiet);
  const request = said.find(({ causeBy }) => causeBy === USER_REQUIREMENT);
  const handOffs = [...run.handOffs.values()];
  const isHandedOn = handOffs.includes(REQUEST);
  const next = isHandedOn ? [] : handOffs[0] ? handOffs : answerers(stage);
  if (next.length > 0)
    return [{ type: "route", next, reason: "A person has replied to the finished work" }];

  const task = request ?? (isHandedOn ? unanswered(stage, said) : undefined);
  if (!task) {
    const reason = "Nothing was asked of the team but an answer";
    return [
      { type: "route", next: [FINISH], reason },
      { type: "run.finished", reason },
    ];
  }
  const team = run.inquiry?.team ?? run.team;
  const confirmed: Event = { type: "run.confirmed", task: task.id, team };
  if (run.publication !== "approved") return [confirmed];
  return [{ type: "notice", text: APPROVAL_OVERTAKEN }, confirmed];
}

/** The first message that the last round was for. */
function unanswered({ run }: Stage, said: Message[]): Message | undefined {
  const lastRound = run.ended.at(-1)?.start;
  const roundBefore = run.ended.findLast(({ start }) => start !== lastRound)?.start ?? 0;
  return said.find(({ seq }) => seq > roundBefore) ?? said.at(-1);
}

function agentsOf({ team }: Stage): Role[] {
  return team.roles.filter(({ human }) => !human);
}

function isQuestion(message: Message | undefined): boolean {
  return message !== undefined && message.causeBy !== USER_REQUIREMENT;
}

function answerers(stage: Stage): string[] {
  const named = agentsOf(stage).filter((role) => isQuestion(callOn(stage, role)));
  if (named.length > 0) return named.map(({ name }) => name);
  const expert = unreadMessages(stage).some(isQuestion) && expertOf(stage);
  return expert ? [expert.name] : [];
}

/** Whoever wrote the files, or else gave the result. It can pass the question to a colleague. */
function expertOf(stage: Stage): Role | undefined {
  const agents = agentsOf(stage);
  const turns = stage.run.about?.ended ?? [];
  const writers = agents.filter(({ name }) =>
    turns.some(({ role, changedFiles }) => role === name && changedFiles),
  );
  const mender = writers.find(({ watch }) => watch.some((cause) => cause.endsWith(".rejected")));
  const result = stage.env.state.messages.findLast(
    ({ from, person, verdict }) => !person && !verdict && agents.some(({ name }) => name === from),
  );
  return mender ?? writers[0] ?? agents.find(({ name }) => name === result?.from) ?? agents[0];
}

/** A role's turn in an inquiry, in place of its own actions. */
export async function answer(journal: Journal, actor: Actor): Promise<ActionResult[]> {
  const { stage, turn } = journal;
  let next: string | undefined;
  const run = async (context: ActionContext): Promise<ActionResult | undefined> => {
    const { kind, text = "", passTo } = await askRole(stage, actor.role, context);
    if (kind === "nothing") return undefined;
    if (kind !== "request" && text.trim() && !passTo) return { text, quiet: true };
    next = kind === "request" ? REQUEST : (passTo ?? REQUEST);
    return undefined;
  };
  try {
    await act(
      journal,
      { ...actor, calledBy: undefined },
      { ...answerAction(stage, actor.role), run },
    );
  } catch (error) {
    // Until a tool has run, nothing says that it was a question, and a request must not be lost.
    const hasBegun = [...turn.steps.values()].some(({ result }) => result);
    if (error instanceof Halt || stage.signal.aborted || hasBegun) throw error;
    next = REQUEST;
  }
  return [{ text: "", next }];
}

/** The role's own tools, but for those that write. It gains none, since a team may keep its web and its files apart. */
function answerAction({ run }: Stage, { actions }: Role): Action {
  const own = actions.flatMap(({ tools = [] }) => tools);
  const hasFiles = actions.some(usesWorkspace);
  const tools = own.filter((entry) => !NOT_FOR_ANSWERS.includes(entry));
  const all = [...new Set([...(hasFiles ? ["repo"] : []), ...tools])];
  const prompt = run.inquiry?.team ? `${PROMPT}\n${BEYOND_REACH}` : PROMPT;
  return { name: "Answer", prompt, tools: all, offer: OFFER, throwaway: true };
}

interface Reading {
  kind?: "answer" | "request" | "nothing" | undefined;
  text?: string | undefined;
  passTo?: string | undefined;
}

function askRole(stage: Stage, role: Role, context: ActionContext): Promise<Reading> {
  const { env, run } = stage;
  const fields = z.object({
    kind: z.enum(["answer", "request", "nothing"]).optional(),
    text: z.string().optional().describe("The answer, if the kind is answer."),
  });
  const others = agentsOf(stage).flatMap(({ name }) => (name === role.name ? [] : name));
  const isNamed = messagesAfter(env.state, run.id).some(
    (message) => message.id === run.task && rolesCalled(message).length > 0,
  );
  const passTo = z.enum(others).optional().describe("A colleague who knows what you do not.");
  // Only the first role passes it on, so that it cannot go round in a circle.
  const mayPass = others.length > 0 && !isNamed && run.ended.length === 0;
  return context.askFor<Reading>(mayPass ? fields.extend({ passTo }) : fields, undefined, {
    plain: (text) => ({ text }),
    stream: !run.inquiry?.isPlain,
  });
}
