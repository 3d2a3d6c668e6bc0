import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { Event } from "../../team/log/events.ts";
import { mayAnswer } from "../../team/log/fold-reviews.ts";
import type { Run } from "../../team/log/state.ts";
import type { Person, Verdict } from "../../team/message.ts";
import { findRepo } from "../channel/choices.ts";
import { praiseIn } from "../parsing/praise.ts";
import { Refusal } from "../refusal.ts";
import { accepted, judge, type Pending, pendingFor } from "../runs/answers.ts";
import { isAfterWork } from "../wrap-up.ts";
import type { Press, RunCommand, RunContext } from "./command.ts";
import { releaseHeldNews } from "./follow.ts";

export const approve: RunCommand = {
  name: "approve",
  about: "run",
  description: "Approve the pending review or step",
  steers: true,
  outlastsInquiry: true,
  // Praise has rules of its own, which depend on what is waiting.
  near: { when: (run, { text }) => !run || !praiseIn(text) },
  isSpent: isAnswered,
  prepare: (context) => () => {
    const { run, asker } = context;
    if (run.publication === "offered") return publish(context);
    const isOver = isAfterWork(run) && run.publication !== "approved";
    if (!isOver) return giveVerdict(context, "approved");
    return releaseHeldNews(context.state, asker.author) ?? [accepted(asker.author)];
  },
};

export const refuse: RunCommand = {
  name: "refuse",
  about: "run",
  description: "Refuse the pending tool call",
  buttonOnly: true,
  isSpent: isAnswered,
  prepare: (context) => () => giveVerdict(context, "rejected"),
};

export const changes: RunCommand = {
  name: "changes",
  about: "run",
  description: "Take this person's next reply as a request for changes",
  buttonOnly: true,
  outlastsInquiry: true,
  isSpent({ run, scope, later, isOver, isOnClosing }) {
    const since = isOnClosing ? later.findIndex(({ type }) => type === "run.closed") : 0;
    const isUsed = later.slice(since).some(({ type }) => type === "changes.invited");
    return isUsed || (isOnClosing ? !isOver : !run.questions.has(scope));
  },
  prepare:
    ({ run, asker: { author }, scope }) =>
    () => {
      if (run.status !== "finished" && !run.inquiry) pendingVerdict(run, author, scope);
      return [{ type: "changes.invited", person: author }];
    },
};

function isAnswered({ run, scope, step, came, isOver, isOnClosing }: Press): boolean {
  if (step?.type === "question") return !run.questions.has(scope);
  // A pull request that failed to open is on offer again.
  if (isOnClosing) return run.publication !== "offered";
  return isOver || came("answered") || [...run.questions.keys()].some((id) => id > scope);
}

function publish({ host, held, run, asker }: RunContext): Event[] {
  // The offer may be older than the settings.
  if (run.repo && !host.chat.operator) findRepo(host, held.thread.address.channel, run.repo);
  const approved: Event = { type: "publish.approved", by: asker.author };
  // The pull request is opened after an inquiry, and a paused one might never end.
  if (run.status !== "paused") return [approved];
  return [{ type: "run.finished", reason: "The pull request was approved" }, approved];
}

function giveVerdict({ run, asker: { author: by }, scope }: RunContext, verdict: Verdict): Event[] {
  const events = judge(pendingVerdict(run, by, scope), by, verdict);
  return run.status === "paused" ? [{ type: "run.resumed", by }, ...events] : events;
}

function pendingVerdict(run: Run, person: Person, scope = 0): Pending {
  const question = run.questions.get(scope);
  const pending = question ? { id: scope, question } : pendingFor(run, person);
  if (!pending || pending.question.kind === "answer")
    throw new Refusal("Nothing here is waiting for approval.");
  if (!mayAnswer(pending.question, person)) {
    throw new Refusal(
      `This review is for the person named above, so ${escapeMarkdown(person.name)} cannot give it.`,
    );
  }
  return pending;
}
