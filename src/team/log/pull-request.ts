/** What a thread knows of its pull request, and the part of the fold that keeps it. */
import type { Message, Person } from "../message.ts";
import type { Logged, LoggedOf } from "./events.ts";
import type { Run, ThreadState } from "./state.ts";

/** The author of the messages that carry GitHub's news to the roles. It is nobody in the thread. */
export const GITHUB: Person = { id: "github", name: "GitHub" };

export type PullStatus = "open" | "merged" | "closed";

/** Is in the text of each failed check whose log is missing. */
export const NO_LOG = "Its log could not be read.";

export type NewsKind = "review" | "ci";

/** A remark or a failed check, which asks for the team's work. */
export interface News {
  /** The same however often it is read. */
  key: string;
  kind: NewsKind;
  /** The remark's author, or the check. */
  name: string;
  url: string;
  text: string;
  /** Of an inline comment. `thread` is the id of the first comment there, and `text` is the diff. */
  place?: { path: string; line?: number | undefined; thread: number; text: string } | undefined;
  /** Where the check failed. */
  commit?: string | undefined;
}

export interface KeptNews extends News {
  /** Counts from 1. Roles name a remark by it. */
  number: number;
  /** The position of the event that brought it. */
  seq: number;
  /** `held` waits for a person, who makes it `cleared`. */
  stage: "new" | "held" | "cleared" | "answered";
  /** The round that took it up. */
  run?: Run;
}

export interface FollowedPull {
  repo: string;
  number: number;
  url: string;
  /** It is kept current only while it is followed. */
  status: PullStatus;
  isFollowed: boolean;
  /** Whose day its rounds count against. */
  starter: Person;
  head: string | undefined;
  /** The commits that the team pushed, oldest first, and when the last one went. */
  ours: string[];
  pushedAt: number;
  /** The keys of all that the thread has been told. */
  seen: Set<string>;
  news: KeptNews[];
  /** The rounds since a person in the thread last had a word. */
  rounds: Record<NewsKind, number>;
}

export function isFromChat({ person, isFromApp }: Pick<Message, "person" | "isFromApp">): boolean {
  return person !== undefined && !isFromApp && person.id !== GITHUB.id;
}

export function followedPull({ pullRequest }: ThreadState): FollowedPull | undefined {
  return pullRequest?.isFollowed && pullRequest.status === "open" ? pullRequest : undefined;
}

/** What no round has taken up. A failure is forgotten once the branch has moved on. */
export function openNews({ news, head }: FollowedPull): KeptNews[] {
  return news.filter(
    ({ run, stage, commit = head }) => !run && stage !== "answered" && commit === head,
  );
}

/** Call it after the event has been applied to the run. */
export function applyToPull(state: ThreadState, run: Run, event: Logged): void {
  if (event.type === "publish.approved") run.approvedBy = event.by;
  if (event.type === "publish.ended") notePush(state, run, event);
  const pull = state.pullRequest;
  if (!pull) return;
  if (isPersonsWord(event)) pull.rounds = { review: 0, ci: 0 };
  if (event.type === "pull.changed") applyChange(pull, event);
  if (event.type === "pull.news") applyNews(pull, event);
  if (event.type === "run.started" && event.round) {
    const taken = pull.news.filter(({ key }) => event.round?.includes(key));
    for (const news of taken) news.run = run;
    for (const kind of new Set(taken.map(({ kind }) => kind))) pull.rounds[kind] += 1;
  }
}

function isPersonsWord(event: Logged): boolean {
  if (event.type === "message") return isFromChat(event.message);
  if (event.type === "answered") return true;
  return event.type !== "feedback" && "by" in event && event.by !== undefined;
}

function notePush(state: ThreadState, run: Run, event: LoggedOf<"publish.ended">): void {
  const { url, ours = [], at } = event;
  const work = run.about ?? run;
  if (!url || work.repo === undefined) return;
  if (state.pullRequest?.url !== url) {
    state.pullRequest = {
      repo: work.repo,
      number: Number(/\d+$/.exec(url)?.[0]),
      url,
      status: "open",
      isFollowed: work.follows === true || work.push !== undefined,
      // A routine may have no person behind it.
      starter: (work.routine && run.approvedBy) || work.starter,
      head: undefined,
      ours: [],
      pushedAt: at,
      seen: new Set(),
      news: [],
      rounds: { review: 0, ci: 0 },
    };
  }
  const pull = state.pullRequest;
  work.pullRequest = pull;
  const commit = ours.at(-1);
  if (commit === undefined || pull.ours.includes(commit)) return;
  work.commit = commit;
  Object.assign(pull, { ours, head: commit, pushedAt: at });
  // One that was closed takes a commit only if it has been reopened.
  if (work.follows) Object.assign(pull, { status: "open", isFollowed: true });
}

function applyChange(pull: FollowedPull, event: LoggedOf<"pull.changed">): void {
  pull.status = event.status ?? pull.status;
  pull.head = event.head ?? pull.head;
  pull.isFollowed = event.isFollowed ?? pull.isFollowed;
  if (!event.isFollowed) return;
  for (const news of pull.news) if (news.stage === "held") news.stage = "cleared";
}

function applyNews(pull: FollowedPull, event: LoggedOf<"pull.news">): void {
  const { seq, seen = [], added = [], held = [], answered = [] } = event;
  for (const key of seen) pull.seen.add(key);
  for (const news of added)
    pull.news.push({ ...news, number: pull.news.length + 1, seq, stage: "new" });
  for (const news of pull.news) {
    if (held.includes(news.key)) news.stage = "held";
    if (answered.includes(news.key)) news.stage = "answered";
  }
}
