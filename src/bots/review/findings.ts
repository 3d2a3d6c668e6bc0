/** What a review found, and how the thread and GitHub are told. */
import { z } from "zod";
import { dataOf, fenced, oneLine, paragraphs, plural } from "../library/helpers.ts";
import type { ActionContext } from "../library/index.ts";

export const CHECK = "CheckFindings";
export const APPROVE = "ApproveReview";
export const POST = "PostReview";

const SEVERITIES = ["high", "medium", "low"] as const;
/** The thread gets one line for each of the rest. */
const MOST_IN_FULL = 5;

export const findingSchema = z.object({
  path: z.string().describe("As in the diff"),
  line: z.number().int().optional().describe("In the new file"),
  severity: z.enum(SEVERITIES),
  title: z.string().describe("What goes wrong, in a few words"),
  text: z.string().describe("When it happens, and the cure. At most 50 words."),
});

export type Claim = z.output<typeof findingSchema>;

/** `proof` is a command that our code saw fail. */
export type Finding = Claim & { proof?: { command: string; output: string } };

export type Pull = {
  number: number;
  url: string;
  commit: string;
  base: string;
  isFork: boolean;
  diffPages: number;
};

/** The data of the checker's message. */
export type Review = { repo: string; pull: Pull; findings: Finding[] };

/** The thread's newest review in this repository, and its position. */
export function lastReview({
  memory,
  repo,
}: ActionContext): (Review & { seq: number }) | undefined {
  const message = memory.byCause(CHECK).findLast(({ data }) => data);
  const review = dataOf<Review>(message);
  if (!message || !review.findings || review.repo !== repo) return undefined;
  return { ...(review as Review), seq: message.seq };
}

export function mostSeriousFirst(findings: Finding[]): Finding[] {
  const rank = ({ severity, proof }: Finding): number =>
    SEVERITIES.indexOf(severity) * 2 + (proof ? 0 : 1);
  return findings.toSorted((a, b) => rank(a) - rank(b));
}

function code(text: string): string {
  return `\`${oneLine(text.replaceAll("`", "'"), 160)}\``;
}

function heading({ title, severity, proof }: Finding): string {
  return `**${oneLine(title, 160)}** (${severity}, ${proof ? "✅ confirmed" : "❔ not confirmed"})`;
}

export function tally(findings: Finding[]): string {
  if (findings.length === 0) return "no findings";
  const confirmed = findings.filter(({ proof }) => proof).length;
  return `${plural(findings.length, "finding")}, ${confirmed || "none"} confirmed by running the code`;
}

export function forThread({ pull, findings }: Review): string {
  const entries = findings.map((finding, index) => {
    const { path, line, text, proof } = finding;
    const first = `${index + 1}. ${heading(finding)} ${code(line ? `${path}:${line}` : path)}`;
    if (index >= MOST_IN_FULL) return first;
    const seen = proof?.output ? ` Seen: ${code(proof.output)}` : "";
    return `${first}\n   ${oneLine(text, 600)}${seen}`;
  });
  const lead = `**Review of [#${pull.number}](${pull.url})** at ${code(pull.commit.slice(0, 7))}: ${tally(findings)}.`;
  return paragraphs(lead, entries.join("\n"));
}

/** A person must be able to read all that they approve, which the thread may show only in part. */
export function isAbridged(findings: Finding[]): boolean {
  return (
    findings.length > MOST_IN_FULL || findings.some(({ text, proof }) => proof || text.length > 600)
  );
}

export function forGitHub(finding: Finding): string {
  const { text, proof } = finding;
  const shown =
    proof &&
    paragraphs(
      "<details><summary>The command that shows it</summary>",
      fenced(proof.command, "sh"),
      proof.output && fenced(proof.output),
      "</details>",
    );
  return paragraphs(heading(finding), text, shown);
}
