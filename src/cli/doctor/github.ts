import type { Settings } from "../../config/settings.ts";
import { type Finding, note, ok, wrongSetup } from "../../ports/finding.ts";
import { Unavailable } from "../../team/outage.ts";
import { describeError } from "../../team/util/errors.ts";
import type { NamedRepo } from "../../workspace/checkout/source.ts";
import { GitHubClient, GitHubRefusal, type Permission } from "../../workspace/github/client.ts";
import { lackedPermissions } from "../../workspace/github/permissions.ts";
import type { Check } from "./finding.ts";

const LOSSES: Partial<Record<Permission, string>> = {
  "Metadata: read":
    "Troupe cannot tell who has write access, so every comment counts as an outsider's",
  "Contents: write": "no branch can be pushed, so work is handed over only as a patch",
  "Pull requests: read": "pull requests cannot be read, reviewed or followed",
  "Pull requests: write": "no pull request can be opened, and no review or reply posted",
  "Issues: read": "issues cannot be read",
  "Checks: read":
    "only the checks of GitHub Actions are seen, and not those of other apps. Fine-grained tokens cannot have it",
  "Commit statuses: read": "CI that reports by statuses is not seen, so CI never counts as passed",
  "Actions: read": "the logs of CI cannot be read",
};

export function githubChecks({ repos }: Settings, signal: AbortSignal): Check[] {
  return Object.entries(repos).flatMap(([name, settings]) => {
    const repo: NamedRepo = { kind: "repo", name, settings };
    const github = settings.token ? GitHubClient.for(repo, signal) : undefined;
    return github ? { subject: "GitHub", run: () => checkToken(github, repo, signal) } : [];
  });
}

/** A lack is a note, since a token may be meant only to read, or be for a host that is not GitHub. */
async function checkToken(
  github: GitHubClient,
  repo: NamedRepo,
  signal: AbortSignal,
): Promise<Finding[]> {
  const token = `${github.setting}.token`;
  try {
    const lacked = await lackedPermissions(github, repo, signal);
    if (lacked.length === 0) return [ok(`${token} may read, push, open and review.`)];
    return lacked.map((name) => note(`${token} lacks "${name}". Without it, ${LOSSES[name]}.`));
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    const text = `The permissions of ${token} could not be checked. ${describeError(error)}`;
    return [error instanceof GitHubRefusal && error.status === 401 ? wrongSetup(text) : note(text)];
  }
}
