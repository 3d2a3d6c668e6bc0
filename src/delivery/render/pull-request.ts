import type { PullRequestText } from "../../team/branch.ts";
import { findMessage, messagesAfter, type Run, type ThreadState } from "../../team/log/state.ts";
import { isBrief } from "../../team/prompt/tasks.ts";
import { paragraphs } from "../../team/text/text.ts";
import { undoneAfter, undoneLines } from "../../team/turn/undone.ts";
import { evidenceOf, notApproved, reviewersSummary } from "./closing.ts";
import { withoutChat } from "./without-chat.ts";

/** So many words in a row are somebody's own. Fewer may be a name or an error. */
const OWN_WORDS = 6;

/**
 * A pull request holds the whole change, so it tells of every run since the last one was merged. More
 * people may read it than can read the thread, so it has none of people's own words.
 */
export function describePullRequest(state: ThreadState, run: Run, link?: string): PullRequestText {
  const work = run.about ?? run;
  const upToWork = state.runs.slice(0, state.runs.indexOf(work) + 1);
  const since = Math.max(
    upToWork.findLastIndex(({ repo }) => repo !== work.repo) + 1,
    upToWork.findLastIndex(({ startsAfresh }) => startsAfresh),
  );
  const runs = state.runs.slice(since);
  const scrub = withoutChat(state, { words: OWN_WORDS });
  const own = (text = ""): string => (scrub(text) === text.trim() ? text : "");
  const summaryOf = (each: Run): string | undefined =>
    reviewersSummary(
      messagesAfter(state, each.id).filter(({ seq }) => seq < (each.finishedSeq ?? 0)),
    );

  const described = runs.flatMap(({ description }) => description ?? []);
  const summaries = runs.flatMap((each) => summaryOf(each) ?? []);
  const title =
    own(described.findLast(({ title }) => title)?.title?.text) || subjectOf(own(summaries[0]));
  const summary = described.findLast(({ body }) => body)?.body?.text ?? paragraphs(...summaries);
  const pushed = runs.findLastIndex(({ publication }) => publication === "done");
  const commits = runs
    .slice(pushed + 1)
    .flatMap((each) => own(each.description?.commit.text) || subjectOf(own(summaryOf(each))) || []);

  const tests = work.check?.isCurrent ? work.check.summary : "not run on these files";
  const from = link ? `, in [this thread](${link})` : "";
  return {
    title,
    summary: scrub(summary),
    commit: paragraphs(...new Set(commits)) || (pushed < 0 ? title : ""),
    body: paragraphs(
      notApproved(work),
      evidenceOf(work, true) ?? `Tests: ${tests}`,
      scrub(undoneLines("**Not done or not checked:**", undoneAfter(state, work, state.messages))),
      `Written by Troupe's ${work.team.name} team${from}.`,
    ),
    origin: originOf(state, runs),
    closes: described.findLast(({ closes }) => closes !== undefined)?.closes,
  };
}

function subjectOf(sentence: string): string {
  return sentence.replace(/\.$/, "");
}

/** What people asked for in the run that first changed files. */
function originOf(state: ThreadState, runs: Run[]): string {
  const first = Math.max(
    0,
    runs.findIndex(({ deliverables }) => deliverables?.length),
  );
  const task = findMessage(state, runs[first]?.task);
  // "Ok, fix it" says nothing without what came before it.
  const leadIn = isBrief(task) ? findMessage(state, runs[first - 1]?.task) : undefined;
  return paragraphs(leadIn?.text, task?.text);
}
