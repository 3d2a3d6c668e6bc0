/** Which pull requests are polled, and how far each has been read. None of it is anyone's text. */
import type { ETags } from "../../../ports/github.ts";
import type { Timer } from "../../../ports/timers.ts";
import type { Host } from "../../host.ts";

export const POLL_TIMER = "pull-requests";
const DEFAULT_POLL_MS = 60_000;

export interface Watch {
  thread: number;
  number: number;
}

export interface Cursor {
  /** Stored only once all that they stand for is in the thread's inbox. */
  etags?: ETags;
  head?: string;
  /** The keys of what has been reported or passed over. */
  known: string[];
  /** How much news was waiting at the last poll, and how many polls have gathered it. */
  burst?: { size: number; polls: number };
  /** A refusal costs some of the hourly limit, so it is not asked again before this. */
  retryAt?: number;
}

/** Nothing wakes a thread of the terminal or of a program, so those are never followed. */
export function mayFollow({ chat, settings }: Host, repo: string | undefined): boolean {
  const found = repo === undefined ? undefined : settings.repos[repo];
  return !chat.local && found?.token !== undefined && found.follow !== false;
}

export function pollMsOf({ settings }: Host, repo: string): number {
  return settings.repos[repo]?.pollMs ?? DEFAULT_POLL_MS;
}

function listKey({ chat }: Host, repo: string): string {
  return `pull-requests:${chat.platform}:${repo}`;
}

export function cursorKey({ thread, number }: Watch): string {
  return `pull-request:${thread}:${number}`;
}

export async function watchesOf(host: Host, repo: string): Promise<Watch[]> {
  return (await host.store.values.get<Watch[]>(listKey(host, repo))) ?? [];
}

/** Safe to repeat. A pull request that is added is read from its beginning. */
export async function setWatched(
  host: Host,
  repo: string,
  watch: Watch,
  isWatched: boolean,
): Promise<void> {
  const { store, chat } = host;
  const isSame = (other: Watch): boolean => cursorKey(other) === cursorKey(watch);
  if ((await watchesOf(host, repo)).some(isSame) === isWatched) return;
  const timer: Timer = { platform: chat.platform, kind: POLL_TIMER, key: repo };
  if (isWatched) await store.timers.ensure(timer, Date.now());
  await store.values.delete(cursorKey(watch));
  await store.changeValue<Watch[]>(listKey(host, repo), (watches = []) => [
    ...watches.filter((other) => !isSame(other)),
    ...(isWatched ? [watch] : []),
  ]);
}
