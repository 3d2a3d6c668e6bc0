/** Polls a repository's followed pull requests, and puts what is new in their threads' inboxes. */
import { randomUUID } from "node:crypto";
import type { GitHubPort } from "../../../ports/github.ts";
import type { PullReport } from "../../../ports/store.ts";
import { Unavailable } from "../../../team/outage.ts";
import { describeError } from "../../../team/util/errors.ts";
import { scaled } from "../../../team/util/timing.ts";
import { enqueue } from "../../enqueue.ts";
import type { Host } from "../../host.ts";
import type { TimerHandler } from "../timer-loop.ts";
import { findNews } from "./find-news.ts";
import {
  type Cursor,
  cursorKey,
  mayFollow,
  pollMsOf,
  setWatched,
  type Watch,
  watchesOf,
} from "./watch-list.ts";

/** A burst that keeps growing is reported after this many polls. */
const LONGEST_BURST = 5;
/** After this many in one poll, GitHub is taken to be down. */
const MOST_FAILURES = 3;
const AFTER_REFUSAL_MS = 15 * 60_000;

type Report = Omit<PullReport, "kind" | "repo" | "number" | "at">;

/**
 * One at a time, as GitHub asks. The timer never ends, so that a pull request which is added during
 * a poll cannot be left without one.
 */
export const pollRepository: TimerHandler = async (host, { key: repo }, signal) => {
  const github = mayFollow(host, repo) ? await host.openGitHub(repo, signal) : undefined;
  const askedMs = github ? await pollAll(host, github, repo, signal) : 0;
  return Date.now() + Math.max(pollMsOf(host, repo), askedMs);
};

/** Gives the wait that GitHub asks for. One pull request that fails does not hold up the others. */
async function pollAll(
  host: Host,
  github: GitHubPort,
  repo: string,
  signal: AbortSignal,
): Promise<number> {
  let failures = 0;
  for (const watch of await watchesOf(host, repo)) {
    try {
      await pollOne(host, github, repo, watch, signal);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      host.logger.warn({ repo, ...watch }, `A pull request was not polled: ${error.message}`);
      if (error.retryAfterMs) return error.retryAfterMs;
      if (++failures === MOST_FAILURES) break;
    }
  }
  return github.pollIntervalMs;
}

async function pollOne(
  host: Host,
  github: GitHubPort,
  repo: string,
  watch: Watch,
  signal: AbortSignal,
): Promise<void> {
  const { store } = host;
  const { number } = watch;
  const thread = await store.thread(watch.thread);
  if (!thread) return setWatched(host, repo, watch, false);
  const cursor = (await store.values.get<Cursor>(cursorKey(watch))) ?? { known: [] };
  const at = Date.now();
  if (at < (cursor.retryAt ?? 0)) return;
  const found = await look(github, number, cursor).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof Unavailable) throw error;
    return refused(cursor, describeError(error));
  });
  if (!found) return;
  const { report, next } = found;
  // The thread's log says what it has been told, so a report that is repeated does nothing.
  if (report) {
    const item: PullReport = { kind: "pull", repo, number, at, ...report };
    await enqueue(host, thread.address, `pull:${randomUUID()}`, item);
  }
  if (next) await store.values.set(cursorKey(watch), next);
  else await setWatched(host, repo, watch, false);
}

/** With no `next`, following ends. */
interface Found {
  report?: Report;
  next?: Cursor;
}

async function look(
  github: GitHubPort,
  number: number,
  cursor: Cursor,
): Promise<Found | undefined> {
  if (cursor.etags && !(await github.hasChanged(cursor.etags))) return undefined;
  const reading = await github.readPull(number);
  const { status, head, etags } = reading;
  if (status !== "open") return { report: { status } };
  const news = await findNews(github, reading, new Set(cursor.known));
  const known = [...cursor.known, ...news.passedOver];
  const size = news.keys.length;
  const polls = (cursor.burst?.polls ?? 0) + 1;
  if (size > 0 && size !== cursor.burst?.size && polls <= LONGEST_BURST)
    return { next: { known, head: cursor.head, burst: { size, polls } } };
  const isNews = size > 0 || (cursor.head ?? head) !== head;
  return {
    report: isNews ? { head, ...(await news.read()) } : undefined,
    next: { etags, head, known: [...known, ...news.keys] },
  };
}

function refused({ known, head }: Cursor, reason: string): Found {
  const key = `refused:${reason}`;
  const text = `⚠️ I cannot follow the pull request, and will keep trying. ${reason}`;
  const isNews = !known.includes(key);
  return {
    report: isNews ? { notes: [{ key, text }] } : undefined,
    next: {
      known: isNews ? [...known, key] : known,
      head,
      retryAt: Date.now() + scaled(AFTER_REFUSAL_MS),
    },
  };
}
