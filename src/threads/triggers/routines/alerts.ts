/** Decides what another app's post in a channel starts. No model is asked. */

import type { IncomingMessage } from "../../../ports/chat.ts";
import { dayOf } from "../../../team/log/costs.ts";
import { plural } from "../../../team/text/text.ts";
import { isHeardApp } from "../../access/apps.ts";
import { enqueue, say } from "../../enqueue.ts";
import type { Host } from "../../host.ts";
import { fullText, nameOf } from "./describe.ts";
import {
  changeProgress,
  changeRoutines,
  type Firing,
  type Progress,
  progressOf,
  type Routine,
  routinesIn,
  runsOn,
  shortHash,
  wakeRoutine,
} from "./routine.ts";

const HOUR_MS = 3_600_000;
export const REPEATS_WITHIN_MS = 24 * HOUR_MS;
export const LOST = "The alert was lost.";
/** A reply to each of a storm's repeats would hold up the team's own posts. */
const POINTERS_AN_HOUR = 20;
/** The platform's clock may be behind ours. */
const CLOCK_SLACK_MS = 5000;
const COMPARED_LENGTH = 20_000;

/** What differs between two alerts of one fault. Other numbers stay, since they may be a status, a line or a host. */
const PASSING_DETAILS = [
  /(?<=https?:\/\/[^\s?#]{1,500})[?#][^\s)>]*/g,
  /\b\d{4}-\d\d-\d\d(?:t|\b)|\b\d\d?\/\d\d?\/\d{2,4}\b/g,
  /(?<![\w:.])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m\b|z\b)?/g,
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?:0x)?[\da-f]{12,}\b|\b\d{10}\b/g,
  /\b\d[\d,.]{0,15} ?(?:%|(?:k|ms|s|m|h|[kmg]i?b|secs?|seconds?|mins?|minutes?|hours?|times?|events?|users?|occurrences?)\b)/g,
  /(?<=\b(?:events?|users?|users affected|count|occurrences|times seen|value)[*_:=\s]{1,6})\d[\d,.]*k?/g,
];

export function fingerprintOf({ quoted = [], files }: IncomingMessage): string {
  const shown = [...quoted.map(({ text }) => text), ...files.map(({ name }) => name)].join("\n");
  const lasting = PASSING_DETAILS.reduce(
    (text, detail) => text.replace(detail, "#"),
    shown.slice(0, COMPARED_LENGTH).toLowerCase(),
  );
  return shortHash(lasting.replace(/\s+/g, " "), shown.slice(COMPARED_LENGTH));
}

type Verdict =
  | { is: "new"; ahead: number }
  | { is: "repeat"; of: Firing; isLast: boolean }
  | { is: "tooMany" }
  | { is: "ignored" };

/** Notes the alert in the progress. A redelivery gets the same verdict, and changes nothing. */
function admit(routine: Routine, progress: Progress, alert: Omit<Firing, "stage">): Verdict {
  const { id, at: now, fingerprint } = alert;
  const { firings } = progress;
  const aheadOf = (end: number): number =>
    firings.slice(0, end).filter(({ stage }) => stage !== "over").length;
  // After a long downtime, catching up brings an alert that has been given up.
  const lost = firings.findIndex((each) => each.id === id && each.fault === LOST);
  if (lost >= 0) firings.splice(lost, 1);
  const known = firings.findIndex((each) => each.id === id);
  if (known >= 0) return { is: "new", ahead: aheadOf(known) };
  if (progress.pause) return { is: "ignored" };

  const first = firings.find(
    (each) => each.fingerprint === fingerprint && !each.fault && now - each.at < REPEATS_WITHIN_MS,
  );
  if (first) {
    const repeats = (progress.repeats ?? []).filter(({ at }) => now - at < HOUR_MS);
    if (!repeats.some((each) => each.id === id)) {
      if (repeats.length >= POINTERS_AN_HOUR) return { is: "ignored" };
      progress.repeats = [...repeats, { id, at: now }];
    }
    return { is: "repeat", of: first, isLast: repeats.length === POINTERS_AN_HOUR - 1 };
  }

  const day = dayOf(now);
  const { full } = progress;
  const isFull = runsOn(progress, now) >= routine.perDay;
  if (full?.day === day && (isFull || full.by === "money"))
    return { is: full.told === id ? "tooMany" : "ignored" };
  if (isFull) {
    progress.full = { day, by: "runs", told: id };
    return { is: "tooMany" };
  }
  return { is: "new", ahead: aheadOf(firings.push({ ...alert, stage: "queued" }) - 1) };
}

/** A routine for an app that had never posted here takes the first that posts under that name. */
async function routineFor(host: Host, post: IncomingMessage): Promise<Routine | undefined> {
  const { channel } = post.address;
  const from = post.app?.ids ?? [];
  const all = await routinesIn(host, channel);
  const known = all.find((each) => each.from?.some((id) => from.includes(id)));
  const waiting = all.find((each) => each.from?.length === 0 && isCalled(post, each.said ?? ""));
  if (known || !waiting) return known;
  await changeRoutines(host, channel, (stored) =>
    stored.map((each) => (each.id === waiting.id && !each.from?.length ? { ...each, from } : each)),
  );
  return routineFor(host, post);
}

export function isCalled({ author }: IncomingMessage, name: string): boolean {
  const plain = (text: string): string =>
    text.toLowerCase().replace(/\b(?:the|app|bot|alerts?)\b|[^\p{L}\p{N}]/gu, "");
  return plain(name) !== "" && plain(author.name) === plain(name);
}

/** For another app's post at a channel's top level. Only one that will be worked on is stored. */
export async function receiveAlert(host: Host, post: IncomingMessage): Promise<void> {
  const routine = isHeardApp(host, post) && (await routineFor(host, post));
  if (!routine) return;
  const { id, address } = post;
  const seen = await progressOf(host, routine);
  if ((post.at ?? Date.now()) < seen.since - CLOCK_SLACK_MS) return;
  const alert = { id, at: Date.now(), thread: address.thread, fingerprint: fingerprintOf(post) };
  // A plain read first, so that a storm takes no lock and writes nothing.
  if (admit(routine, seen, alert).is === "ignored") return;
  const verdict = await changeProgress(host, routine, (progress) =>
    admit(routine, progress, alert),
  );
  const answer = (text: string): Promise<void> =>
    say(host, address, `alert:${id}`, { text, title: post.author.name });

  if (verdict.is === "new") {
    // In this order, since a message that is stored is not delivered again after a crash.
    await wakeRoutine(host, routine);
    await enqueue(host, address, id, post);
    if (verdict.ahead > 0)
      await answer(
        `🕒 **Queued.** ${nameOf(routine)} has ${plural(verdict.ahead, "alert")} ahead of this one, and then starts by itself.`,
      );
  } else if (verdict.is === "repeat") {
    const link = await host.chat.linkTo?.({ ...address, thread: verdict.of.thread ?? "" });
    const more = verdict.isLast ? " Further repeats get no reply for up to an hour." : "";
    await answer(
      `🔁 This repeats an earlier alert${link ? `: see [its thread](${link})` : ""}.${more}`,
    );
  } else if (verdict.is === "tooMany") await answer(fullText(routine));
}
