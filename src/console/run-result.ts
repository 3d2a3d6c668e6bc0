import { closingText, isAnswer, notApproved } from "../delivery/render/closing.ts";
import { escapeMarkdown } from "../delivery/render/escape.ts";
import { topUpFor } from "../delivery/render/render.ts";
import { WAITING_FOR } from "../delivery/render/status.ts";
import { TERMINAL } from "../ports/chat.ts";
import type { Thread } from "../ports/store.ts";
import type { Logged } from "../team/log/events.ts";
import { followedPull } from "../team/log/pull-request.ts";
import { messagesAfter, type Run, type ThreadState } from "../team/log/state.ts";
import type { RunSummary, RunView } from "./views.ts";

export function reasonOf(run: Run): string {
  const [question] = run.questions.values();
  if (run.outage) return escapeMarkdown(`Waiting for ${run.outage.service}: ${run.outage.reason}`);
  if (run.status === "waiting" && question)
    return `${escapeMarkdown(question.from)} is waiting for ${WAITING_FOR[question.kind]}.`;
  if (run.status === "running") return run.isQueued ? "Queued behind other runs." : "";
  if (run.status !== "finished") return run.reason;
  const unpacked = run.packingFailure && `The files could not be packed: ${run.packingFailure}`;
  return [`${run.reason.replace(/\.$/, "")}.`, notApproved(run), unpacked]
    .filter(Boolean)
    .join(" ");
}

/** `events` are the run's own. */
export function leadOf(state: ThreadState, run: Run, events: Logged[]): RunView["lead"] {
  if (run.status !== "finished") {
    const asked = [...run.questions.values()].filter(({ text }) => text);
    return asked.map(({ from, text }) => ({ from, text }));
  }
  const end = events.at(-1)?.seq ?? run.id;
  const work = messagesAfter(state, run.id).filter(
    ({ seq, person, quiet, text }) => seq <= end && !person && !quiet && text,
  );
  const closed = events.findLast((event) => event.type === "run.closed");
  const last = work.findLast(({ verdict }) => !verdict) ?? work.at(-1);
  const answer = last && !run.evidence ? [{ from: last.from, text: last.text }] : [];
  if (!closed || isAnswer(state, run, closed)) return answer;
  return [...answer, { text: closingText(state, run, closed) }];
}

/** The page has no way to answer a question. */
export function terminalHint({ id, platform }: Thread, run: Run): RunView["lead"] {
  if (platform !== TERMINAL || run.status !== "waiting") return [];
  return [
    { text: `Answer in its terminal, or if that is closed with \`troupe runs resume ${id}\`.` },
  ];
}

export function topUpOf({ pause }: Run, events: Logged[]): RunView["topUp"] {
  const paused = events.findLast((event) => event.type === "run.paused");
  if (!paused || (pause?.cause !== "budget" && pause?.cause !== "daily")) return undefined;
  return { usd: topUpFor(paused), liftsDailyCaps: pause.cause === "daily" };
}

export function pullRequestOf(state: ThreadState, run: Run): RunSummary["pullRequest"] {
  const isRound = state.pullRequest?.news.some((news) => news.run === run);
  const pull = isRound ? state.pullRequest : (run.about ?? run).pullRequest;
  if (!pull) return undefined;
  const isKnown = pull.status !== "open" || pull === followedPull(state);
  return { url: pull.url, state: isKnown ? pull.status : undefined };
}
