import type { Message } from "../message.ts";
import { beforeQuotes } from "../text/quote-outside.ts";
import type { Logged } from "./events.ts";
import { isNewTask, newRun } from "./fold-run.ts";
import { currentRun, findMessage, type Run, type ThreadState } from "./state.ts";

/** What a run is found and sorted by, without its log. */
export interface RunEntry {
  run: number;
  status: Run["status"];
  team: string;
  startedAt: number;
  /** The id of the task's message, whose deletion erases `words`. */
  task: string;
  words: string;
  /** Its starter and its repository. */
  names: string;
}

type Facts = Pick<Run, "id" | "status" | "team" | "startedAt" | "task" | "starter" | "repo">;
type Task = Pick<Message, "text" | "files">;

export function entryOf(run: Facts, task: Task | undefined): RunEntry {
  return {
    run: run.id,
    status: run.status,
    team: run.team.name,
    startedAt: run.startedAt,
    task: run.task,
    words: beforeQuotes(task?.text) || (task?.files?.[0]?.name ?? ""),
    names: `${run.starter.name} ${run.repo ?? ""}`,
  };
}

/**
 * The entries that these events change, so that both can be stored in one transaction. That is before
 * the events are folded, so this works ahead of the fold, on copies.
 */
export function changedEntries(state: ThreadState, events: Logged[]): RunEntry[] {
  const changed = new Map<number, Run>();
  const said = new Map<string, Task | undefined>();
  let run = currentRun(state);
  for (const event of events) {
    if (event.type === "message") said.set(event.message.id, event.message);
    if (event.type === "message.edited" || event.type === "message.deleted") {
      const old = said.has(event.id) ? said.get(event.id) : findMessage(state, event.id);
      const isKept = old && event.type === "message.edited";
      said.set(event.id, isKept ? { ...old, text: event.text } : undefined);
      const revised = state.runs.filter(({ id, task }) => task === event.id && !changed.has(id));
      for (const each of revised) changed.set(each.id, each);
    }
    const next = event.type === "run.started" ? newRun(event) : run && after(run, event);
    if (next && next !== run) changed.set(next.id, next);
    run = next;
  }
  return [...changed.values()].map((each) =>
    entryOf(each, said.has(each.task) ? said.get(each.task) : findMessage(state, each.task)),
  );
}

/** The same object, unless the event changes the run's entry. */
function after(run: Run, event: Logged): Run {
  if (event.type === "run.waiting") return { ...run, status: "waiting" };
  if (event.type === "run.paused") return { ...run, status: "paused" };
  if (event.type === "run.resumed") return { ...run, status: "running" };
  if (event.type === "run.finished") return { ...run, status: "finished" };
  if (event.type === "team.chosen") return { ...run, team: event.team };
  if (event.type === "repo.chosen") return { ...run, repo: event.repo };
  if (event.type === "run.confirmed" && run.inquiry)
    return { ...run, team: event.team, task: event.task };
  const message = event.type === "message" ? event.message : undefined;
  const asked =
    message && (isNewTask(run, message) || message.id === run.task)
      ? { ...run, task: message.id, isTaskDeleted: false }
      : run;
  const isAnswer = event.type === "answered" || message?.answeredBy;
  return isAnswer && run.status === "waiting" ? { ...asked, status: "running" } : asked;
}
