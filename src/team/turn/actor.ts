import type { Conversation } from "../conversation/role-request.ts";
import type { Action, Role } from "../definitions.ts";
import { findMessage, messagesAfter } from "../log/state.ts";
import { subtaskOf } from "../log/subtasks.ts";
import type { Message } from "../message.ts";
import { needsAttention } from "../message.ts";
import type { Journal } from "../runtime/journal.ts";
import { briefFor } from "../tool-calls/delegate.ts";
import { debateBrief } from "./debate-turn.ts";

const AMENDED =
  "People have written since the newest request. What they ask for is part of it, and wins where the two differ.";

/** A role in the middle of its turn. */
export interface Actor {
  role: Role;
  calledBy: Message | undefined;
  /** The position of what it last published. */
  position: number;
}

export function promptOf(action: Action): string {
  const job = action.description ? `${action.name}. ${action.description}` : `${action.name}.`;
  return action.prompt ?? `Do your part of the task now: ${job}`;
}

export function startConversation(journal: Journal, actor: Actor, template: string): Conversation {
  const { role, calledBy, position } = actor;
  const { instruction } = journal.turn;
  const subtask = subtaskOf(journal.runtime.run, journal.turn.id);
  const { env, run, team } = journal.runtime;
  const isAmended = messagesAfter(env.state, findMessage(env.state, run.task)?.seq ?? run.id).some(
    (message) => message.seq <= journal.turn.start && needsAttention(message),
  );
  const suffix = [
    team.supervisor.hearsFirst && isAmended && AMENDED,
    subtask && briefFor(subtask),
    instruction && `The supervisor adds: ${instruction}`,
    calledBy &&
      `${calledBy.from} has just addressed you, and that comes first. If they ask a question, ` +
        "answer it and redo nothing. If they ask for a change, make it.",
    debateBrief(journal, calledBy),
  ];
  return {
    journal,
    role,
    position,
    template,
    inputs: {},
    suffix: suffix.filter(Boolean).join("\n"),
    selection: undefined,
    tools: [],
    briefing: "",
    large: "name",
    isKept: false,
    exchanges: [],
  };
}
