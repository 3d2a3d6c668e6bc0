/** Before a follow-up's first turn, the files take in what has been pushed since they were fetched. */
import { type BranchUpdate, type Conflict, MERGE } from "../branch.ts";
import { SUPERVISOR } from "../definitions.ts";
import type { Event } from "../log/events.ts";
import { isFromChat } from "../log/pull-request.ts";
import { messagesAfter } from "../log/state.ts";
import { type Runtime, record } from "../runtime/runtime.ts";
import { onlyAnswers } from "../teams/planning.ts";
import { quoteOutside } from "../text/quote-outside.ts";
import { abridged, oneLine, paragraphs } from "../text/text.ts";
import { listed } from "../text/undelivered.ts";
import { usesWorkspace } from "../tool-calls/tool-calls.ts";
import { describeError } from "../util/errors.ts";

const LISTED = 15;
const LINE_LENGTH = 120;

export function mustTakeIn({ env, run, team, toolbox }: Runtime): boolean {
  const previous = env.state.runs.at(-2);
  if (run.hasTakenIn || !toolbox.takeIn || !run.repo || previous?.repo !== run.repo) return false;
  // A turn may hold on to an earlier checkpoint, and returning to that would undo a merge.
  if (run.open.size > 0 || run.ended.some(({ changedFiles }) => changedFiles)) return false;
  return team.roles.some(({ actions }) => actions.some(usesWorkspace));
}

export async function takeIn(runtime: Runtime): Promise<void> {
  const { env, run, toolbox, signal } = runtime;
  const said = messagesAfter(env.state, run.id).filter((each) => isFromChat(each) && !each.quiet);
  // A reviewer may ask for the base branch, but a log asks for nothing.
  const news = env.state.pullRequest?.news ?? [];
  const remarks = news.filter((each) => each.run === run && each.kind === "review");
  const request = {
    text: [...said, ...remarks].map(({ text }) => text).join("\n"),
    onlyIfUnchanged: run.inquiry !== undefined || onlyAnswers(run.team),
  };
  let events: Event[];
  try {
    events = eventsOf(runtime, await toolbox.takeIn?.(request, signal));
  } catch (error) {
    signal.throwIfAborted();
    // The work need not wait for the server, since a push merges with whatever it finds.
    const text = `⚠️ The team goes on without any newer commits. ${describeError(error)}`;
    events = [{ type: "files.merged" }, { type: "notice", text }];
  }
  await record(runtime, events);
}

function eventsOf({ env }: Runtime, update: BranchUpdate | undefined): Event[] {
  if (!update) return [{ type: "files.merged" }];
  const { checkpoint, baseMerged } = update;
  const message = {
    id: `merge-${env.state.seq}`,
    from: SUPERVISOR,
    causeBy: MERGE,
    text: describeUpdate(update),
    quiet: true,
    unposted: baseMerged === "unchanged",
  };
  return [
    { type: "files.merged", checkpoint, endsPullRequest: baseMerged === "merged" || undefined },
    { type: "message", message },
  ];
}

function describeUpdate(update: BranchUpdate): string {
  const { baseMerged, branch, commits, conflicts, isRewritten } = update;
  const base = listed([update.base]);
  const ofBase = {
    asked: `The files now have the newest ${base}, as asked.`,
    conflict: `The work conflicts with the newest ${base}, so the files now have that too.`,
    merged: `The pull request has been merged, so the work starts again from the newest ${base}.`,
    unchanged: `The files are now those of the newest ${base}.`,
  };
  const what = isRewritten ? "has been rewritten" : "has new commits";
  const lines = commits.map(({ author, subject }) => oneLine(`${author}: ${subject}`, LINE_LENGTH));
  return paragraphs(
    branch && `The branch ${listed([branch])} ${what}, and the files now have its changes.`,
    lines.length > 0 && quoteOutside("its commits", abridged(lines, LISTED).join("\n")),
    baseMerged && ofBase[baseMerged],
    conflicts.length > 0 &&
      [
        "Whoever writes the code resolves these conflicts first, keeping what both sides meant:",
        ...abridged(conflicts.map(describeConflict), LISTED).map((line) => `- ${line}`),
      ].join("\n"),
  );
}

function describeConflict({ path, kind, copy = "" }: Conflict): string {
  const settle = `is in ${listed([copy])}: move it into place, or delete it`;
  const how = {
    text: "has conflict markers",
    binary: `was changed on both sides. Their version ${settle}`,
    onlyOurs: `is gone on their side. The team's version ${settle}`,
    onlyTheirs: `is gone on the team's side. Their version ${settle}`,
  };
  return `${listed([path])} ${how[kind]}.`;
}
