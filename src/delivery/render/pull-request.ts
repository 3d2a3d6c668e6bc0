import { findMessage, type Run, type ThreadState } from "../../team/log/state.ts";
import type { Message } from "../../team/message.ts";
import { isBrief } from "../../team/prompt/tasks.ts";
import { evidenceOf, notApproved } from "./closing.ts";
import { titleOf } from "./status.ts";

/** A pull request holds the whole change, so it tells of every request and not only of the newest. */
export function describePullRequest(state: ThreadState, run: Run): { title: string; body: string } {
  const work = run.about ?? run;
  const runs = state.runs.slice(0, state.runs.indexOf(work) + 1);
  const since = runs.findLastIndex(({ repo }) => repo !== work.repo) + 1;
  const hasFiles = ({ deliverables }: Run, index: number): boolean =>
    index >= since && Boolean(deliverables?.length);
  const first = Math.max(since, runs.findIndex(hasFiles));
  // "Ok, fix it" says nothing without what came before it.
  const leadIn = isBrief(findMessage(state, runs[first]?.task)) ? runs[first - 1] : undefined;
  const requests = runs.slice(first).filter(({ inquiry }) => !inquiry);
  const told = leadIn ? [leadIn, ...requests] : requests;
  const tasks = told.flatMap(({ task }) => findMessage(state, task) ?? []);

  const tests = work.check?.isCurrent ? work.check.summary : "not run on these files";
  const lead = tasks.length > 1 ? "these messages, of which the later prevail" : "this task";
  const body = [
    `Written by Troupe's ${work.team.name} team, for ${lead}:`,
    ...tasks.map(quote),
    notApproved(work) ?? [],
    evidenceOf(work, true) ?? `Tests: ${tests}`,
  ].flat();
  return { title: titleOf(state, told[0] ?? work), body: body.join("\n\n") };
}

function quote({ text }: Message): string {
  return text.replace(/@(?=\w)/g, "@\u200b").replace(/^/gm, "> ");
}
