/** Answers each remark on GitHub, once the run that dealt with it has ended. */
import { createHash, randomUUID } from "node:crypto";
import { withoutChat } from "../../../delivery/render/without-chat.ts";
import type { PullReport } from "../../../ports/store.ts";
import { fold } from "../../../team/log/fold.ts";
import { followedPull, type KeptNews } from "../../../team/log/pull-request.ts";
import { messagesAfter, type Run, type ThreadState } from "../../../team/log/state.ts";
import { Unavailable } from "../../../team/outage.ts";
import { withoutTags } from "../../../team/text/redacted.ts";
import { clip, paragraphs } from "../../../team/text/text.ts";
import { describeError } from "../../../team/util/errors.ts";
import { enqueue } from "../../enqueue.ts";
import { isWrappingUp } from "../../wrap-up.ts";
import type { TimerHandler } from "../timer-loop.ts";
import { mayFollow } from "./watch-list.ts";

export const ANSWER_TIMER = "pull-request-answers";

const ANSWER_TOKENS = 1000;
/** Stricter than for a description, since a reply has no need to restate the request. */
const QUOTATION = { words: 4, shortLines: true };
/** GitHub does not show it. A personal token posts under its owner's name, so only this tells our comments apart. */
const MARK = "<!-- troupe answer ";
const REPLY = /^[\s>*_-]*Reply to comment #?(\d+)[*_]*:[*_]*/gim;

interface Answer {
  news: KeptNews;
  run: Run;
  /** What the team said about it. */
  words: string;
}

export function isOurs(body: string): boolean {
  return body.startsWith(MARK);
}

/** A remark that was held has no round, but a follow-up that a person asked for may have replied to it. */
export function answersDue(state: ThreadState): Answer[] {
  const remarks = (followedPull(state)?.news ?? []).filter(
    ({ kind, stage }) => kind === "review" && stage !== "answered",
  );
  return remarks.flatMap((news) => {
    const later = state.runs.filter(({ id, round }) => id > news.seq && !round);
    const runs = news.run ? [news.run] : news.stage === "held" ? later : [];
    for (const run of runs.filter((each) => each.status === "finished" && !isWrappingUp(each))) {
      const said = saidIn(state, run);
      const reply = said.map((text) => replyIn(text, news.number)).findLast(Boolean);
      if (reply) return { news, run, words: reply };
      const last = said.findLast((text) => text.search(REPLY) === -1) ?? "";
      if (news.run) return { news, run, words: run.publication === "none" ? last : "" };
    }
    return [];
  });
}

function saidIn(state: ThreadState, run: Run): string[] {
  return messagesAfter(state, run.id)
    .filter(
      ({ seq, person, turn, unposted }) =>
        seq < (run.finishedSeq ?? 0) && !person && turn && !unposted,
    )
    .map(({ text }) => text);
}

function replyIn(text: string, number: number): string | undefined {
  const parts = text.split(REPLY);
  const index = parts.findIndex((part, at) => at % 2 === 1 && Number(part) === number);
  return index === -1 ? undefined : parts[index + 1]?.trim();
}

/** What became of the files is our code's to say, whatever the team claims. */
function outcomeOf({ commit, publication, finishedBy }: Run): string {
  if (commit) return `Pushed in ${commit}.`;
  if (publication === "offered")
    return "A change is ready, and is pushed once a person approves it.";
  return finishedBy ? "A person stopped the work on this." : "Nothing was pushed for this.";
}

function bodyOf(state: ThreadState, { news, run, words }: Answer): string {
  const safe = clip(withoutChat(state, QUOTATION)(withoutTags(words)), ANSWER_TOKENS);
  return paragraphs(
    !news.place && `In reply to [${news.name}](${news.url}):`,
    // A model's words notify nobody, and hide nothing.
    safe.replace(/@(?=\w)|<(?=!--)/g, "$&\u200b"),
    outcomeOf(run),
  );
}

/** Looks before each write, so a crash or a lost answer doubles nothing. */
export const postAnswers: TimerHandler = async (host, { key }, signal, isHeld) => {
  const thread = await host.store.thread(Number(key));
  const state = fold(thread ? await host.store.events(thread.id) : []);
  const [pull, due] = [followedPull(state), answersDue(state)];
  if (!thread || !pull || due.length === 0 || !mayFollow(host, pull.repo)) return undefined;
  const { repo, number } = pull;
  const github = await host.openGitHub(repo, signal);
  if (!github) return undefined;
  const notes: PullReport["notes"] = [];
  for (const answer of due) {
    const { news, run } = answer;
    // Nobody on GitHub can work it out beforehand, and so keep an answer from being posted.
    const id = createHash("sha256").update(`${thread.uid} ${run.startedAt} ${news.key}`);
    const mark = `${MARK}${id.digest("hex").slice(0, 16)} -->`;
    try {
      if ((await github.remarks(number)).some(({ body }) => body.startsWith(mark))) continue;
      // Another worker may have posted it since that look.
      if (!isHeld()) return Date.now();
      const body = `${mark}\n${host.redact(bodyOf(state, answer))}`;
      await github.comment(number, body, news.place?.thread);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Unavailable) throw error;
      const text = `⚠️ I could not post the team's answer on GitHub. ${describeError(error)}`;
      notes[0] ??= { key: `unanswered:${news.key}`, text };
    }
  }
  const answered = due.map(({ news }) => news.key);
  const report: PullReport = { kind: "pull", repo, number, at: Date.now(), answered, notes };
  await enqueue(host, thread.address, `pull:${randomUUID()}`, report);
  return undefined;
};
