import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { LiveEvent } from "../../src/console/views.ts";
import { ApiError, myId, request } from "./api.ts";

const RETRY_MS = 1500;
const SILENCE_MS = 30_000;
const LEAST_GAP_MS = 150;

const revision = signal(0);
export const isOffline = signal(false);
/** The newest text of each reply that is being written. */
export const draftTexts = signal<ReadonlyMap<number, string>>(new Map());

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function handle(event: LiveEvent): void {
  if (event.type === "changed") revision.value++;
  if (event.type === "draft")
    draftTexts.value = new Map(draftTexts.value).set(event.id, event.text);
}

async function readFeed(stop: AbortSignal): Promise<void> {
  const response = await request("/api/live", { signal: stop });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  isOffline.value = false;
  draftTexts.value = new Map();
  let rest = "";
  while (reader) {
    // A connection that a sleeping laptop has lost never ends by itself.
    const silence = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) handle(JSON.parse(line));
  }
}

async function follow(stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    await readFeed(stop).catch(() => undefined);
    if (stop.aborted) return;
    isOffline.value = true;
    await sleep(RETRY_MS);
  }
}

/** A browser allows only six connections to a server, so a hidden tab lets go of its own. */
export function followWhileVisible(): () => void {
  let feed = new AbortController();
  const restart = (): void => {
    feed.abort();
    feed = new AbortController();
    if (!document.hidden) void follow(feed.signal);
  };
  restart();
  document.addEventListener("visibilitychange", restart);
  return () => {
    document.removeEventListener("visibilitychange", restart);
    feed.abort();
  };
}

export interface Loaded<T> {
  data?: T | undefined;
  error?: ApiError | undefined;
}

/** Keeps a path's answer current. Give the component a new `key` to forget the last answer. */
export function useLive<T>(path: string): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const person = myId.value;
  useEffect(() => {
    let isWanted = true;
    let isBusy = false;
    let fetched = -1;
    let shown = "";
    async function fetchOnce(): Promise<void> {
      try {
        const text = await (await request(path)).text();
        if (isWanted && text !== shown) setLoaded({ data: JSON.parse(text) });
        shown = text;
      } catch (cause) {
        const error = cause instanceof ApiError ? cause : new ApiError(0, "The answer broke off.");
        shown = "";
        // A 404 means that the data was deleted, so drop it. On other errors keep the last answer.
        if (isWanted) setLoaded(({ data }) => (error.status === 404 ? { error } : { data, error }));
      }
    }
    async function refresh(): Promise<void> {
      if (isBusy) return;
      isBusy = true;
      while (isWanted && fetched !== revision.value) {
        fetched = revision.value;
        await fetchOnce();
        await sleep(LEAST_GAP_MS);
      }
      isBusy = false;
    }
    // This also calls `refresh` at once.
    const stopListening = revision.subscribe(() => void refresh());
    return () => {
      isWanted = false;
      stopListening();
    };
  }, [path, person]);
  return loaded;
}
