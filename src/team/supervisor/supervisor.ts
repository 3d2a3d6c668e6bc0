import { isDebater, type Role, SUPERVISOR } from "../definitions.ts";
import { FINISH, HUMAN } from "../log/events.ts";
import { messagesAfter } from "../log/state.ts";
import { unfinishedSubtasks } from "../log/subtasks.ts";
import { HUMAN_MESSAGE, HUMAN_REVIEW, hasCause } from "../message.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { listOf } from "../text/text.ts";
import { sendBackIfMerged } from "./after-merge.ts";
import { afterDebate, byDebate, withOpenings } from "./debate.ts";
import { askAgainIfRejected, withoutRewrites } from "./reviews.ts";
import { askRouter, StaleDecision } from "./router.ts";
import { type Ruling, together } from "./ruling.ts";
import { findStall, type Stall } from "./stalls.ts";
import {
  callOn,
  lastSpeaker,
  newInterjections,
  readyRoles,
  unreadMessages,
  type Woken,
  wokenRoles,
} from "./waking.ts";
import { sendBackIfWithheld } from "./withheld.ts";

/** `seen` is the log position that it rests on. */
export type Decision = Ruling & { seen: number };

const NEW_APPROACH =
  "We are going in circles. Do not repeat yourself: try another approach, or say plainly what blocks you.";

/** Decides who speaks next. */
export async function decide(runtime: Runtime): Promise<Decision> {
  // What woke whom is read before the model is asked, so the decision is only as new as this.
  const seen = runtime.env.state.seq;
  try {
    const ruling = withoutRewrites(runtime, await pick(runtime));
    const sentBack =
      ruling.next[0] === FINISH &&
      ((await sendBackIfMerged(runtime)) ??
        (await sendBackIfWithheld(runtime)) ??
        askAgainIfRejected(runtime));
    return { ...ruling, ...sentBack, seen };
  } catch (error) {
    if (error instanceof StaleDecision) return decide(runtime);
    throw error;
  }
}

async function pick(runtime: Runtime): Promise<Ruling> {
  // A turn that is open now waits for a sub-task, and the procedure waits with it.
  if (runtime.run.open.size > 0) return byCall(runtime) ?? bySubtasks(runtime);
  const stall = findStall(runtime.env.state, runtime.run);
  const decision = withOpenings(
    runtime,
    byCall(runtime) ??
      byApproval(runtime) ??
      byHandOff(runtime) ??
      (await byDebate(runtime, () => byMode(runtime, stall))),
  );
  const [next] = decision.next;
  if (decision.hasRead && next === HUMAN && !askedLastTime(runtime)) return decision;
  if (next === FINISH || next === HUMAN) return readFirst(runtime, decision);
  if (reviewsTooEarly(runtime, decision)) return readFirst(runtime, decision);
  if (!stall) return decision;
  if (!stall.replanned) {
    return { ...decision, replan: true, instruction: decision.instruction ?? NEW_APPROACH };
  }
  const who = listOf(stall.roles);
  return {
    ...decision,
    next: [HUMAN],
    reason: `The team has stalled: ${who} kept repeating, even after a new plan`,
    instruction: `We have stalled: ${who} kept repeating, even after I asked for another approach. How should we go on?`,
  };
}

/** Approval settles all that was said before it, so a role reads an interjection before a review opens. */
function reviewsTooEarly(runtime: Runtime, { next, debate }: Ruling): boolean {
  const { team, run } = runtime;
  const seats = team.roles.filter(({ name, human }) => human && next.includes(name));
  return (
    typeof debate !== "number" &&
    run.ended.length > 0 &&
    seats.some((seat) => !callOn(runtime, seat)) &&
    unreadMessages(runtime).some(({ causeBy, calls }) => causeBy === HUMAN_MESSAGE && !calls)
  );
}

/** A supervisor may question an unclear message once, but the answer goes to a role. */
function askedLastTime({ run }: Runtime): boolean {
  return run.lastChoice !== run.id && run.lap.size === 0;
}

function isFree({ run }: Runtime, name: string): boolean {
  return ![...run.open.values()].some(({ role }) => role === name);
}

/** Each free role takes its oldest sub-task. Waits cannot form a cycle, so one role is always free. */
function bySubtasks(runtime: Runtime): Ruling {
  const ready = unfinishedSubtasks(runtime.run).filter(({ role }) => isFree(runtime, role));
  const oldest = ready.filter((each) => each === ready.find(({ role }) => role === each.role));
  return {
    next: oldest.map(({ role }) => role),
    reason: oldest.map(({ from, role }) => `${from} gave ${role} a sub-task`).join("; "),
  };
}

function byCall(runtime: Runtime): Ruling | undefined {
  const free = runtime.team.roles.filter(({ name }) => isFree(runtime, name));
  const calls = free.flatMap((role) => {
    const message = callOn(runtime, role);
    return message ? [{ name: role.name, message }] : [];
  });
  const [first] = calls.sort((a, b) => a.message.seq - b.message.seq);
  return first && { next: [first.name], reason: `${first.message.from} addressed ${first.name}` };
}

/** The review that `review=` asked for, when nothing has been said since. */
export function finalApproval({ env, run }: Runtime): string | undefined {
  const last = messagesAfter(env.state, run.id).findLast((message) => !message.quiet);
  return last && hasCause(last, `${HUMAN_REVIEW}.approved`) ? last.from : undefined;
}

function byApproval(runtime: Runtime): Ruling | undefined {
  const approver = finalApproval(runtime);
  return approver ? { next: [FINISH], reason: `${approver} approved the work` } : undefined;
}

/** Of several hand-offs from one round, one to the people comes first and FINISH last. */
function byHandOff(runtime: Runtime): Ruling | undefined {
  const handOffs = [...runtime.run.handOffs].map(([from, next]) => ({ from, next }));
  const [first] = handOffs;
  if (!first || unreadMessages(runtime).length > 0) return undefined;
  const asker = handOffs.find(({ next }) => next === HUMAN)?.from;
  if (asker) return { next: [HUMAN], reason: `${asker} needs an answer`, asker };
  const toRoles = handOffs.filter(({ next }) => next !== FINISH);
  if (toRoles.length === 0) return { next: [FINISH], reason: `${first.from} completed the work` };
  return {
    next: [...new Set(toRoles.map(({ next }) => next))],
    reason: toRoles.map(({ from, next }) => `${from} handed over to ${next}`).join("; "),
  };
}

async function byMode(runtime: Runtime, stall: Stall | undefined): Promise<Ruling> {
  const { mode } = runtime.team.supervisor;
  const woken = mode === "llm" ? wokenRoles(runtime) : readyRoles(runtime);
  if (mode === "sop") return byProcedure(runtime, woken);
  const plain = mode === "auto" && !stall && withoutAsking(runtime, woken);
  if (plain) return plain;

  const interjected = newInterjections(runtime).length > 0;
  const situation = [
    woken.length > 0
      ? `By the team's procedure, next would be: ${listOf(woken.map(({ role }) => role.name))}.`
      : "The team's procedure calls for nobody now.",
    woken.length === 0 &&
      !interjected &&
      runtime.env.state.messages.findLast(({ quiet }) => !quiet)?.verdict === "approved" &&
      `The work is approved. Unless a person's request is still unmet, next is "${FINISH}".`,
    afterDebate(runtime),
    interjected && "A person has just written. See that someone acts on it.",
    stall &&
      `The last turns of ${listOf(stall.roles)} added nothing. Finish if the task is done; ` +
        "otherwise choose another role or give an instruction that changes the approach.",
  ];
  const choice = await askRouter(runtime, situation.filter(Boolean).join("\n"));
  if (!choice) return { ...fallBack(woken), byModel: true };
  const { next, instruction } = choice;
  const chosen = woken.find(({ role }) => role.name === next);
  const unstated =
    next === FINISH ? "The supervisor found the work done" : `The supervisor chose ${next}`;
  const partners =
    mode === "auto" && chosen?.role.independent ? woken.filter(({ role }) => role.independent) : [];
  return {
    next: partners.length > 0 ? together(partners).next : [next],
    reason: choice.reason ?? unstated,
    instruction: next === HUMAN ? (instruction ?? choice.reason) : instruction,
    byModel: true,
    hasRead: true,
  };
}

/** The ruling of `auto` where the model has nothing to decide. */
function withoutAsking(runtime: Runtime, woken: Woken[]): Ruling | undefined {
  const [first, second] = woken;
  // A person ends a cycle by approving, so its laps need no check.
  if (first?.role.human && !second && unreadMessages(runtime).length === 0) return together(woken);
  if (newInterjections(runtime).length > 0) return undefined;
  if (!first) return byLastApproval(runtime);
  const isClear =
    (!second || woken.every(({ role }) => role.independent)) &&
    !woken.some(({ role }) => runtime.run.lap.has(role.name));
  return isClear ? together(woken) : undefined;
}

/** A seat's approval ends the run, unless an action is still undone or the supervisor has orders of its own. */
function byLastApproval({ env, run, team }: Runtime): Ruling | undefined {
  const messages = messagesAfter(env.state, run.id).filter(({ quiet }) => !quiet);
  const last = messages.at(-1);
  if (!last?.person || last.verdict !== "approved" || team.supervisor.prompt) return undefined;
  const isDone = ({ name, actions }: Role): boolean =>
    isDebater(team, name) ||
    actions.every((action) =>
      messages.some(({ from, causeBy }) => from === name && causeBy === action.name),
    );
  if (!team.roles.every(isDone)) return undefined;
  return { next: [FINISH], reason: `${last.person.name} approved the work` };
}

function byProcedure(runtime: Runtime, woken: Woken[]): Ruling {
  const interjection = unreadMessages(runtime).find(({ causeBy }) => causeBy === HUMAN_MESSAGE);
  const speaker = interjection && lastSpeaker(runtime);
  const all =
    speaker && !woken.some(({ role }) => role === speaker)
      ? [{ role: speaker, reason: `${interjection.from} wrote after ${speaker.name}` }, ...woken]
      : woken;
  return all.length > 0
    ? together(all)
    : { next: [FINISH], reason: "Every role has done its part" };
}

function fallBack([first]: Woken[]): Ruling {
  const fault = `The ${SUPERVISOR.toLowerCase()}'s model gave no usable answer`;
  if (first) return { next: [first.role.name], reason: `${fault}; ${first.reason}` };
  return {
    next: [HUMAN],
    reason: fault,
    instruction:
      "I could not decide who should go next. Tell us what is missing, or finish the run.",
  };
}

/** A run never ends, or waits by rule, over a person's message that no role has read. */
function readFirst(runtime: Runtime, decision: Ruling): Ruling {
  const [unread] = unreadMessages(runtime);
  const reader = unread && lastSpeaker(runtime);
  if (!reader) return decision;
  const reason = `No role has read ${unread.from}'s message yet`;
  return { next: [reader.name], reason, byModel: decision.byModel };
}
