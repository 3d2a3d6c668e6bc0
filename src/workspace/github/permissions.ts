import { z } from "zod";
import { addressOf, authorizationOf } from "../checkout/remote.ts";
import type { NamedRepo } from "../checkout/source.ts";
import { type GitHubClient, GitHubRefusal, type Permission } from "./client.ts";

const TIMEOUT_MS = 30_000;

/** The permissions that the token lacks. It changes nothing: GitHub checks a permission before it reads a request. */
export async function lackedPermissions(
  github: GitHubClient,
  repo: NamedRepo,
  signal: AbortSignal,
): Promise<Permission[]> {
  const about = z.object({ default_branch: z.string() });
  const { default_branch: branch } = await github.get(about, "", "Metadata: read");
  const commit = `commits/${encodeURIComponent(repo.settings.branch ?? branch)}`;
  const reads: [Permission, string][] = [
    ["Metadata: read", `collaborators/${github.repo.owner}/permission`],
    ["Pull requests: read", "pulls?per_page=1"],
    ["Issues: read", "issues?per_page=1"],
    ["Checks: read", `${commit}/check-runs?per_page=1`],
    ["Commit statuses: read", `${commit}/status?per_page=1`],
    ["Actions: read", "actions/runs?per_page=1"],
  ];
  const lacked: Permission[] = [];
  for (const [needs, path] of reads) {
    if (await isForbidden(github.get(z.unknown(), path, needs))) lacked.push(needs);
  }
  // With no branch named, this can open nothing.
  const opening = github.write(z.unknown(), "POST", "pulls", "Pull requests: write", {});
  if (await isForbidden(opening, [403, 404])) lacked.push("Pull requests: write");
  if (await isPushForbidden(repo, signal)) lacked.push("Contents: write");
  return lacked;
}

async function isForbidden(request: Promise<unknown>, statuses = [403]): Promise<boolean> {
  try {
    await request;
    return false;
  } catch (error) {
    if (error instanceof GitHubRefusal) return statuses.includes(error.status);
    throw error;
  }
}

/** Asks what git asks before a push. Over SSH the token has no part in one. */
async function isPushForbidden({ settings }: NamedRepo, signal: AbortSignal): Promise<boolean> {
  const { url, login } = addressOf(settings);
  if (!login) return false;
  const answer = await fetch(`${url.replace(/\/$/, "")}/info/refs?service=git-receive-pack`, {
    headers: { authorization: authorizationOf(login) },
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  await answer.body?.cancel();
  return answer.status === 401 || answer.status === 403;
}
