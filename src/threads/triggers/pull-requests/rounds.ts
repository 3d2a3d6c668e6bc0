/** Starts a follow-up for the news that is waiting, or asks a person first. */
import { buttonValue } from "../../../delivery/render/buttons.ts";
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import type { Event } from "../../../team/log/events.ts";
import {
  type FollowedPull,
  followedPull,
  GITHUB,
  type KeptNews,
  type NewsKind,
  openNews,
} from "../../../team/log/pull-request.ts";
import { currentRun, lastWork, spendAtMost, type ThreadState } from "../../../team/log/state.ts";
import { charge } from "../../../team/spend.ts";
import { paragraphs } from "../../../team/text/text.ts";
import { checkOf, ifKnown } from "../../access/lookups.ts";
import { recallPlace } from "../../access/places.ts";
import { isAdmitted } from "../../access/policy.ts";
import { savedTeams } from "../../channel/saved-teams.ts";
import { Refusal } from "../../refusal.ts";
import { usualCap } from "../../runs/budget.ts";
import {
  type Decide,
  messageFrom,
  notice,
  quietly,
  type ThreadContext,
} from "../../runs/context.ts";
import { startRun } from "../../runs/start-run.ts";
import type { Terms } from "../../runs/terms.ts";
import { hasWork, isAfterWork } from "../../wrap-up.ts";
import { nameOf, taskFor } from "./wording.ts";

/** With no word from a person in the thread. Each round makes a commit, which can start the next. */
const MOST_ROUNDS: Record<NewsKind, number> = { ci: 2, review: 3 };
const ABOUT: Record<NewsKind, string> = { ci: "CI", review: "reviews" };

const HELD =
  "The team has not been asked to do the following. Do it only if a person in this thread tells you to go on with it.";

/** News waits for as long as a run is open. */
function dueNews(state: ThreadState): KeptNews[] {
  const [pull, run] = [followedPull(state), currentRun(state)];
  if (!pull || !run || !isAfterWork(run) || hasWork(run)) return [];
  // A person's word resets the count of rounds, but that word may have been a no.
  return openNews(pull).filter(({ stage }) => stage !== "held");
}

export async function prepareRound(context: ThreadContext): Promise<Decide> {
  const { host, held, state } = context;
  const pull = followedPull(state);
  if (!pull || dueNews(state).length === 0) return () => [];
  const { address } = held.thread;
  const place = { direct: false, ...(await recallPlace(host, address.channel)) };
  const visitor = { user: pull.starter.id, channel: address.channel, ...place };
  const isBarred = (await ifKnown(checkOf(host, pull.starter, visitor)(isAdmitted))) === false;
  const saved = await savedTeams(host, address);
  return () => {
    const due = dueNews(state);
    if (due.length === 0) return [];
    try {
      if (isBarred)
        throw new Refusal(`${escapeMarkdown(pull.starter.name)} no longer has access to me here.`);
      if (lastWork(state)?.repo !== pull.repo)
        throw new Refusal("This thread has moved to another repository.");
      const free = due.filter((news) => !whyHeld(pull, news));
      return free.length > 0 ? start(context, pull, free, saved) : ask(context, pull, due);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `I have stopped following ${nameOf(pull)}. ${error.message}`;
      return [{ type: "pull.changed", isFollowed: false }, notice(text)];
    }
  };
}

function whyHeld(pull: FollowedPull, { stage, kind, commit }: KeptNews): string | undefined {
  if (stage === "cleared") return undefined;
  if (commit && !pull.ours.includes(commit))
    return "CI failed on a commit that someone else pushed, who may be mending it.";
  if (pull.rounds[kind] < MOST_ROUNDS[kind]) return undefined;
  return `The team has done ${MOST_ROUNDS[kind]} rounds for ${ABOUT[kind]} with no word from anyone here.`;
}

function start(
  context: ThreadContext,
  pull: FollowedPull,
  news: KeptNews[],
  saved: Terms["saved"],
): Event[] {
  const fixed: Terms["fixed"] = {
    budget: capLeft(context, pull),
    denied: ["web", "mcp", "history"],
  };
  // A link in a comment or a log must not move the thread to another repository.
  const options = { repo: pull.repo };
  return startRun(context, {
    task: fromGitHub(context, taskFor(pull, news)),
    askedBy: pull.starter,
    why: "github",
    round: news.map(({ key }) => key),
    terms: { options, defaults: {}, fixed, saved, cap: undefined, named: undefined },
  });
}

/** Each round has what the one before it left, so all share one cap, with whatever people have added. */
function capLeft({ host, state }: ThreadContext, pull: FollowedPull): number {
  const last = state.runs.findLast((run) => pull.news.some((news) => news.run === run));
  if (!last) return usualCap(host, state).capUsd;
  const left = Math.max(0, Number((last.capUsd - charge(spendAtMost(last))).toFixed(8)));
  // The card shows a cap with all of its decimals.
  return Math.floor(Number((left * 100).toFixed(6))) / 100 || left;
}

function fromGitHub({ held, state }: ThreadContext, text: string): ReturnType<typeof messageFrom> {
  const id = `github-${held.thread.uid}-${state.seq}`;
  return messageFrom({ id, author: GITHUB }, text);
}

function ask(context: ThreadContext, pull: FollowedPull, news: KeptNews[]): Event[] {
  const { held, state } = context;
  const reasons = new Set(news.map((each) => whyHeld(pull, each)));
  const text =
    `⏸️ ${[...reasons].join(" ")} Shall the team work on this? ` +
    "If so, press **Carry on** or mention me with `follow`.";
  const value = buttonValue({ thread: held.thread, scope: state.seq, text: "follow" });
  return [
    { type: "pull.news", held: news.map(({ key }) => key) },
    // A person may answer in their own words, and the roles must then know what is meant.
    quietly(fromGitHub(context, paragraphs(HELD, taskFor(pull, news)))),
    notice(text, { notify: [pull.starter.id], choices: [{ label: "Carry on", value }] }),
  ];
}
