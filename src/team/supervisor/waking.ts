import { canWake, isDebater, type Role } from "../definitions.ts";
import { openDebate } from "../log/fold-debate.ts";
import { messagesAfter } from "../log/state.ts";
import {
  HUMAN_MESSAGE,
  HUMAN_REVIEW,
  type Message,
  needsAttention,
  rolesCalled,
  USER_REQUIREMENT,
} from "../message.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { awaitsBranch, wakeReason } from "../teams/watching.ts";
import { isSettled } from "./reviews.ts";

export interface Woken {
  role: Role;
  reason: string;
}

function progressOf({ run }: Runtime, role: Role): { served: number; heard: number } {
  return run.progress.get(role.name) ?? { served: run.id, heard: run.id };
}

/** The roles that a watched cause, or a colleague's naming them, has woken since their last turn. */
export function wokenRoles(runtime: Runtime): Woken[] {
  const { team, run, env } = runtime;
  return team.roles.flatMap((role) => {
    // The rounds decide when a debater speaks.
    if (openDebate(run) && isDebater(team, role.name)) return [];
    const reason = messagesAfter(env.state, progressOf(runtime, role).served)
      .filter(({ person, from }) => person || canWake(team, from, role.name))
      .map((message) => !isSettled(runtime, role, message) && wakeReason(role, message))
      .findLast(Boolean);
    return reason ? [{ role, reason }] : [];
  });
}

/** The woken roles, but for those that join branches of which one is still under way. */
export function readyRoles(runtime: Runtime): Woken[] {
  const woken = wokenRoles(runtime);
  const roles = woken.map(({ role }) => role);
  return woken.filter(({ role }) => !awaitsBranch(runtime.team, role, roles));
}

/** The oldest message that calls on the role and that it has not yet read. */
export function callOn(runtime: Runtime, role: Role): Message | undefined {
  const unread = messagesAfter(runtime.env.state, progressOf(runtime, role).heard);
  return unread.find((message) => rolesCalled(message).includes(role.name));
}

/** What was said before a person's approval is no reason to work on what they approved. */
function lastApproval({ run }: Runtime): number {
  return run.approvals.at(-1)?.to ?? 0;
}

/** What people have said that no agent has read. */
export function unreadMessages(runtime: Runtime): Message[] {
  const agents = runtime.team.roles.filter((role) => !role.human);
  if (agents.length === 0) return [];
  const heard = Math.max(...agents.map((role) => progressOf(runtime, role).heard));
  return messagesAfter(runtime.env.state, Math.max(heard, lastApproval(runtime))).filter(
    needsAttention,
  );
}

/** What people have said, to no role in particular, since the model last chose a speaker or a role took it on. */
export function newInterjections(runtime: Runtime): Message[] {
  const unread = runtime.team.supervisor.hearsFirst && unreadMessages(runtime);
  const since = Math.max(runtime.run.lastChoice, lastApproval(runtime));
  return messagesAfter(runtime.env.state, since).filter(
    (message) =>
      (!unread || unread.includes(message)) &&
      needsAttention(message) &&
      !message.calls &&
      (message.causeBy === HUMAN_MESSAGE || message.causeBy === HUMAN_REVIEW),
  );
}

/** The agent that spoke last; before any has, the one that would start. */
export function lastSpeaker({ team, run }: Runtime): Role | undefined {
  const agents = team.roles.filter((role) => !role.human);
  const last = run.ended.findLast((turn) => agents.some(({ name }) => name === turn.role));
  return (
    agents.find(({ name }) => name === last?.role) ??
    agents.find(({ watch }) => watch.includes(USER_REQUIREMENT)) ??
    agents[0]
  );
}
