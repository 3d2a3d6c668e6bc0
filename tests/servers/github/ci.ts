import { type Answer, counted } from "./answers.ts";

interface Job {
  id: number;
  /** Its workflow run. */
  run: number;
  commit: string;
  name: string;
  /** Null while it runs. */
  conclusion: "success" | "failure" | "cancelled" | "timed_out" | "skipped" | null;
  log?: string;
  summary?: string;
  /** Another app than GitHub Actions, whose check has no job, no workflow run and no log. */
  app?: string;
}

interface Status {
  context: string;
  state: "success" | "failure" | "error" | "pending";
  description?: string;
}

/** A repository's checks and statuses. A commit has one workflow run, named CI. */
export class Ci {
  #jobs: Job[] = [];
  #lastId = 5000;
  readonly #statuses = new Map<string, Map<string, Status>>();
  readonly #home: string;

  constructor(home: string) {
    this.#home = home;
  }

  /** Reports a job, in place of an earlier one of that name on the commit. */
  check(
    commit: string,
    name: string,
    conclusion: Job["conclusion"],
    more: Pick<Job, "log" | "summary" | "app"> = {},
  ) {
    const run = this.#on(commit)[0]?.run ?? ++this.#lastId;
    const job = { id: ++this.#lastId, run, commit, name, conclusion, ...more };
    this.#jobs = [...this.#jobs.filter((old) => old.commit !== commit || old.name !== name), job];
    return job;
  }

  status(commit: string, context: string, state: Status["state"], description?: string) {
    const statuses = this.#statuses.get(commit) ?? new Map();
    this.#statuses.set(commit, statuses.set(context, { context, state, description }));
  }

  job(id: number) {
    return this.#jobs.find((job) => job.id === id && !job.app);
  }

  checkRuns(commit: string): Answer {
    const runs = this.#on(commit).map((job) => ({
      ...this.#present(job),
      app: { slug: job.app ?? "github-actions" },
      output: { title: null, summary: job.summary ?? null, text: null },
    }));
    return counted("check_runs", runs);
  }

  combinedStatus(commit: string): Answer {
    const statuses = [...(this.#statuses.get(commit)?.values() ?? [])];
    const has = (...states: string[]) => statuses.some(({ state }) => states.includes(state));
    const unfailed = has("pending") || statuses.length === 0 ? "pending" : "success";
    return counted("statuses", statuses, { state: has("failure", "error") ? "failure" : unfailed });
  }

  workflowRuns(commit: string | null): Answer {
    const jobs = this.#jobs.filter((job) => !job.app && job.commit === (commit ?? job.commit));
    const runs = [...new Map(jobs.map((job) => [job.run, job.commit]))].map(([id, commit]) => {
      const ends = jobs.filter(({ run }) => run === id).map(({ conclusion }) => conclusion);
      const order = [null, "failure", "timed_out", "cancelled", "success", "skipped"] as const;
      const conclusion = order.find((end) => ends.includes(end)) ?? null;
      return {
        ...this.#present({ id, run: id, name: "CI", commit, conclusion }),
        event: "pull_request",
      };
    });
    return counted("workflow_runs", runs.toReversed());
  }

  jobs(run: number): Answer {
    return counted(
      "jobs",
      this.#jobs.filter((job) => job.run === run && !job.app).map((job) => this.#present(job)),
    );
  }

  #present({ id, run, app, name, commit, conclusion }: Job) {
    const status = conclusion ? "completed" : "in_progress";
    const page = app ? `runs/${id}` : `actions/runs/${run}${id === run ? "" : `/job/${id}`}`;
    return { id, name, head_sha: commit, status, conclusion, html_url: `${this.#home}/${page}` };
  }

  #on(commit: string) {
    return this.#jobs.filter((job) => job.commit === commit);
  }
}
