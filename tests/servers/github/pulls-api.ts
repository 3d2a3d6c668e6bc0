import { type Answer, invalid, NOT_FOUND, user } from "./answers.ts";
import { type Pull, type Repository, TOKEN_OWNER } from "./repository.ts";

function present(repository: Repository, pull: Pull) {
  const { fullName } = repository;
  return {
    number: pull.number,
    html_url: pull.url,
    title: pull.title,
    body: pull.body,
    user: user(pull.author),
    draft: pull.draft,
    state: pull.state,
    merged_at: pull.merged ? "2026-01-01T00:00:00Z" : null,
    head: {
      ref: pull.head,
      sha: repository.headOf(pull),
      repo: { full_name: pull.fork?.fullName ?? fullName },
    },
    base: { ref: pull.base, sha: repository.tip(pull.base), repo: { full_name: fullName } },
  };
}

export function getPull(repository: Repository, pull: Pull): Answer {
  const mergeable = repository.isMergeable(pull);
  return { status: 200, body: { ...present(repository, pull), merged: pull.merged, mergeable } };
}

export function listFiles(repository: Repository, pull: Pull): Answer {
  const files = repository
    .diff(pull, ".")
    .split(/^diff --git /m)
    .slice(1);
  const body = files.map((file) => {
    const [header, patch] = file.replace(/\n$/, "").split(/\n(@@ [\s\S]*)/);
    const previous = /^rename from (.*)/m.exec(header)?.[1];
    const status = /^new file/m.test(header)
      ? "added"
      : /^deleted file/m.test(header)
        ? "removed"
        : "modified";
    const [additions, deletions] = [/^\+/gm, /^-/gm].map((mark) => patch?.match(mark)?.length ?? 0);
    return {
      filename: / b\/(.*)/.exec(header)?.[1],
      previous_filename: previous,
      status: previous ? "renamed" : status,
      additions,
      deletions,
      changes: additions + deletions,
      patch,
    };
  });
  return { status: 200, body };
}

/** Every pull request is an issue too. */
export function getIssue(repository: Repository, number: number): Answer {
  const pull = repository.pull(number);
  const issue = pull ?? repository.issues.get(number);
  if (!issue) return NOT_FOUND;
  const body = {
    number,
    html_url: pull?.url ?? `${repository.url.replace(/\.git$/, "")}/issues/${number}`,
    title: issue.title,
    body: issue.body,
    user: user(issue.author ?? "carol"),
    state: pull?.state ?? "open",
    comments: repository.remarks.on(number, "comment").length,
    ...(pull && { pull_request: { html_url: pull.url } }),
  };
  return { status: 200, body };
}

export function listPulls(repository: Repository, query: URLSearchParams): Answer {
  const state = query.get("state") ?? "open";
  const head = query.get("head") ?? "";
  const [owner] = repository.fullName.split("/");
  const pulls = repository.pulls
    .filter((pull) => state === "all" || pull.state === state)
    // GitHub ignores a head that does not name its owner.
    .filter((pull) => !head.includes(":") || head === `${owner}:${pull.head}`);
  return { status: 200, body: pulls.toReversed().map((pull) => present(repository, pull)) };
}

export function createPull(repository: Repository, request: Partial<Pull>): Answer {
  const { title, body = "", base = "", draft = false } = request;
  const [owner] = repository.fullName.split("/");
  const head = (request.head ?? "").replace(`${owner}:`, "");
  const custom = (message: string) => invalid({ code: "custom", message });

  if (!title?.trim()) return invalid({ field: "title", code: "missing_field" });
  if (!repository.branches().includes(base)) return invalid({ field: "base", code: "invalid" });
  if (!repository.branches().includes(head)) return invalid({ field: "head", code: "invalid" });
  if ([...title].length > 256) return custom("title is too long (maximum is 256 characters)");
  if ([...body].length > 65536) return custom("body is too long (maximum is 65536 characters)");
  if (draft && !repository.allowsDrafts) {
    return custom("Draft pull requests are not supported in this repository.");
  }
  if (
    repository.pulls.some(
      (pull) => pull.state === "open" && pull.head === head && pull.base === base,
    )
  ) {
    return custom(`A pull request already exists for ${owner}:${head}.`);
  }
  if (repository.commits(head, base).length === 0) {
    return custom(`No commits between ${base} and ${head}`);
  }
  const pull = repository.openPull({ title, body, head, base, draft, author: TOKEN_OWNER });
  return { status: 201, body: present(repository, pull) };
}

export function updatePull(repository: Repository, pull: Pull, request: Partial<Pull>): Answer {
  const { title = pull.title, body = pull.body } = request;
  if ([...body].length > 65536) return invalid({ field: "body", code: "invalid" });
  Object.assign(pull, { title, body });
  return getPull(repository, pull);
}
