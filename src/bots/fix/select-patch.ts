import {
  adopt,
  currentPatch,
  DESCRIBE_CHANGE,
  dataOf,
  isEmpty,
  latestFindings,
  paragraphs,
  plural,
  reasonOf,
  recordFindings,
  STANDINGS,
  standingOf,
} from "../library/helpers.ts";
import {
  type ActionContext,
  type ActionResult,
  askForReport,
  defineAction,
  FINISH,
  type Findings,
  runTrial,
} from "../library/index.ts";
import { type Candidate, moreCandidates } from "./candidates.ts";
import {
  CODING_TOOLS,
  latestResult,
  resultsOfTask,
  SELECT_PATCH,
  sizeOf,
  TOOLS,
  VERIFY_PATCH,
} from "./steps.ts";
import { BALLOT, vote } from "./vote.ts";

/** How many there are in all when the first is at fault and `candidates=` is not given. */
const FALLBACK_CANDIDATES = 3;

/** Equivalent candidates, which stand as one. */
interface Finalist extends Candidate {
  twins: Candidate[];
  votes?: number | undefined;
}

/** The data of the selector's message. A winner that has yet to be reviewed adds its findings. */
type Selection = { selection: string };

export const selectPatch = defineAction({
  name: SELECT_PATCH,
  description: "Gets more candidate patches when they are needed, and chooses one.",
  prompt: BALLOT,
  tools: TOOLS,
  // These are for the coders of other candidates.
  offer: [...CODING_TOOLS, DESCRIBE_CHANGE],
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

    const findings = latestFindings(context, patch.checkpoint) ?? (await runTrial(context));
    const first = { number: 1, patch, findings };
    const made = resultsOfTask(context, SELECT_PATCH).find(({ data }) => data);
    // Another patch would meet the same environment, and the same gaps in the proof.
    const isAtFault = levelOf(first) >= STANDINGS.indexOf("weakened");
    const count = context.candidates ?? (isAtFault ? FALLBACK_CANDIDATES : 1);
    if (!made && count > 1 && findings.outcome !== "environment")
      return choose(context, first, count);
    await record(context, findings, dataOf<Selection>(made).selection);
    return { text: "", next: FINISH };
  },
});

async function choose(
  context: ActionContext,
  first: Candidate,
  count: number,
): Promise<ActionResult> {
  const all = [first, ...(await moreCandidates(context, first, count - 1))];
  const finalists = await rank(context, all);
  const [winner = { ...first, twins: [] }] = finalists;
  const selection = selectionOf(all, finalists);
  const lines = all.map((candidate) => lineOf(candidate, finalists));
  const text = paragraphs(outcomeOf(winner, count), lines.join("\n"));
  const verifier = context.whoDoes(VERIFY_PATCH);
  if (winner.number !== 1) await adopt(context, winner.patch.checkpoint);
  if (winner.description) await context.tool(DESCRIBE_CHANGE, winner.description);
  if (winner.number === 1 || !hasPassed(winner) || !verifier) {
    await record(context, winner.findings, selection);
    return { text, data: { selection }, next: FINISH };
  }
  const { checkpoint } = await currentPatch(context);
  return {
    text,
    data: { findings: { ...winner.findings, checkpoint }, selection },
    next: verifier,
  };
}

function record(context: ActionContext, findings: Findings, selection?: string): Promise<void> {
  const lines = findings.lines.concat(selection ? `**Selection:** ${selection}` : []);
  return recordFindings(context, { ...findings, lines });
}

function levelOf({ findings }: Candidate): number {
  return STANDINGS.indexOf(standingOf(findings));
}

function hasPassed(candidate: Candidate): boolean {
  return levelOf(candidate) < STANDINGS.indexOf("rejected");
}

/** The candidates of the best standing, merged and in order of merit. */
async function rank(context: ActionContext, all: Candidate[]): Promise<Finalist[]> {
  const best = Math.min(...all.map(levelOf));
  const finalists: Finalist[] = [];
  for (const candidate of all.filter((each) => levelOf(each) === best)) {
    const { fingerprint } = candidate.patch;
    const twin = finalists.find(({ patch }) => patch.fingerprint === fingerprint);
    if (twin) twin.twins.push(candidate);
    else finalists.push({ ...candidate, twins: [] });
  }
  // Nothing can be said for one failure over another, so the first stands, marked as it is.
  if (finalists.length === 1 || !finalists.every(hasPassed)) return finalists.slice(0, 1);
  const diffs = finalists.map(({ patch }) => patch.diff);
  const votes = await vote(context, diffs);
  const size = ({ patch }: Finalist): number => patch.added + patch.removed;
  return finalists
    .map((finalist, index) => ({ ...finalist, votes: votes[index] ?? 0 }))
    .sort((a, b) => b.votes - a.votes || b.twins.length - a.twins.length || size(a) - size(b));
}

function lineOf(candidate: Candidate, finalists: Finalist[]): string {
  const { number, model, patch, findings, mishap } = candidate;
  const reason = reasonOf(findings);
  const label = `- **Candidate ${number}**${model ? ` (${model})` : ""}:`;
  if (!hasPassed(candidate)) return `${label} ❌ ${mishap ?? reason}`;
  const twin = finalists.find(({ twins }) => twins.some((each) => each.number === number));
  if (twin) return `${label} the same as candidate ${twin.number}`;
  const votes = finalists.find((each) => each.number === number)?.votes;
  const parts = [
    findings.outcome === "proven" ? "✅ passed the trial" : `⚠️ unverified, as ${reason}`,
    sizeOf(patch),
    votes !== undefined && plural(votes, "vote"),
  ];
  return `${label} ${parts.filter(Boolean).join(" · ")}`;
}

function outcomeOf(winner: Candidate, count: number): string {
  const { number, patch } = winner;
  const tried = `I had ${count} patches written independently`;
  if (isEmpty(patch)) return `${tried}, and none changed a file.`;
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
