import type { Role } from "../definitions.ts";
import type { Event } from "../log/events.ts";
import { findMessage, messagesAfter, type Subtask } from "../log/state.ts";
import { waitsFor } from "../log/subtasks.ts";
import type { Json } from "../message.ts";
import { bodyOf } from "../prompt/transcript.ts";
import type { Journal } from "../runtime/journal.ts";
import { type Runtime, WaitingForSubtask } from "../runtime/runtime.ts";
import { oneLine } from "../text/text.ts";
import { failure, type Tool, type ToolGroup, type ToolResult } from "../tool.ts";

const DELEGATE = "delegate";
/** The cause of the message that declares a sub-task. */
const SUBTASK = "Subtask";
const MAX_PER_TURN = 10;
const MAX_TASK_LENGTH = 4000;

type Args = Record<string, unknown>;

/** Never reached: the journal answers the call, because the wait outlives the process. */
const answeredByJournal: Tool["run"] = async () => failure("Only a role's turn can delegate.");

export function isDelegate(tool: Tool): boolean {
  return tool.run === answeredByJournal;
}

export function delegateGroup({ team }: Runtime, asker: string): ToolGroup {
  const colleagues = team.roles.filter(({ name }) => name !== asker);
  if (colleagues.length === 0) {
    return { off: `${asker} has no colleague to delegate to. Add a role to the team.` };
  }
  const description = [
    "Give a colleague a sub-task, and get their reply as the result. To have several colleagues " +
      "work at the same time, make all the calls in one reply. Your colleagues:",
    ...colleagues.map(describeColleague),
  ].join("\n");
  const properties = {
    role: { type: "string", enum: colleagues.map(({ name }) => name) },
    task: { type: "string", description: "What to do, and what to hand back." },
  };
  const parameters = { type: "object", properties, required: ["role", "task"] };
  return { tools: [{ name: DELEGATE, description, parameters, run: answeredByJournal }] };
}

function describeColleague({ name, profile, goal, human }: Role): string {
  const who = [profile !== name && profile, human && "a person"].filter(Boolean).join(", ");
  return `- ${name}${who && ` (${who})`}${goal && `: ${oneLine(goal, 120)}`}`;
}

/** The role that a call names, in any case, or by a profile that only it has. */
export function assigneeOf({ team }: Runtime, { role }: Args): Role | undefined {
  if (typeof role !== "string") return undefined;
  const wanted = role.trim().replace(/^@/, "").toLowerCase();
  const named = team.roles.find(({ name }) => name.toLowerCase() === wanted);
  const [profiled, another] = team.roles.filter(({ profile }) => profile.toLowerCase() === wanted);
  return named ?? (another ? undefined : profiled);
}

/** Gives the sub-task's id, or the failure of a call that cannot be one. */
export function declareSubtask(journal: Journal, args: Args): Promise<number | ToolResult> {
  const { runtime, turn } = journal;
  return journal.step([DELEGATE, args], async (step, recorded) => {
    if (recorded) return recorded.result ?? recorded.seen;
    // Checked inside the append, or two roles in one round could each come to wait for the other.
    await runtime.env.append((): Event[] => {
      runtime.signal.throwIfAborted();
      const subtask = readSubtask(journal, args);
      if ("fault" in subtask) {
        return [
          { type: "tool.started", step, role: turn.role, tool: DELEGATE, args: args as Json },
          { type: "tool.ended", step, result: failure(subtask.fault) },
        ];
      }
      const gap = subtask.text.includes("\n") ? "\n\n" : " ";
      const message = {
        id: `turn-${turn.id}-${runtime.env.state.seq}-${step.key}`,
        from: turn.role,
        causeBy: SUBTASK,
        text: `**Sub-task for ${subtask.role}:**${gap}${subtask.text}`,
        quiet: true,
        turn: turn.id,
        subtask,
      };
      return [{ type: "message", message, step }];
    });
    const logged = turn.steps.get(step.key);
    // Only the end of the run keeps a step from being recorded.
    if (!logged) throw runtime.signal.reason;
    return logged.result ?? logged.seen;
  });
}

function readSubtask(
  { runtime, turn }: Journal,
  args: Args,
): { role: string; text: string } | { fault: string } {
  const { run, team } = runtime;
  const role = assigneeOf(runtime, args)?.name;
  const text = typeof args.task === "string" ? args.task.trim() : "";
  const colleagues = team.roles.map(({ name }) => name).filter((name) => name !== turn.role);
  const choice = `one of ${colleagues.join(", ")}`;
  if (role === undefined) {
    const given = oneLine(JSON.stringify(args.role) ?? "missing", 60);
    return { fault: `\`role\` is ${given}. Choose ${choice}.` };
  }
  if (role === turn.role) {
    return { fault: `You are ${role}. Do this yourself, or choose ${choice}.` };
  }
  if (!text) return { fault: `Give \`task\` as text that says what ${role} is to do.` };
  if (text.length > MAX_TASK_LENGTH) {
    return {
      fault: `\`task\` has ${text.length} characters, and ${MAX_TASK_LENGTH} is the most. ${role} reads the thread, so say only what to do.`,
    };
  }
  if (waitsFor(run, role, turn.role)) {
    return {
      fault: `${role} is waiting for you, so cannot take a sub-task. Do what you can, and say in your reply what is missing.`,
    };
  }
  if (run.subtasks.filter(({ askedIn }) => askedIn === turn.id).length >= MAX_PER_TURN) {
    return {
      fault: `You have declared ${MAX_PER_TURN} sub-tasks, which is the most in one turn. Go on with their results, and say what is still undone.`,
    };
  }
  return { role, text };
}

/** Suspends the turn until the sub-task is done. It is read from the log, so edits and deletions reach it. */
export function awaitSubtask(journal: Journal, id: number): Promise<ToolResult> {
  const { runtime } = journal;
  return journal.step([SUBTASK], async () => {
    const subtask = runtime.run.subtasks.find((each) => each.id === id);
    if (!subtask?.isDone) throw new WaitingForSubtask();
    return resultOf(runtime, subtask);
  });
}

function resultOf({ env, team }: Runtime, { id, role, answer }: Subtask): ToolResult {
  if (team.roles.some(({ name, human }) => name === role && human)) {
    return { text: findMessage(env.state, answer)?.text ?? "(The answer was deleted.)" };
  }
  const replies = messagesAfter(env.state, id).filter((message) => message.resultOf === id);
  if (replies.length === 0) {
    return failure(`${role} gave no reply. Check what was done, and do the rest yourself.`);
  }
  return { text: replies.map((reply) => bodyOf(reply)).join("\n\n"), data: replies.at(-1)?.data };
}

/** What the role that does a sub-task is told, after its action's own prompt. */
export function briefFor({ from, text }: Subtask): string {
  return (
    `${from} has given you a sub-task, and it is all that you are to do in this turn:\n${text}\n` +
    `Your reply goes back to ${from}, so put the result in it.`
  );
}

/** A seat's sub-task is a question to its people, whose answer is the result. */
export async function askSeat(journal: Journal, seat: Role, subtask: Subtask): Promise<void> {
  const text = `Over to you, as **${seat.name}**: ${oneLine(subtask.text, 120)}\nReply here with the result.`;
  await journal.ask({ kind: "answer", from: subtask.from, text, people: peopleOf(seat) });
}

/** Undefined when anyone may take the seat. */
export function peopleOf({ human }: Role): string[] | undefined {
  return Array.isArray(human) && human.length > 0 ? human : undefined;
}
