/** Turns a poll's report into events. What the thread has been told before is dropped here. */

import type { PullReport } from "../../../ports/store.ts";
import type { Event } from "../../../team/log/events.ts";
import {
  type FollowedPull,
  followedPull,
  type News,
  NO_LOG,
} from "../../../team/log/pull-request.ts";
import { currentRun, type ThreadState } from "../../../team/log/state.ts";
import { paragraphs } from "../../../team/text/text.ts";
import { notice } from "../../runs/context.ts";
import { describeFailures, describeRemark, nameOf } from "./wording.ts";

export function applyReport(state: ThreadState, report: PullReport): Event[] {
  const pull = state.pullRequest;
  if (pull?.repo !== report.repo || pull.number !== report.number) return [];
  const { status, head, answered } = report;
  const settled: Event[] = answered ? [{ type: "pull.news", answered }] : [];
  if (!followedPull(state)) return settled;
  if (status) return end(state, pull, status);

  const isCurrent = head !== undefined && isHead(pull, head, report.at);
  const notes = (report.notes ?? []).filter(({ key }) => !pull.seen.has(key));
  const added = (report.news ?? []).filter(
    (news) =>
      !pull.seen.has(news.key) &&
      (news.kind === "review" || (isCurrent && !isDismissed(pull, news))),
  );
  const failures = added.filter(({ kind }) => kind === "ci");
  const text = paragraphs(
    ...notes.map((note) => note.text),
    ...added.map(
      (news, index) =>
        news.kind === "review" && describeRemark(news, "commented", pull.news.length + index + 1),
    ),
    failures.length > 0 && describeFailures(failures),
  );
  const seen = [...notes, ...added].map(({ key }) => key);
  const moved: Event[] = isCurrent && head !== pull.head ? [{ type: "pull.changed", head }] : [];
  const told: Event[] = text ? [{ type: "pull.news", seen, added }, notice(text)] : [];
  return [...settled, ...moved, ...told];
}

/** A poll may have begun before the team's last push, and GitHub takes a moment to show one. */
function isHead(pull: FollowedPull, head: string, polledAt: number): boolean {
  return (
    head === pull.head || (polledAt >= pull.pushedAt && !pull.ours.slice(0, -1).includes(head))
  );
}

/** The team has read this very failure, and has said why it changes nothing. */
function isDismissed({ news }: FollowedPull, failure: News): boolean {
  // Without a log, two different failures read alike.
  if (!failure.text || failure.text.includes(NO_LOG)) return false;
  const withoutFigures = ({ text }: News): string => text.replace(/[\da-f]*\d[\da-f]*/g, "");
  return news.some(
    (earlier) =>
      earlier.kind === "ci" &&
      earlier.name === failure.name &&
      earlier.run?.deliverables &&
      earlier.run.publication === "none" &&
      !earlier.run.finishedBy &&
      withoutFigures(earlier) === withoutFigures(failure),
  );
}

function end(state: ThreadState, pull: FollowedPull, status: "merged" | "closed"): Event[] {
  const run = currentRun(state);
  const reason = `The pull request was ${status}`;
  const cutShort: Event[] =
    run?.round && run.status !== "finished" ? [{ type: "run.finished", reason }] : [];
  const text =
    status === "merged"
      ? `🎉 The team's ${nameOf(pull)} was merged.`
      : `🚫 The team's ${nameOf(pull)} was closed without a merge.`;
  return [{ type: "pull.changed", status, isFollowed: false }, ...cutShort, notice(text)];
}
