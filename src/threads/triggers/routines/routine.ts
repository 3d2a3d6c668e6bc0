/** What a routine is, and where routines and their progress are kept. */

import { createHash } from "node:crypto";
import type { RoutineSettings } from "../../../config/settings.ts";
import { dayOf } from "../../../team/log/costs.ts";
import type { Person } from "../../../team/message.ts";
import type { Visitor } from "../../access/policy.ts";
import type { Host } from "../../host.ts";

export const ROUTINE_TIMER = "routine";

export interface Routine extends RoutineSettings {
  /** Tells it from an earlier routine of that name. */
  id: string;
  /** The schedule as a person said it, or the app's name. */
  said?: string | undefined;
  /** Left out, it comes from the settings. */
  creator?: { person: Person; visitor: Visitor } | undefined;
  /** The message or the command that proposed it, and that message's thread. */
  source?: { id: string; thread: string | undefined } | undefined;
  /** Set until it is confirmed. */
  proposedAt?: number | undefined;
}

export interface Firing {
  /** That of the alert, or one made of the scheduled time. */
  id: string;
  at: number;
  /** A scheduled one has none until its post is in the channel. */
  thread?: string | undefined;
  /** The same for an alert's repeats. */
  fingerprint?: string | undefined;
  stage: "queued" | "begun" | "requested" | "over";
  /** Why it has no run. */
  fault?: string | undefined;
}

/** It holds no text of an alert, so there is none to erase. */
export interface Progress {
  /** Nothing from before this time starts it: its start, its resumption or the last scheduled time. */
  since: number;
  /** Oldest first. Those that are over are kept for a day, and the last one for ever. */
  firings: Firing[];
  failures: number;
  pause?: { reason: string; at: number } | undefined;
  /** The day on which it can start no more, with the firing that was told so. */
  full?: { day: string; by: "runs" | "money"; told: string } | undefined;
  /** The last scheduled time that found a run still at work. */
  skippedAt?: number | undefined;
  /** The repeats that were pointed to their first alert in the last hour. */
  repeats?: { id: string; at: number }[] | undefined;
}

/** The part of a Host that the console has too. */
export interface RoutineHost {
  store: Host["store"];
  settings: Pick<Host["settings"], "routines">;
  chat: Pick<Host["chat"], "platform" | "linkTo">;
}

function listKey({ chat }: RoutineHost, channel: string): string {
  return `routines:${chat.platform}:${channel}`;
}

function channelsKey({ chat }: RoutineHost): string {
  return `routine-channels:${chat.platform}`;
}

function progressKey({ platform, id }: Routine): string {
  return `routine:${platform}:${id}`;
}

export function sourceKey({ chat }: RoutineHost, messageId: string): string {
  return `routine-source:${chat.platform}:${messageId}`;
}

export function shortHash(...parts: string[]): string {
  return createHash("sha256").update(parts.join("\n")).digest("hex").slice(0, 16);
}

function configured({ settings, chat }: RoutineHost): Routine[] {
  return settings.routines
    .filter(({ platform }) => platform === chat.platform)
    .map((each) => ({ ...each, id: shortHash(each.channel, each.name) }));
}

/** Those made in the chat, with the proposals. */
export async function storedRoutines(host: RoutineHost, channel: string): Promise<Routine[]> {
  return (await host.store.values.get<Routine[]>(listKey(host, channel))) ?? [];
}

/** Those that are in force or paused. The settings' come first. */
export async function routinesIn(host: RoutineHost, channel: string): Promise<Routine[]> {
  const all = [...configured(host), ...(await storedRoutines(host, channel))];
  return all.filter((each) => each.channel === channel && each.proposedAt === undefined);
}

export async function channelsWithRoutines(host: RoutineHost): Promise<string[]> {
  const stored = (await host.store.values.get<string[]>(channelsKey(host))) ?? [];
  return [...new Set([...configured(host).map(({ channel }) => channel), ...stored])];
}

export async function allRoutines(host: RoutineHost): Promise<Routine[]> {
  const channels = await channelsWithRoutines(host);
  return (await Promise.all(channels.map((channel) => routinesIn(host, channel)))).flat();
}

/** Gives the routines as they were. */
export async function changeRoutines(
  host: RoutineHost,
  channel: string,
  change: (routines: Routine[]) => Routine[],
): Promise<Routine[]> {
  const { store } = host;
  await store.changeValue<string[]>(channelsKey(host), (all = []) => [
    ...new Set([...all, channel]),
  ]);
  const key = listKey(host, channel);
  return (await store.changeValue<Routine[]>(key, (all = []) => change(all))) ?? [];
}

/** Gives those that were removed. Their timers end by themselves. */
export async function removeRoutines(
  host: RoutineHost,
  channel: string,
  isRemoved: (routine: Routine) => boolean,
): Promise<Routine[]> {
  if (!(await storedRoutines(host, channel)).some(isRemoved)) return [];
  const before = await changeRoutines(host, channel, (all) =>
    all.filter((each) => !isRemoved(each)),
  );
  const removed = before.filter(isRemoved);
  for (const routine of removed) {
    await host.store.values.delete(progressKey(routine));
    if (routine.source) await host.store.values.delete(sourceKey(host, routine.source.id));
  }
  return removed;
}

/** A routine goes with the message that made it, even after retention has erased that thread. */
export async function removeRoutineOf(host: RoutineHost, messageId: string): Promise<void> {
  const channel = await host.store.values.get<string>(sourceKey(host, messageId));
  if (channel) await removeRoutines(host, channel, ({ source }) => source?.id === messageId);
}

function fresh(): Progress {
  return { since: Date.now(), firings: [], failures: 0 };
}

export async function progressOf({ store }: RoutineHost, routine: Routine): Promise<Progress> {
  return (await store.values.get<Progress>(progressKey(routine))) ?? fresh();
}

/** Atomic across processes. `change` alters the progress in place, and may run again. */
export async function changeProgress<T>(
  { store }: RoutineHost,
  routine: Routine,
  change: (progress: Progress) => T,
): Promise<T> {
  let result!: T;
  await store.changeValue<Progress>(progressKey(routine), (progress = fresh()) => {
    result = change(progress);
    return progress;
  });
  return result;
}

export function runsOn({ firings }: Progress, time: number): number {
  return firings.filter(({ at }) => dayOf(at) === dayOf(time)).length;
}

/** Has some process look at the routine now. */
export function wakeRoutine(
  { store }: RoutineHost,
  { platform, channel, id }: Routine,
): Promise<void> {
  return store.timers.set({ platform, kind: ROUTINE_TIMER, key: `${channel} ${id}` }, Date.now());
}

/** At a start, since the settings may have changed. A new routine begins now, and has missed nothing. */
export async function wakeConfiguredRoutines(host: RoutineHost): Promise<void> {
  for (const routine of configured(host)) {
    await changeProgress(host, routine, () => {});
    await wakeRoutine(host, routine);
  }
}
