import type { ActionResult } from "../action-context.ts";
import type { Event } from "../log/events.ts";
import type { Turn } from "../log/state.ts";
import { subtaskOf } from "../log/subtasks.ts";
import { ModelError } from "../model.ts";
import { Journal } from "../runtime/journal.ts";
import { Halt, JournalMismatch, type Runtime, record } from "../runtime/runtime.ts";
import { callOn } from "../supervisor/waking.ts";
import { answer, answerAtReview } from "../turn/inquiry.ts";
import { thinkAndAct } from "../turn/think.ts";
import { describeError } from "../util/errors.ts";

/** An action that differs on every replay would otherwise restart for ever. */
const MAX_RESTARTS = 3;

/** Plays one role's turn, and logs its end. */
export async function takeTurn(runtime: Runtime, turn: Turn, restarts = 0): Promise<void> {
  const role = runtime.team.roles.find(({ name }) => name === turn.role);
  if (!role) throw new Error(`The team has no role called ${turn.role}.`);
  const call = callOn(runtime, role);
  const calledBy = call && call.seq < turn.start ? call : undefined;
  const journal = new Journal(runtime, turn);
  try {
    const play = runtime.run.inquiry
      ? answer
      : turn.cutsIn === "answer"
        ? answerAtReview
        : thinkAndAct;
    const results = await play(journal, { role, calledBy, position: turn.start });
    // A sub-task's result goes to the role that asked, and leaves the procedure where it was.
    const isSubtask = subtaskOf(runtime.run, turn.id) !== undefined;
    const answeredOnly = isSubtask || (calledBy && results.every((result) => result?.quiet));
    const next = isSubtask ? undefined : results.at(-1)?.next;
    await record(runtime, [
      { type: "turn.ended", turn: turn.id, heard: journal.heard, next, answeredOnly },
      ...(await handOffEvents(runtime, turn, results.at(-1))),
    ]);
  } catch (error) {
    const isMismatch = error instanceof JournalMismatch;
    if (!isMismatch && (error instanceof Halt || error instanceof ModelError)) throw error;
    if (!isMismatch) journal.throwIfHalted();
    // Replaying the same steps would end in the same fault, so the next attempt does them afresh.
    const branch = isMismatch ? undefined : journal.branchAtFault(error);
    await record(runtime, [{ type: "turn.restarted", turn: turn.id, branch }]);
    if (isMismatch && restarts < MAX_RESTARTS) return takeTurn(runtime, turn, restarts + 1);
    const why = isMismatch ? "its steps differ each time that it runs." : describeError(error);
    throw new Error(`${role.name}'s turn failed: ${why}`, { cause: error });
  }
}

async function handOffEvents(
  runtime: Runtime,
  turn: Turn,
  result?: ActionResult,
): Promise<Event[]> {
  if (!result?.handTo) return [];
  if (runtime.run.open.size > 1) {
    throw new Error("A run cannot go to another team while a colleague's turn is under way.");
  }
  if (result.files?.length) throw new Error("`handTo` takes no `files`. Post them before it.");
  return runtime.channel.accept(result.handTo, { from: turn.role, text: result.text });
}
