import type { ActionContext, ActionResult } from "../../team/action-context.ts";
import { defineAction } from "../../team/definitions.ts";
import { FINISH } from "../../team/log/events.ts";
import { paragraphs, plural } from "../../team/text/text.ts";
import { askForReport } from "../../team/turn/turn-results.ts";
import { type Candidate, moreCandidates } from "./candidates.ts";
import { recordEvidence, sizeOf } from "./evidence.ts";
import { latestResult, resultsOfTask } from "./progress.ts";
import {
  adopt,
  CODING_TOOLS,
  currentPatch,
  isEmpty,
  SELECT_PATCH,
  TOOLS,
  VERIFY_PATCH,
} from "./steps.ts";
import { judge, latestTrial, STANDINGS, type Trial, tryPatch } from "./trial.ts";
import { BALLOT, vote } from "./vote.ts";

/** How many there are in all when the first is not verified and `candidates=` is not given. */
const FALLBACK_CANDIDATES = 3;

/** Equivalent candidates, which stand as one. */
interface Finalist extends Candidate {
  twins: Candidate[];
  votes?: number | undefined;
}

/** The data of the selector's message. A winner that has yet to be reviewed adds its trial. */
type Selection = { selection: string };

export const selectPatch = defineAction({
  name: SELECT_PATCH,
  description: "Gets more candidate patches when they are needed, and chooses one.",
  prompt: BALLOT,
  tools: TOOLS,
  // These are for the coders of other candidates.
  offer: CODING_TOOLS,
  async run(context) {
    if (context.calledBy) {
      const answer = "Answer the message that is addressed to you.";
      const report = await askForReport(context, answer, { tools: ["read_file", "search_files"] });
      return { ...report, quiet: !report.next };
    }
    const patch = await currentPatch(context);
    const verifier = context.whoDoes(VERIFY_PATCH);
    const isReviewed = latestResult(context)?.causeBy === VERIFY_PATCH;
    if (verifier && !isReviewed && !isEmpty(patch)) return { text: "", next: verifier };

    const first = latestTrial(context, patch) ?? (await tryPatch(context));
    const made = resultsOfTask(context, SELECT_PATCH).find(({ data }) => data)?.data as
      | Selection
      | undefined;
    const isVerified = judge(first).standing === "verified";
    const count = context.candidates ?? (isVerified ? 1 : FALLBACK_CANDIDATES);
    if (!made && count > 1) return choose(context, first, count);
    await recordEvidence(context, first, made?.selection);
    return { text: "", next: FINISH };
  },
});

async function choose(context: ActionContext, first: Trial, count: number): Promise<ActionResult> {
  const all = [{ number: 1, trial: first }, ...(await moreCandidates(context, first, count - 1))];
  const finalists = await rank(context, all);
  const [winner = { number: 1, trial: first, twins: [] }] = finalists;
  const selection = selectionOf(all, finalists);
  const lines = all.map((candidate) => lineOf(candidate, finalists));
  const text = paragraphs(outcomeOf(winner, count), lines.join("\n"));
  const verifier = context.whoDoes(VERIFY_PATCH);
  if (winner.number !== 1) await adopt(context, winner.trial.patch.checkpoint);
  if (winner.number === 1 || !hasPassed(winner) || !verifier) {
    await recordEvidence(context, winner.trial, selection);
    return { text, data: { selection }, next: FINISH };
  }
  const patch = await currentPatch(context);
  return { text, data: { ...winner.trial, patch, selection }, next: verifier };
}

function hasPassed({ trial }: Candidate): boolean {
  return !["rejected", "failed", "empty"].includes(judge(trial).standing);
}

/** The candidates of the best standing, merged and in order of merit. */
async function rank(context: ActionContext, all: Candidate[]): Promise<Finalist[]> {
  const level = ({ trial }: Candidate): number => STANDINGS.indexOf(judge(trial).standing);
  const best = Math.min(...all.map(level));
  const finalists: Finalist[] = [];
  for (const candidate of all.filter((each) => level(each) === best)) {
    const { fingerprint } = candidate.trial.patch;
    const twin = finalists.find(({ trial }) => trial.patch.fingerprint === fingerprint);
    if (twin) twin.twins.push(candidate);
    else finalists.push({ ...candidate, twins: [] });
  }
  // Nothing can be said for one failure over another, so the first stands, marked as it is.
  if (finalists.length === 1 || !finalists.every(hasPassed)) return finalists.slice(0, 1);
  const diffs = finalists.map(({ trial }) => trial.patch.diff);
  const votes = await vote(context, diffs);
  const size = ({ trial: { patch } }: Finalist): number => patch.added + patch.removed;
  return finalists
    .map((finalist, index) => ({ ...finalist, votes: votes[index] ?? 0 }))
    .sort((a, b) => b.votes - a.votes || b.twins.length - a.twins.length || size(a) - size(b));
}

function lineOf(candidate: Candidate, finalists: Finalist[]): string {
  const { number, model, trial, mishap } = candidate;
  const { standing, reason } = judge(trial);
  const label = `- **Candidate ${number}**${model ? ` (${model})` : ""}:`;
  if (!hasPassed(candidate)) return `${label} ❌ ${mishap ?? reason}`;
  const twin = finalists.find(({ twins }) => twins.some((each) => each.number === number));
  if (twin) return `${label} the same as candidate ${twin.number}`;
  const votes = finalists.find((each) => each.number === number)?.votes;
  const parts = [
    standing === "verified" ? "✅ verified" : `⚠️ unverified, as ${reason}`,
    sizeOf(trial.patch),
    votes !== undefined && plural(votes, "vote"),
  ];
  return `${label} ${parts.filter(Boolean).join(" · ")}`;
}

function outcomeOf(winner: Candidate, count: number): string {
  const { number, trial } = winner;
  const tried = `I had ${count} patches written independently`;
  if (isEmpty(trial.patch)) return `${tried}, and none changed a file.`;
  if (!hasPassed(winner)) {
    return `${tried}, and none passed. Candidate ${number} is handed over, **unverified**.`;
  }
  return `${tried}, and we go with candidate ${number}.`;
}

function selectionOf(all: Candidate[], finalists: Finalist[]): string {
  const [winner, second] = finalists;
  if (!winner || !hasPassed(winner)) return `none of ${all.length} candidates passed`;
  const merged = finalists.flatMap(({ twins }) => twins).length;
  const dropped = all.length - finalists.length - merged;
  const tie = winner.votes === second?.votes ? ", a tie that agreement and then size settled" : "";
  const parts = [
    `candidate ${winner.number} of ${all.length}`,
    dropped > 0 && `${dropped} dropped`,
    merged > 0 && `${merged} merged as equivalent`,
    second && `votes ${finalists.map(({ votes }) => votes).join("–")} over shuffled orders${tie}`,
  ];
  return parts.filter(Boolean).join("; ");
}
