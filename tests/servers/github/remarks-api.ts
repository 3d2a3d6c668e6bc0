import { type Answer, invalid, NOT_FOUND, user } from "./answers.ts";
import type { Inline, Remark } from "./remarks.ts";
import { type Pull, type Repository, TOKEN_OWNER } from "./repository.ts";

const MAX_BODY_LENGTH = 65536;
const VERDICTS = {
  COMMENT: "COMMENTED",
  APPROVE: "APPROVED",
  REQUEST_CHANGES: "CHANGES_REQUESTED",
} as const;

function present({ url, fullName }: Repository, remark: Remark) {
  const { id, number, body, at } = remark;
  const page = `${url.replace(/\.git$/, "")}/pull/${number}`;
  const api = `${new URL(url).origin}/api/v3/repos/${fullName}`;
  const common = { id, body, user: user(remark.author), author_association: "CONTRIBUTOR" };
  const times = { created_at: at, updated_at: at };
  switch (remark.kind) {
    case "comment":
      return {
        ...common,
        ...times,
        html_url: `${page}#issuecomment-${id}`,
        issue_url: `${api}/issues/${number}`,
      };
    case "review":
      return {
        ...common,
        html_url: `${page}#pullrequestreview-${id}`,
        state: remark.state,
        commit_id: remark.commit ?? null,
        submitted_at: at,
      };
    case "inline":
      return {
        ...common,
        ...times,
        html_url: `${page}#discussion_r${id}`,
        pull_request_url: `${api}/pulls/${number}`,
        pull_request_review_id: remark.review,
        in_reply_to_id: remark.replyTo,
        path: remark.path,
        line: remark.line,
        diff_hunk: `@@ -${remark.line} +${remark.line} @@`,
      };
  }
}

/** With no number, those of the whole repository. */
export function listRemarks(
  repository: Repository,
  kind: Remark["kind"],
  number: number | undefined,
  query: URLSearchParams,
): Answer {
  const since = kind === "review" ? 0 : Date.parse(query.get("since") ?? "") || 0;
  const found = repository.remarks.all
    .filter((remark) => remark.kind === kind && remark.number === (number ?? remark.number))
    .filter(({ at }) => Date.parse(at) >= since);
  if (query.has("sort") && query.get("direction") === "desc") found.reverse();
  return { status: 200, body: found.map((remark) => present(repository, remark)) };
}

function fits(body: unknown): body is string {
  return typeof body === "string" && body.trim() !== "" && [...body].length <= MAX_BODY_LENGTH;
}

export function createComment(repository: Repository, number: number, body: unknown): Answer {
  if (!fits(body)) return invalid({ field: "body", code: "invalid" });
  const comment = repository.remarks.comment(number, TOKEN_OWNER, body);
  return { status: 201, body: present(repository, comment) };
}

export function createReply(repository: Repository, pull: Pull, id: number, body: unknown): Answer {
  const first = repository.remarks.on(pull.number, "inline").find((remark) => remark.id === id);
  if (!first) return NOT_FOUND;
  if (first.replyTo) return invalid("Replies to replies are not supported");
  if (!fits(body)) return invalid({ field: "body", code: "invalid" });
  const reply = repository.remarks.reply(first, TOKEN_OWNER, body);
  return { status: 201, body: present(repository, reply) };
}

export function createReview(
  repository: Repository,
  pull: Pull,
  request: {
    body?: string;
    event?: keyof typeof VERDICTS;
    commit_id?: string;
    comments?: Inline[];
  },
): Answer {
  const { body, event, commit_id: commit = repository.headOf(pull), comments = [] } = request;
  if (event !== "APPROVE" && !fits(body)) return invalid({ field: "body", code: "invalid" });
  for (const { path, line, body } of comments) {
    const diff = repository.diff(pull, path, commit);
    if (!diff) return invalid("Path could not be resolved");
    const isShown = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)].some(
      ([, start, length = "1"]) => line >= Number(start) && line < Number(start) + Number(length),
    );
    if (!isShown) return invalid("Line could not be resolved");
    if (!fits(body)) return invalid({ field: "body", code: "invalid" });
  }
  const state = event ? VERDICTS[event] : "PENDING";
  const given = { body, state, commit, comments } as const;
  const [review] = repository.remarks.review(pull.number, TOKEN_OWNER, given);
  return { status: 200, body: present(repository, review) };
}
