/** A routine's timer. It runs the firings one at a time, and each step is safe to repeat. */

import { formatTime, lastTime, timesAfter } from "../../../config/schedule.ts";
import { channelButton } from "../../../delivery/render/buttons.ts";
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import { topLevelAt } from "../../../ports/chat.ts";
import type { DueTimer } from "../../../ports/timers.ts";
import { dayOf } from "../../../team/log/costs.ts";
import { fold } from "../../../team/log/fold.ts";
import { findMessage } from "../../../team/log/state.ts";
import { oneLine } from "../../../team/text/text.ts";
import { scaled } from "../../../team/util/timing.ts";
import { patientCheck } from "../../access/lookups.ts";
import { isAdmitted } from "../../access/policy.ts";
import { say } from "../../enqueue.ts";
import type { Host } from "../../host.ts";
import { parseOptions } from "../../parsing/options.ts";
import { requestRun } from "../../runs/request-run.ts";
import { LOST, REPEATS_WITHIN_MS } from "./alerts.ts";
import { fullText, nameOf } from "./describe.ts";
import {
  changeProgress,
  type Firing,
  type Progress,
  progressOf,
  type Routine,
  routinesIn,
  runsOn,
} from "./routine.ts";

const MOST_FAILURES = 3;
const LOOK_AGAIN_MS = 1000;
/** An alert that a crash kept from being stored is delivered again, or found by catching up. */
const ALERT_WAIT_MS = 120_000;
const LONGEST_REASON = 300;

type Outcome = { failure?: string | undefined; fault?: string | undefined; isOutOfMoney?: boolean };

export async function fireRoutine(
  host: Host,
  { key }: DueTimer,
  signal: AbortSignal,
): Promise<number | undefined> {
  const [channel = "", id] = key.split(" ");
  const routine = (await routinesIn(host, channel)).find((each) => each.id === id);
  if (!routine) return undefined;
  for (;;) {
    const progress = await progressOf(host, routine);
    const firing = progress.firings.find(({ stage }) => stage !== "over");
    if (firing && (await advance(host, routine, progress, firing, signal))) continue;
    if (await queueIfDue(host, routine, progress)) continue;
    await tellIfHalted(host, routine, progress);
    if (firing) return Date.now() + scaled(LOOK_AGAIN_MS);
    if (!routine.schedule || progress.pause) return undefined;
    return timesAfter(routine.schedule, Math.max(Date.now(), progress.since), 1)[0];
  }
}

/** Only the latest time that has passed counts, and only once, wherever the clock goes afterwards. */
async function queueIfDue(host: Host, routine: Routine, seen: Progress): Promise<boolean> {
  const at = routine.schedule && lastTime(routine.schedule, Date.now());
  if (at === undefined || at <= seen.since || seen.pause) return false;
  await changeProgress(host, routine, (progress) => {
    if (at <= progress.since) return;
    progress.since = at;
    const [id, day] = [String(at), dayOf(at)];
    if (progress.firings.some(({ stage }) => stage !== "over")) progress.skippedAt = at;
    else if (progress.full?.day === day && progress.full.by === "money") return;
    else if (runsOn(progress, at) < routine.perDay)
      progress.firings.push({ id, at, stage: "queued" });
    else if (progress.full?.day !== day) progress.full = { day, by: "runs", told: id };
  });
  return true;
}

/** Takes the firing one stage on. False while it has to wait. */
async function advance(
  host: Host,
  routine: Routine,
  progress: Progress,
  firing: Firing,
  signal: AbortSignal,
): Promise<boolean> {
  const step = async (change: (firing: Firing, progress: Progress) => void): Promise<true> => {
    await changeProgress(host, routine, (current) => {
      const same = current.firings.find(
        ({ id, stage }) => id === firing.id && stage === firing.stage,
      );
      if (same) change(same, current);
    });
    return true;
  };
  const end = (outcome: Outcome): Promise<true> => step((same, all) => settle(all, same, outcome));

  if (firing.stage === "requested") {
    const outcome = await outcomeOf(host, routine, firing);
    return outcome !== undefined && end(outcome);
  }
  if (firing.stage === "queued") {
    const isBroke = progress.full?.by === "money" && progress.full.day === dayOf(Date.now());
    if (progress.pause || isBroke) {
      const fault = progress.pause ? "is paused" : "has reached a daily cap";
      const text = `${nameOf(routine)} ${fault}, so it has not worked on this. Mention me here to have that done.`;
      const { channel } = routine;
      if (firing.thread)
        await say(host, { channel, thread: firing.thread }, `unworked:${firing.id}`, {
          text,
          title: routine.name,
        });
      return end({ fault: `The routine ${fault}.` });
    }
    if (await hasAccess(host, routine, signal))
      return step((same) => Object.assign(same, { stage: "begun" }));
    const reason = `${escapeMarkdown(routine.creator?.person.name ?? "")}, who made it, no longer has access to me here.`;
    return step((_, all) => Object.assign(all, { pause: { reason, at: Date.now() } }));
  }

  const thread = await (routine.schedule ? openPost : findAlert)(host, routine, firing);
  if (typeof thread !== "string") return thread !== undefined && end(thread);
  await request(host, routine, firing, thread);
  return step((same) => Object.assign(same, { stage: "requested", thread }));
}

function settle(
  progress: Progress,
  firing: Firing,
  { failure, fault, isOutOfMoney }: Outcome,
): void {
  const now = Date.now();
  Object.assign(firing, { stage: "over", fault });
  progress.firings = progress.firings.filter(
    (each) => each === firing || each.stage !== "over" || now - each.at < REPEATS_WITHIN_MS,
  );
  // That passes by itself at midnight, so it is no failure.
  if (isOutOfMoney) progress.full = { day: dayOf(now), by: "money", told: firing.id };
  else if (failure === undefined && !fault) progress.failures = 0;
  else if (failure !== undefined && ++progress.failures >= MOST_FAILURES) {
    const last = oneLine(failure, LONGEST_REASON);
    progress.pause = {
      reason: `It failed ${MOST_FAILURES} times in a row. The last time: ${last}`,
      at: now,
    };
  }
}

async function hasAccess(host: Host, { creator }: Routine, signal: AbortSignal): Promise<boolean> {
  if (!creator) return true;
  const { visitor } = creator;
  if (!(await patientCheck(host, visitor, signal)(isAdmitted))) return false;
  return (await host.chat.directory?.mayRead?.(visitor.user, visitor.channel)) ?? true;
}

/** The post goes through a log of its own, so it is made once as any other is. Gives its thread. */
async function openPost(
  host: Host,
  routine: Routine,
  firing: Firing,
): Promise<string | Outcome | undefined> {
  const { chat, store } = host;
  const place = topLevelAt(routine.channel, firing.at, routine.id);
  const zone = routine.schedule?.zone ?? "UTC";
  const task = escapeMarkdown(oneLine(parseOptions(routine.task).task, LONGEST_REASON));
  const text = `⏰ ${nameOf(routine)}, ${formatTime(firing.at, zone)} ${zone}: ${task}`;
  await say(host, place, `opening:${place.thread}`, { text, inChannel: true });
  const log = await store.threadAt(chat.platform, place);
  const [post] = log ? await store.posts(log.id) : [];
  if (log && (!post || post.state === "sending")) return undefined;
  if (post?.messageId) return chat.threadOn?.(routine.channel, post.messageId) ?? post.messageId;
  const fault = "I could not post in the channel.";
  return { fault, failure: fault };
}

async function findAlert(
  { store, chat }: Host,
  _: Routine,
  firing: Firing,
): Promise<string | Outcome | undefined> {
  if (await store.threadOfMessage(chat.platform, firing.id)) return firing.thread;
  return Date.now() - firing.at < ALERT_WAIT_MS ? undefined : { fault: LOST };
}

function requestIdOf({ id }: Routine, firing: Firing): string {
  return `routine:${id}:${firing.id}`;
}

function request(host: Host, routine: Routine, firing: Firing, thread: string): Promise<void> {
  const { id, name, channel, schedule, creator, task } = routine;
  const occasion = schedule
    ? `for ${formatTime(firing.at, schedule.zone)} in ${schedule.zone}`
    : "about the app's post that begins this thread";
  return requestRun(host, {
    id: requestIdOf(routine, firing),
    place: { channel, thread },
    task: `${task}\n\n(This is the routine "${name}", ${occasion}.)`,
    author: creator?.person ?? { id: `routine:${name}`, name: `Routine ${name}` },
    origin: creator?.visitor,
    direct: creator?.visitor.direct,
    byOperator: !creator,
    why: schedule ? "schedule" : "alert",
    about: schedule ? undefined : firing.id,
    fixed: { routine: { id, name, hasCreator: Boolean(creator) } },
  });
}

/** Undefined while the team is at work. A run that waits for a person has not failed, and holds up no other. */
async function outcomeOf(
  { store, chat }: Host,
  routine: Routine,
  firing: Firing,
): Promise<Outcome | undefined> {
  const address = { channel: routine.channel, thread: firing.thread ?? "" };
  const thread = await store.threadAt(chat.platform, address);
  if (!thread) return {};
  if (await store.isBusy(thread.id)) return undefined;
  const log = await store.events(thread.id);
  const task = requestIdOf(routine, firing);
  const start = log.find((event) => event.type === "run.started" && event.task === task);
  const state = fold(log);
  const run = state.runs.find(({ id }) => id === start?.seq);
  if (!run) {
    if (!routine.schedule && !findMessage(state, firing.id))
      return { fault: "The alert was deleted." };
    // A person has called a team into the thread first.
    if (state.runs.length > 0) return {};
    const refusal = log.findLast((event) => event.type === "notice")?.text ?? "It did not start.";
    return { failure: refusal, fault: oneLine(refusal, LONGEST_REASON) };
  }
  const cause = run.status === "paused" ? run.pause?.cause : undefined;
  if (cause === "daily") return { isOutOfMoney: true };
  return { failure: cause && cause !== "stopped" ? run.reason : run.packingFailure };
}

/** Says once, in the channel, that the routine has stopped, or that a schedule has used up its day. */
async function tellIfHalted(
  host: Host,
  routine: Routine,
  { pause, full, since }: Progress,
): Promise<void> {
  const { id, name, channel, creator, schedule } = routine;
  const place = topLevelAt(channel, pause?.at ?? since, `${id}-halt`);
  if (pause) {
    const resume = `resume routine ${name}`;
    await say(host, place, `paused:${id}:${pause.at}`, {
      text: `⏸️ **The routine ${escapeMarkdown(name)} is paused.** ${pause.reason}\nTo turn it back on, press **Turn on** or mention me with \`${resume}\`.`,
      notify: creator && [creator.person.id],
      choices: [channelButton("Turn on", `resume routine ${id}`)],
      inChannel: true,
    });
  } else if (schedule && full?.by === "runs" && full.told === String(since)) {
    await say(host, place, `full:${id}:${full.day}`, { text: fullText(routine), inChannel: true });
  }
}
