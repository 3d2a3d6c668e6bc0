import { HUMAN_MESSAGE } from "../message.ts";
import type { PinnedTeam } from "../teams/pinned-team.ts";
import { givesEvidence } from "../teams/pinned-team.ts";
import { plural } from "../text/text.ts";
import type { Event, Logged } from "./events.ts";
import { fold } from "./fold.ts";
import { type Run, totalSpend } from "./state.ts";

export type Feedback = Extract<Event, { type: "feedback" }>;

/** How many people gave each thumb. */
interface Thumbs {
  up: number;
  down: number;
}

export interface RunOutcome {
  /** The run's id, which is the position of its first event. */
  run: number;
  team: PinnedTeam;
  status: Run["status"];
  thumbsUp: number;
  thumbsDown: number;
  /** People's interjections, rejections and requests for changes. */
  corrections: number;
  /** Undefined unless they were run on the files as they stand. */
  tests: "passed" | "failed" | undefined;
  /** What became of the pull request that holds its work. */
  pullRequest?: "merged" | "closed";
  turns: number;
  usd: number;
  tokens: number;
  rating: "good" | "bad" | "unknown";
}

export function closingOf(run: number): string {
  return `closing:${run}`;
}

/** Stands for a reply that is still being written, and so has no id yet. */
export function replyOf(turn: number, after: number): string {
  return `turn:${turn}:${after}`;
}

/** Notes the latest word on each thumb. False when that changes nothing. */
function follow(latest: Map<string, Feedback>, event: Feedback): boolean {
  // A reaction keeps its name when the reply that it is on gets its id.
  const key = JSON.stringify([event.by.id, event.value, event.reaction ?? event.on]);
  const last = latest.get(key);
  if ((event.reactedAt ?? Infinity) < (last?.reactedAt ?? 0)) return false;
  latest.set(key, event);
  return !last || Boolean(last.removed) !== Boolean(event.removed);
}

/** For telling people. Discord gives a reaction no id, so each server that hears one logs it. */
export function withoutRepeatedFeedback(events: Logged[]): Logged[] {
  const latest = new Map<string, Feedback>();
  return events.filter((event) => event.type !== "feedback" || follow(latest, event));
}

/** The thumbs that have not been taken back. A person may have several on one message. */
export function standingFeedback(events: Logged[]): Feedback[] {
  const latest = new Map<string, Feedback>();
  for (const event of events) {
    if (event.type === "feedback") follow(latest, event);
  }
  return [...latest.values()]
    .filter(({ removed }) => !removed)
    .flatMap((feedback) => {
      const on = settledTarget(events, feedback.on);
      return on === undefined ? [] : [{ ...feedback, on }];
    });
}

/** A reply that was rated as it was written is its turn's next message, if there has been one. */
function settledTarget(events: Logged[], on: string): string | undefined {
  const [, turn, after] = /^turn:(\d+):(\d+)$/.exec(on)?.map(Number) ?? [];
  if (after === undefined) return on;
  const reply = events.find(
    (event) => event.seq > after && event.type === "message" && event.message.turn === turn,
  );
  return reply?.type === "message" ? reply.message.id : undefined;
}

/** By a message's id, or `closing:RUN`. Each person counts once for each thumb. */
export function feedbackOn(events: Logged[]): Map<string, Thumbs> {
  const thumbs = new Map<string, Thumbs>();
  const counted = new Set<string>();
  for (const { on, by, value } of standingFeedback(events)) {
    const vote = JSON.stringify([on, by.id, value]);
    if (counted.has(vote)) continue;
    counted.add(vote);
    const count = thumbs.get(on) ?? { up: 0, down: 0 };
    count[value] += 1;
    thumbs.set(on, count);
  }
  return thumbs;
}

/** One for each run of a thread's log, oldest first. */
export function outcomesOf(events: Logged[]): RunOutcome[] {
  const { runs } = fold(events);
  const thumbs = feedbackOn(events);
  const deleted = new Set(
    events.flatMap((event) => (event.type === "message.deleted" ? event.id : [])),
  );
  const starts = events.flatMap(({ type }, index) => (type === "run.started" ? index : []));
  return runs.map((run, index) => {
    const own = events.slice(starts[index], starts[index + 1]);
    const pull = run.pullRequest?.status;
    const facts = {
      run: run.id,
      team: run.team,
      status: run.status,
      ...thumbsOf(run, own, thumbs),
      tests: run.inquiry ? undefined : testsOf(run),
      ...(pull && pull !== "open" && { pullRequest: pull }),
      turns: run.ended.length,
      usd: totalSpend(run).usd,
      tokens: tokensIn(own),
    };
    // The closing message's buttons outlast the inquiries about it.
    const later = runs.filter(({ about }) => about === run).length;
    const end = run.inquiry
      ? undefined
      : ending(events.slice(starts[index], starts[index + later + 1]));
    const corrections = correctionsIn(run, own, deleted) + Number(end === "sentBack");
    return {
      ...facts,
      corrections,
      rating: rate(facts, run.rejections.size > 0 ? "sentBack" : end),
    };
  });
}

function thumbsOf(
  run: Run,
  own: Logged[],
  thumbs: Map<string, Thumbs>,
): Pick<RunOutcome, "thumbsUp" | "thumbsDown"> {
  const ids = own.flatMap((event) => (event.type === "message" ? event.message.id : []));
  const counts = [closingOf(run.id), ...ids].flatMap((id) => thumbs.get(id) ?? []);
  return {
    thumbsUp: counts.reduce((sum, { up }) => sum + up, 0),
    thumbsDown: counts.reduce((sum, { down }) => sum + down, 0),
  };
}

/** As in the closing message, a team's evidence takes the place of whatever test it ran last. */
function testsOf({ evidence, check, team }: Run): RunOutcome["tests"] {
  if (evidence?.startsWith("✅")) return "passed";
  if (evidence?.startsWith("❌")) return "failed";
  if (evidence || givesEvidence(team) || !check?.isCurrent) return undefined;
  return check.passed ? "passed" : "failed";
}

/** Input and output together. With no usage reported, what an unpriced call was charged. */
export function tokensIn(events: Logged[]): number {
  let tokens = 0;
  for (const event of events) {
    if (event.type !== "call.ended") continue;
    const { usage, spend } = event;
    tokens += usage ? usage.inputTokens + usage.outputTokens : (spend.unpriced ?? 0);
  }
  return tokens;
}

/** An answer that the team asked for corrects nothing, and a rejection counts once with its words. */
function correctionsIn(run: Run, own: Logged[], deleted: Set<string>): number {
  const answers = own.flatMap((event) => (event.type === "answered" ? event.answer : []));
  const answering = new Set(answers.map(({ message }) => message));
  const interjections = own.filter((event) => {
    if (event.type !== "message") return false;
    const { id, person, causeBy, quiet } = event.message;
    const isUnasked = id !== run.task && !answering.has(id) && !deleted.has(id);
    return person && causeBy === HUMAN_MESSAGE && !quiet && isUnasked;
  });
  return interjections.length + answers.filter(({ verdict }) => verdict === "rejected").length;
}

type Ending = "accepted" | "sentBack" | undefined;

/** People's last word on the work as a whole: a review, or a button under the closing message. */
function ending(own: Logged[]): Ending {
  let end: Ending;
  let isFinished = false;
  for (const event of own) {
    if (event.type === "run.finished") isFinished = true;
    else if (event.type === "publish.approved") end = "accepted";
    else if (event.type === "changes.invited" && isFinished) end = "sentBack";
    else if (event.type === "message" && event.message.person && event.message.verdict) {
      end = event.message.verdict === "approved" ? "accepted" : undefined;
    }
  }
  return end;
}

/** The first line that applies. docs/threads.md has the same table. */
function rate(
  facts: Omit<RunOutcome, "corrections" | "rating">,
  end: Ending,
): RunOutcome["rating"] {
  const { thumbsUp, thumbsDown, status, tests, pullRequest } = facts;
  if (thumbsDown > thumbsUp) return "bad";
  if (status !== "finished") return "unknown";
  if (thumbsUp > thumbsDown) return "good";
  if (pullRequest) return pullRequest === "merged" ? "good" : "bad";
  if (tests === "failed" || end === "sentBack") return "bad";
  return tests === "passed" || end === "accepted" ? "good" : "unknown";
}

/** Such as `good: 2 👍, 1 correction, tests passed, 6 turns`. The cost is for the caller to add. */
export function describeOutcome(outcome: RunOutcome): string {
  const { rating, thumbsUp, thumbsDown, corrections, tests, pullRequest, turns } = outcome;
  const facts = [
    thumbsUp > 0 && `${thumbsUp} 👍`,
    thumbsDown > 0 && `${thumbsDown} 👎`,
    corrections > 0 && plural(corrections, "correction"),
    tests && `tests ${tests}`,
    pullRequest && `pull request ${pullRequest}`,
    plural(turns, "turn"),
  ];
  return `${rating === "unknown" ? "not rated" : rating}: ${facts.filter(Boolean).join(", ")}`;
}
