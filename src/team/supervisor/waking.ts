import { canWake, isDebater, type Role } from "../definitions.ts";
import { openDebate } from "../log/fold-debate.ts";
import { messagesAfter } from "../log/state.ts";
import {
  BUILT_IN_CAUSES,
  HUMAN_MESSAGE,
  HUMAN_REVIEW,
  hasCause,
  isObservedBy,
  type Message,
  rolesCalled,
  USER_REQUIREMENT,
} from "../message.ts";
import type { Stage } from "../stage.ts";
import { awaitsBranch } from "./joins.ts";
import { isSettled } from "./reviews.ts";

export interface Woken {
  role: Role;
  reason: string;
}

function progressOf({ run }: Stage, role: Role): { served: number; heard: number } {
  return run.progress.get(role.name) ?? { served: run.id, heard: run.id };
}

/** The roles that a watched cause, or a colleague's naming them, has woken since their last turn. */
export function wokenRoles(stage: Stage): Woken[] {
  const { team, run, env } = stage;
  return team.roles.flatMap((role) => {
    // The rounds decide when a debater speaks.
    if (openDebate(run) && isDebater(team, role.name)) return [];
    const reason = messagesAfter(env.state, progressOf(stage, role).served)
      .filter(({ person, from }) => person || canWake(team, from, role.name))
      .map((message) => !isSettled(stage, role, message) && wakeReason(role, message))
      .findLast(Boolean);
    return reason ? [{ role, reason }] : [];
  });
}

/** The woken roles, but for those that join branches of which one is still under way. */
export function readyRoles(stage: Stage): Woken[] {
  const woken = wokenRoles(stage);
  const roles = woken.map(({ role }) => role);
  return woken.filter(({ role }) => !awaitsBranch(stage.team, role, roles));
}

export function wakeReason(role: Role, message: Message): string | undefined {
  // A person may have a role's name.
  const isOwn = message.from === role.name && !BUILT_IN_CAUSES.includes(message.causeBy);
  if (message.quiet || isOwn || !isObservedBy(message, role.name)) return undefined;
  if (message.to) return `${message.from} addressed ${role.name}`;
  const cause = role.watch.find((watched) => hasCause(message, watched));
  if (cause) return `${role.name} watches ${cause}`;
  const reopens = hasCause(message, `${HUMAN_REVIEW}.rejected`) && !message.calls;
  return reopens && role.watch.includes(USER_REQUIREMENT)
    ? `${message.from} asked for changes`
    : undefined;
}

/** The oldest message that calls on the role and that it has not yet read. */
export function callOn(stage: Stage, role: Role): Message | undefined {
  const unread = messagesAfter(stage.env.state, progressOf(stage, role).heard);
  return unread.find((message) => rolesCalled(message).includes(role.name));
}

export function needsAttention(message: Message): boolean {
  return message.person !== undefined && !message.quiet && message.verdict !== "approved";
}

/** What people have said that no agent has read. */
export function unreadMessages(stage: Stage): Message[] {
  const agents = stage.team.roles.filter((role) => !role.human);
  if (agents.length === 0) return [];
  const heard = Math.max(...agents.map((role) => progressOf(stage, role).heard));
  return messagesAfter(stage.env.state, heard).filter(needsAttention);
}

/** What people have said, to no role in particular, since the model last chose a speaker or a role took it on. */
export function newInterjections(stage: Stage): Message[] {
  const unread = stage.team.supervisor.hearsFirst && unreadMessages(stage);
  return messagesAfter(stage.env.state, stage.run.lastChoice).filter(
    (message) =>
      (!unread || unread.includes(message)) &&
      needsAttention(message) &&
      !message.calls &&
      (message.causeBy === HUMAN_MESSAGE || message.causeBy === HUMAN_REVIEW),
  );
}

/** The agent that spoke last; before any has, the one that would start. */
export function lastSpeaker({ team, run }: Stage): Role | undefined {
  const agents = team.roles.filter((role) => !role.human);
  const last = run.ended.findLast((turn) => agents.some(({ name }) => name === turn.role));
  return (
    agents.find(({ name }) => name === last?.role) ??
    agents.find(({ watch }) => watch.includes(USER_REQUIREMENT)) ??
    agents[0]
  );
}
