import { z } from "zod";
import type { GitHubClient, Permission } from "./client.ts";
import { optionalText } from "./remarks.ts";

/** A check that was cancelled, or waits for someone's consent, is `unknown`. */
type CheckState = "passed" | "failed" | "pending" | "unknown";

export interface Check {
  name: string;
  state: CheckState;
  url: string;
  /** What the check says of itself, which is all there is when it has no job. */
  summary: string;
  /** The job of GitHub Actions that has its log. */
  job?: number;
}

export interface Ci {
  /** `passed` only when there are checks, and all of them could be read and passed. */
  state: CheckState | "none";
  checks: Check[];
  /** The permissions for want of which some checks may be missing. */
  lacks: Permission[];
}

const STATES: Record<string, CheckState> = {
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  failure: "failed",
  error: "failed",
  timed_out: "failed",
  startup_failure: "failed",
  pending: "pending",
};

/** Check runs, workflow runs and jobs are alike in all of this. */
const runSchema = z.object({
  id: z.number(),
  name: optionalText,
  conclusion: z.string().nullish(),
  html_url: optionalText,
  event: optionalText,
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: optionalText, summary: optionalText, text: optionalText }).nullish(),
});

const statusSchema = z
  .object({
    context: z.string(),
    state: z.string(),
    description: optionalText,
    target_url: optionalText,
  })
  .transform(
    (status): Check => ({
      name: status.context,
      state: STATES[status.state] ?? "unknown",
      url: status.target_url,
      summary: status.description,
    }),
  );

function checkOf(run: z.infer<typeof runSchema>): Check {
  const hasJob = (run.app?.slug ?? "github-actions") === "github-actions";
  return {
    name: run.name,
    state: STATES[run.conclusion ?? "pending"] ?? "unknown",
    url: run.html_url,
    summary: Object.values(run.output ?? {})
      .filter(Boolean)
      .join("\n"),
    ...(hasJob && { job: run.id }),
  };
}

/** What CI says of a commit. Fine-grained tokens cannot read check runs, so they read workflow runs. */
export async function readCi(github: GitHubClient, commit: string): Promise<Ci> {
  const at = `commits/${commit}`;
  const checkRuns = await github.listIfPermitted(
    runSchema,
    `${at}/check-runs`,
    "Checks: read",
    "check_runs",
  );
  const runs = checkRuns?.map(checkOf) ?? (await readWorkflows(github, commit));
  const statuses = await github.listIfPermitted(
    statusSchema,
    `${at}/status`,
    "Commit statuses: read",
    "statuses",
  );
  const checks = [...(runs ?? []), ...(statuses ?? [])];
  const lacks: Permission[] = [];
  if (!runs) lacks.push("Actions: read");
  if (!statuses) lacks.push("Commit statuses: read");
  const states = new Set(checks.map(({ state }) => state));
  if (lacks.length > 0) states.add("unknown");
  const worst = (["failed", "pending", "unknown", "passed"] as const).find((state) =>
    states.has(state),
  );
  return { state: worst ?? "none", checks, lacks };
}

/** A workflow that failed is given as its jobs. */
async function readWorkflows(github: GitHubClient, commit: string): Promise<Check[] | undefined> {
  const path = `actions/runs?head_sha=${commit}`;
  const runs = await github.listIfPermitted(runSchema, path, "Actions: read", "workflow_runs");
  if (!runs) return undefined;
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  const newest = new Map(oldestFirst.map((run) => [`${run.event} ${run.name}`, run]));
  const checks: Check[] = [];
  for (const run of newest.values()) {
    const whole = { ...checkOf(run), job: undefined };
    const jobs = whole.state === "failed" ? await readJobs(github, run.id) : [];
    checks.push(...(jobs.some(({ state }) => state === "failed") ? jobs : [whole]));
  }
  return checks;
}

export async function readJobs(github: GitHubClient, run: number): Promise<Check[]> {
  const jobs = await github.list(runSchema, `actions/runs/${run}/jobs`, "Actions: read", "jobs");
  return jobs.map(checkOf);
}
