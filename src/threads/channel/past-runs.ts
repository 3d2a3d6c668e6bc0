import type { Thread } from "../../ports/store.ts";
import { fold } from "../../team/log/fold.ts";
import { outcomesOf, type RunOutcome } from "../../team/log/outcome.ts";
import { findMessage } from "../../team/log/state.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import type { Host } from "../host.ts";
import { similarityTo } from "./similarity.ts";

const THREADS_SEARCHED = 200;
const LOGS_READ = 20;
/** In all the logs together. One that no longer fits is passed over. */
const EVENTS_READ = 20_000;
const LEAST_SIMILARITY = 0.1;
/** A run that did well goes ahead of one that did badly, unless that is three times as similar. */
const WEIGHTS = { good: 1.5, unknown: 1, bad: 0.5 };

type PastRun = RunOutcome & { task: string; similarity: number };

interface Search {
  channel: string;
  task: string;
  /** The id of the thread that asks. */
  except?: number | undefined;
}

/**
 * The channel's past runs that are most like this task, best first. They are read from their logs
 * each time, so whatever has been erased or has expired is not among them.
 */
export async function similarRuns(host: Host, search: Search, limit: number): Promise<PastRun[]> {
  const all = await host.store.gists(host.chat.platform, search.channel, THREADS_SEARCHED);
  // Where a channel can hold no threads, as Discord's direct ones, all its runs are in the one log.
  const isWhole = ({ address }: Thread): boolean => address.thread === address.channel;
  const gists = all.filter(({ thread }) => thread.id !== search.except || isWhole(thread));
  const similarity = similarityTo(
    search.task,
    gists.flatMap(({ words }) => words),
  );
  const likeliest = gists
    .map((gist) => ({ ...gist, best: Math.max(0, ...gist.words.map(similarity)) }))
    .filter(({ best, thread }) => best >= LEAST_SIMILARITY || isWhole(thread))
    .sort((a, b) => b.best - a.best)
    .slice(0, LOGS_READ);

  const found: PastRun[] = [];
  let eventsLeft = EVENTS_READ;
  for (const { thread, length } of likeliest) {
    if (length > eventsLeft || (await mayBePrivate(host, thread))) continue;
    eventsLeft -= length;
    found.push(...(await runsIn(host, thread, similarity)));
  }
  const merit = (run: PastRun): number => run.similarity * WEIGHTS[run.rating];
  return found
    .filter((run) => run.similarity >= LEAST_SIMILARITY)
    .sort((a, b) => merit(b) - merit(a))
    .slice(0, limit);
}

function mayBePrivate(host: Host, { address }: Thread): Promise<boolean> {
  return isPrivateThread(host, address).catch(() => true);
}

/** Newest first. A run whose task is deleted goes whole, as a team designed for it may repeat it. */
async function runsIn(
  { store }: Host,
  thread: Thread,
  similarity: (text: string) => number,
): Promise<PastRun[]> {
  const log = await store.events(thread.id);
  const state = fold(log);
  const runs = outcomesOf(log).flatMap((outcome, index) => {
    const run = state.runs[index];
    const task = run?.inquiry ? undefined : findMessage(state, run?.task)?.text;
    const hasEnded = outcome.status === "finished" || outcome.status === "paused";
    return task && hasEnded ? { ...outcome, task, similarity: similarity(task) } : [];
  });
  return runs.reverse();
}
