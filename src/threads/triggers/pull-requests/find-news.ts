/** Sorts a reading of a pull request into work for the team, notes for the people, and the rest. */
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import type { FailedCheck, GitHubPort, PullReading, Remark } from "../../../ports/github.ts";
import type { PullReport } from "../../../ports/store.ts";
import type { News } from "../../../team/log/pull-request.ts";
import { clip, listOf } from "../../../team/text/text.ts";
import { praiseIn } from "../../parsing/praise.ts";
import { isOurs } from "./answers.ts";
import { describeRemark, linkTo } from "./wording.ts";

const REMARK_TOKENS = 4000;
const HUNK_LINES = 8;
/** The failures of a matrix are mostly alike. The others are named, with no log. */
const LOGS_READ = 4;

type Note = NonNullable<PullReport["notes"]>[number];

interface Findings {
  /** Of what nobody in the thread will be told. */
  passedOver: string[];
  keys: string[];
  /** Fetches the logs, and so is for when the burst has ended. */
  read(): Promise<Pick<PullReport, "news" | "notes">>;
}

function keyOf({ kind, id }: Remark): string {
  return `${kind}:${id}`;
}

export async function findNews(
  github: GitHubPort,
  { remarks, failed, lacks, head, baseCommit }: PullReading,
  known: Set<string>,
): Promise<Findings> {
  const unread = remarks.filter((remark) => !known.has(keyOf(remark)));
  const heard = await byWriters(github, unread.filter(saysSomething));
  const checkKey = ({ name }: FailedCheck): string => `ci:${head}:${name}`;
  const checks = new Map(failed.map((check) => [checkKey(check), check]));
  for (const key of known) checks.delete(key);
  const blind = lacks.length > 0 && !known.has("lacks") ? [cannotSee(lacks)] : [];
  return {
    passedOver: unread.filter((remark) => !heard.includes(remark)).map(keyOf),
    keys: [...heard.map(keyOf), ...checks.keys(), ...blind.map(({ key }) => key)],
    async read() {
      const news = heard.filter(asksForWork).map(newsOf);
      const notes = [...heard.filter((remark) => !asksForWork(remark)).map(noteOf), ...blind];
      const onBase = checks.size > 0 && baseCommit ? await github.failedOn(baseCommit) : [];
      let logs = 0;
      for (const [key, check] of checks) {
        const { name, url } = check;
        if (onBase.some((other) => other.name === name)) {
          notes.push(failsOnBase(check));
          continue;
        }
        const text = ++logs <= LOGS_READ ? await check.readFailure() : "";
        news.push({ key, kind: "ci", name, url, text, commit: head });
      }
      return { news, notes };
    },
  };
}

/** GitHub wraps inline comments in a review, which may have no words of its own. */
function saysSomething({ body, verdict }: Remark): boolean {
  if (isOurs(body) || verdict === "DISMISSED") return false;
  return body.trim() !== "" || verdict === "APPROVED" || verdict === "CHANGES_REQUESTED";
}

function asksForWork({ body }: Remark): boolean {
  const praise = praiseIn(body);
  return body.trim() !== "" && praise !== "approval" && praise !== "thanks";
}

async function byWriters(github: GitHubPort, remarks: Remark[]): Promise<Remark[]> {
  const isWriter = new Map<string | undefined, boolean>();
  for (const { author } of remarks) {
    if (!isWriter.has(author?.login)) isWriter.set(author?.login, await github.mayWrite(author));
  }
  return remarks.filter(({ author }) => isWriter.get(author?.login));
}

function newsOf(remark: Remark): News {
  const { author, url, body, place } = remark;
  return {
    key: keyOf(remark),
    kind: "review",
    name: author?.login ?? "",
    url,
    text: clip(body, REMARK_TOKENS),
    place: place && {
      path: place.path,
      line: place.line,
      thread: place.thread,
      // A hunk ends at the line that the comment is on.
      text: clip(place.hunk.split("\n").slice(-HUNK_LINES).join("\n"), REMARK_TOKENS / 8),
    },
  };
}

function noteOf(remark: Remark): Note {
  const { verdict } = remark;
  const did =
    verdict === "APPROVED"
      ? "approved"
      : verdict === "CHANGES_REQUESTED"
        ? "requested changes"
        : "commented";
  return { key: keyOf(remark), text: describeRemark(newsOf(remark), did) };
}

function failsOnBase({ name, url }: FailedCheck): Note {
  const text = `⚠️ CI's ${linkTo(escapeMarkdown(name), url)} fails, but it fails on the base branch too, so the team leaves it alone.`;
  return { key: `base:${name}`, text };
}

function cannotSee(lacks: string[]): Note {
  const text =
    "⚠️ The state of CI is unknown, and the team may miss a failure, because the repository's token " +
    `lacks ${listOf(lacks.map((permission) => `"${permission}"`))}.`;
  return { key: "lacks", text };
}
