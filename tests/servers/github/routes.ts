import { type Answer, NOT_FOUND, user } from "./answers.ts";
import { createPull, getIssue, getPull, listFiles, listPulls, updatePull } from "./pulls-api.ts";
import { createComment, createReply, createReview, listRemarks } from "./remarks-api.ts";
import type { Pull, Repository } from "./repository.ts";

interface Call {
  repo: Repository;
  /** What stands for each `*` of the path. */
  parts: string[];
  query: URLSearchParams;
  // biome-ignore lint/suspicious/noExplicitAny: it is whatever JSON the client sent
  body: any;
  logOrigin: string;
}

function withPull(answer: (pull: Pull, call: Call) => Answer) {
  return (call: Call) => {
    const pull = call.repo.pull(Number(call.parts[0]));
    return pull ? answer(pull, call) : NOT_FOUND;
  };
}

function commitOf({ repo, parts: [ref] }: Call) {
  return /^[0-9a-f]{40}$/.test(ref) ? ref : repo.tip(ref);
}

function permissionOf({ repo, parts: [login] }: Call): Answer {
  return { status: 200, body: { permission: repo.access.get(login) ?? "none", user: user(login) } };
}

function redirectToLog({ repo, parts: [job], logOrigin }: Call): Answer {
  if (repo.ci.job(Number(job))?.log === undefined) return NOT_FOUND;
  const location = `${logOrigin}/${repo.fullName}/${job}`;
  return { status: 302, headers: { location }, body: Buffer.alloc(0) };
}

const READ = "Pull requests: read";
const WRITE = "Pull requests: write";

/** Under /repos/OWNER/NAME: the request, the permissions of which it needs one, and the answer. */
export const ROUTES: [string, string[], (call: Call) => Answer][] = [
  [
    "GET ",
    ["Metadata: read"],
    ({ repo }) => ({
      status: 200,
      body: {
        full_name: repo.fullName,
        default_branch: repo.defaultBranch,
        private: !repo.isPublic,
      },
    }),
  ],
  ["GET /collaborators/*/permission", ["Metadata: read"], permissionOf],
  ["GET /pulls", [READ], ({ repo, query }) => listPulls(repo, query)],
  ["POST /pulls", [WRITE], ({ repo, body }) => createPull(repo, body)],
  [
    "GET /pulls/comments",
    [READ],
    ({ repo, query }) => listRemarks(repo, "inline", undefined, query),
  ],
  ["GET /pulls/*", [READ], withPull((pull, { repo }) => getPull(repo, pull))],
  ["GET /pulls/*/files", [READ], withPull((pull, { repo }) => listFiles(repo, pull))],
  ["PATCH /pulls/*", [WRITE], withPull((pull, { repo, body }) => updatePull(repo, pull, body))],
  [
    "GET /pulls/*/reviews",
    [READ],
    withPull(({ number }, { repo, query }) => listRemarks(repo, "review", number, query)),
  ],
  [
    "POST /pulls/*/reviews",
    [WRITE],
    withPull((pull, { repo, body }) => createReview(repo, pull, body)),
  ],
  [
    "GET /pulls/*/comments",
    [READ],
    withPull(({ number }, { repo, query }) => listRemarks(repo, "inline", number, query)),
  ],
  [
    "POST /pulls/*/comments/*/replies",
    [WRITE],
    withPull((pull, { repo, parts, body }) => createReply(repo, pull, Number(parts[1]), body.body)),
  ],
  [
    "GET /issues",
    ["Issues: read"],
    ({ repo }) => ({
      status: 200,
      body: [...repo.issues.keys()].map((number) => getIssue(repo, number).body),
    }),
  ],
  [
    "GET /issues/comments",
    ["Issues: read", READ],
    ({ repo, query }) => listRemarks(repo, "comment", undefined, query),
  ],
  ["GET /issues/*", ["Issues: read"], ({ repo, parts }) => getIssue(repo, Number(parts[0]))],
  [
    "GET /issues/*/comments",
    ["Issues: read", READ],
    ({ repo, parts, query }) => listRemarks(repo, "comment", Number(parts[0]), query),
  ],
  [
    "POST /issues/*/comments",
    [WRITE],
    ({ repo, parts, body }) => createComment(repo, Number(parts[0]), body.body),
  ],
  ["GET /commits/*/check-runs", ["Checks: read"], (call) => call.repo.ci.checkRuns(commitOf(call))],
  [
    "GET /commits/*/status",
    ["Commit statuses: read"],
    (call) => call.repo.ci.combinedStatus(commitOf(call)),
  ],
  [
    "GET /actions/runs",
    ["Actions: read"],
    ({ repo, query }) => repo.ci.workflowRuns(query.get("head_sha")),
  ],
  [
    "GET /actions/runs/*/jobs",
    ["Actions: read"],
    ({ repo, parts }) => repo.ci.jobs(Number(parts[0])),
  ],
  ["GET /actions/jobs/*/logs", ["Actions: read"], redirectToLog],
];
