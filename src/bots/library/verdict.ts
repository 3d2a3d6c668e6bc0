/** What a trial and a review add up to, and the loop that sends the work back until they agree. */
import type { ActionContext, ActionResult, Attachment } from "../../team/action-context.ts";
import { HUMAN } from "../../team/log/events.ts";
import { fenced } from "../../team/text/code-blocks.ts";
import { clip, oneLine, paragraphs } from "../../team/text/text.ts";
import type { Review } from "../../team/turn/turn-results.ts";
import { sincePeople } from "./thread.ts";
import { type Findings, findingsIn } from "./trial.ts";

/** More rarely help, and each is paid for. */
const MAX_REPAIRS = 3;
const OUTPUT_TOKENS = 3000;
const LINE_LENGTH = 400;
const NOT_APPROVED = "its review has not approved it";

/** For a reviewer's prompt. */
export const VERDICT_RULES = `Call submit with your verdict. Its text holds only what you add for the people, \
who have read your colleagues' posts: a fault, a doubt or what else you tried. Leave it empty to approve with \
nothing to add. Anything that should stop a merge is a rejection.`;

/** The best first. */
export const STANDINGS = [
  "proven",
  "passed",
  "unproven",
  "environment",
  "weakened",
  "rejected",
  "failed",
  "empty",
] as const;

export function standingOf({ outcome, review }: Findings): (typeof STANDINGS)[number] {
  const isWorse = outcome === "failed" || outcome === "empty";
  return review?.verdict === "rejected" && !isWorse ? "rejected" : outcome;
}

export function reasonOf(findings: Findings): string {
  return standingOf(findings) === "rejected" ? NOT_APPROVED : findings.reason;
}

/** The one place that says "Verified". */
function headingOf(findings: Findings): string {
  const standing = standingOf(findings);
  const reason = oneLine(reasonOf(findings), LINE_LENGTH);
  if (standing === "empty") return `❌ **No patch:** ${reason}.`;
  if (standing === "failed") return `❌ **Unverified:** ${reason}.`;
  if (standing !== "proven" && standing !== "passed") return `⚠️ **Unverified:** ${reason}.`;
  if (findings.review?.verdict !== "approved") return `⚠️ **Unverified:** ${NOT_APPROVED}.`;
  if (standing === "proven") return "✅ **Verified.**";
  return "✅ **Tested and reviewed**, with no reproduction to prove it by.";
}

/** A model's words stay inside one line of ours, and notify nobody. */
function inLine(text: string): string {
  return oneLine(text, LINE_LENGTH).replace(/[@<](?=\S)/g, "$&\u200b");
}

/** Sets what the closing message, the patch's header and the pull request say, until the files next change. */
export async function recordFindings(context: ActionContext, findings: Findings): Promise<void> {
  const { review, lines } = findings;
  const objection = review?.verdict === "rejected" && review.text;
  const all = objection ? [...lines, `**Objection:** ${inLine(objection)}`] : lines;
  // A new project is no patch, and the closing message has its tests already.
  const isNews = context.repo || standingOf(findings) === "rejected";
  const text = isNews ? [headingOf(findings), ...all].join("\n- ") : "";
  await context.tool("record_evidence", { text });
}

/** For a prompt. It gives no verdict, which is the reviewer's to form. */
export function quoteFindings(findings: Findings): string {
  const lines = findings.lines.map((line) => `- ${line}`).join("\n");
  return paragraphs(`The checks:\n${findings.result}`, lines, quoteFailures(findings));
}

export function quoteFailures(findings: Findings | undefined): string {
  return findings?.output ? `What failed:\n${fenced(clip(findings.output, OUTPUT_TOKENS))}` : "";
}

/** A command's output as an attachment, without the pointer to a log that only roles can open. */
export function outputFiles(output: string, name = "test-output.txt"): Attachment[] {
  const text = output.replace(/^The full output is in .*/m, "").trimEnd();
  return text ? [{ name, text: `${text}\n` }] : [];
}

export interface RepairOptions {
  /** Who repairs rejected work, unless the review names another. Left out, the watches decide. */
  author?: string | undefined;
  /** How often work is sent back before `fallback` gets it. A person's message earns as many again. */
  repairs?: number;
  /** A role that starts afresh. It also gets work that came back unchanged. Left out, the people are asked. */
  fallback?: string | undefined;
  /** Our own lines for the post, below the reviewer's. */
  note?: string;
}

/** Ends a reviewer's turn. A review can hold work back, but no opinion passes work that fails. */
export async function concludeReview(
  context: ActionContext,
  tried: Findings,
  review: Review,
  options: RepairOptions = {},
): Promise<ActionResult> {
  const findings: Findings = { ...tried, review: { verdict: review.verdict, text: review.text } };
  await recordFindings(context, findings);
  const verdict = tried.outcome === "failed" ? "rejected" : review.verdict;
  const isRejected = verdict === "rejected";
  const next = isRejected ? sendBack(context, tried, review, options) : review.next;
  const isStuck = next === HUMAN && review.next !== HUMAN;
  const said =
    paragraphs(review.text, options.note) || (isRejected ? "I do not approve this." : "");
  const text = paragraphs(said, isStuck && stuckAfter(options.repairs));
  const summary = review.summary ? { text: inLine(review.summary) } : null;
  const data = { findings, summary, repo: context.repo ?? null, isWaiting: next === HUMAN };
  const result = { text, data, verdict, undone: review.undone, next };
  return verdict && !text ? { ...result, text: "Approved.", unposted: true } : result;
}

function sendBack(
  context: ActionContext,
  { checkpoint }: Findings,
  { next }: Review,
  { author, repairs = MAX_REPAIRS, fallback }: RepairOptions,
): string | undefined {
  if (next === HUMAN) return next;
  const earlier = sincePeople(context).filter(({ verdict }) => verdict === "rejected");
  if (earlier.length >= repairs) return fallback ?? HUMAN;
  const wanted = next ?? author;
  const isUnchanged = findingsIn(earlier.at(-1))?.checkpoint === checkpoint;
  return isUnchanged && wanted === author ? (fallback ?? wanted) : wanted;
}

function stuckAfter(repairs = MAX_REPAIRS): string {
  return `It is still not right after ${repairs} repairs. Tell us how to go on, or finish the run as it stands.`;
}
