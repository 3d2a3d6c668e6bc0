import type { RepoSettings } from "../config/settings.ts";
import type { FailedCheck, GitHubPort } from "../ports/github.ts";
import { type Ci, readCi } from "../workspace/github/checks.ts";
import { GitHubClient } from "../workspace/github/client.ts";
import { readFailure } from "../workspace/github/logs.ts";
import { PullRequests } from "../workspace/github/pull-requests.ts";
import { mayWrite, postComment, readRemarks } from "../workspace/github/remarks.ts";

const NO_CI: Ci = { state: "none", checks: [], lacks: [] };

export function openGitHub(
  repo: { name: string; settings: RepoSettings },
  signal: AbortSignal,
): GitHubPort | undefined {
  const github = GitHubClient.for(repo, signal);
  if (!github) return undefined;
  const failedIn = ({ checks }: Ci): FailedCheck[] =>
    checks
      .filter(({ state }) => state === "failed")
      .map((check) => ({ ...check, readFailure: () => readFailure(github, check) }));
  return {
    get pollIntervalMs() {
      return github.pollIntervalMs;
    },
    async readPull(number) {
      github.etags.clear();
      const { open, merged, head, baseCommit } = await new PullRequests(github).get(number);
      const remarks = open ? await readRemarks(github, number) : [];
      const ci = open ? await readCi(github, head) : NO_CI;
      const status = open ? "open" : merged ? "merged" : "closed";
      const etags = Object.fromEntries(github.etags);
      return { status, head, baseCommit, remarks, failed: failedIn(ci), lacks: ci.lacks, etags };
    },
    hasChanged: (etags) => github.hasChanged(etags),
    failedOn: async (commit) => failedIn(await readCi(github, commit)),
    mayWrite: (author) => mayWrite(github, author),
    remarks: (number) => readRemarks(github, number),
    async comment(number, body, thread) {
      await postComment(github, number, body, thread);
    },
  };
}
