/** A routine is proposed by a person's command, and starts once that person confirms it. */

import { formatTime, timesAfter } from "../../../config/schedule.ts";
import { RUNS_PER_DAY } from "../../../config/settings.ts";
import { channelButton } from "../../../delivery/render/buttons.ts";
import { escapeMarkdown } from "../../../delivery/render/escape.ts";
import { type Button, ChatError, topLevelAt } from "../../../ports/chat.ts";
import type { Person } from "../../../team/message.ts";
import { formatCap } from "../../../team/spend.ts";
import { givesEvidence, pinTeam } from "../../../team/teams/pinned-team.ts";
import type { Asker } from "../../access/lookups.ts";
import { defaultTeamOf, usableRepos } from "../../access/offers.ts";
import { isPrivateThread } from "../../access/private-threads.ts";
import { findRepo, findTeam } from "../../channel/choices.ts";
import { defaultsOf } from "../../channel/defaults.ts";
import { savedTeams } from "../../channel/saved-teams.ts";
import { say } from "../../enqueue.ts";
import type { Host } from "../../host.ts";
import { mentionedIds, withNames } from "../../parsing/mentions.ts";
import { parseCandidates, parseDollars, parseOptions } from "../../parsing/options.ts";
import { quoted, Refusal } from "../../refusal.ts";
import { ROUTINES_SHARE } from "../../runs/budget.ts";
import { isCalled } from "./alerts.ts";
import { nameOf, whenOf } from "./describe.ts";
import { checkSchedule, readRoutine, type Trigger } from "./read-routine.ts";
import {
  changeProgress,
  changeRoutines,
  type Routine,
  removeRoutines,
  routinesIn,
  shortHash,
  sourceKey,
  storedRoutines,
  wakeRoutine,
} from "./routine.ts";

const DAY_MS = 86_400_000;
/** Outside its thread, `approve` means a person's own proposal for this long. */
const JUST_NOW_MS = 900_000;
const APPS_SEEN_MS = 30 * DAY_MS;
const LONGEST_TEXT = 2000;
const MOST_ROUTINES = 20;
/** Every 15 minutes, so that the schedule alone decides. */
const SCHEDULED_PER_DAY = 96;
const FILLER =
  /^(?:a|an|the|and|or|of|in|on|to|for|from|this|that|our|my|all|any|it|me|us|please|here)$/;

export interface Proposal {
  text: string;
  buttons: Button[];
  title: string;
  quotes: string[];
}

/** `thread` is that of the command's message, if it has one. */
export async function proposeRoutine(
  host: Host,
  typed: string,
  mentions: Person[],
  { id: source, author: person, visitor: asked }: Asker,
  thread: string | undefined,
): Promise<Proposal> {
  const { channel } = asked;
  if (typed.length > LONGEST_TEXT)
    throw new Refusal(
      `A routine may have ${LONGEST_TEXT} characters, and that has ${typed.length}.`,
    );
  if (thread && (await isPrivateThread(host, { channel, thread }, source)))
    throw new Refusal(
      "A routine works in the open channel, so ask for it there and not in a private thread.",
    );
  if (await host.chat.hasOnlyThreads?.(channel))
    throw new Refusal(
      "A routine posts in its channel, and a forum has only threads. Ask in a text channel.",
    );
  const leading = parseOptions(host.redact(typed));
  const { trigger, task: words } = readRoutine(leading.task);
  const { options: later, task } = parseOptions(words);
  const options = { ...leading.options, ...later };
  if (!task) throw new Refusal("Say what the team should do, after the options.");
  const capUsd = await checkOptions(host, channel, options);
  const lead = Object.entries(options).map(
    ([key, value]) => `${key}=${/\s/.test(value) ? `"${value}"` : value} `,
  );
  const when = await whenFor(host, trigger, mentions, asked);
  // Someone's roles are looked up again at each firing.
  const visitor = { ...asked, groups: undefined };
  const routine: Routine = {
    ...when,
    id: shortHash(channel, source),
    name: nameFor(when.schedule ? task : (when.said ?? task)),
    platform: host.chat.platform,
    channel,
    task: lead.join("") + withNames(task, { mentions }),
    creator: { person, visitor },
    source: { id: source, thread },
    proposedAt: Date.now(),
  };
  await removeRoutines(
    host,
    channel,
    ({ proposedAt = Number.POSITIVE_INFINITY }) => proposedAt < Date.now() - DAY_MS,
  );
  checkRoom(routine, await routinesIn(host, channel));
  if (thread) await host.store.values.set(sourceKey(host, source), channel);
  await changeRoutines(host, channel, (all) =>
    all.some(({ id }) => id === routine.id) ? all : [...all, routine],
  );
  return {
    text: describeProposal(host, routine, capUsd),
    buttons: [channelButton("Approve", `approve routine ${routine.id}`, "primary")],
    title: "A new routine",
    quotes: [source],
  };
}

/** A mistake must show now, and not at night. Gives the cap of one run. */
async function checkOptions(
  host: Host,
  channel: string,
  options: ReturnType<typeof parseOptions>["options"],
): Promise<number> {
  const { run, user, day } = host.settings.budget;
  if (options.review !== undefined)
    throw new Refusal("A routine takes no `review=`. Anyone can steer its runs in their threads.");
  if (options.candidates !== undefined) parseCandidates(options.candidates);
  const defaults = await defaultsOf(host, channel);
  const saved = await savedTeams(host, { channel, thread: channel });
  const team = findTeam(host, options.team ?? defaults.team ?? defaultTeamOf(host), saved);
  const repos = usableRepos(host, channel);
  const repo =
    options.repo === undefined
      ? (defaults.repo ?? (repos.length === 1 ? repos[0] : undefined))
      : findRepo(host, channel, options.repo);
  if (repo === undefined && givesEvidence(pinTeam(team)))
    throw new Refusal(
      `The ${team.name} team needs a repository. Lead the task with \`repo=NAME\`.`,
    );
  const most = ROUTINES_SHARE * Math.min(user, day);
  const capUsd = options.budget === undefined ? Math.min(run, most) : parseDollars(options.budget);
  if (capUsd <= most) return capUsd;
  throw new Refusal(
    `Routines spend at most half of a daily cap, so choose a budget of at most ${formatCap(most)}.`,
  );
}

async function whenFor(
  host: Host,
  trigger: Trigger,
  mentions: Person[],
  { user, channel }: Asker["visitor"],
): Promise<Pick<Routine, "schedule" | "from" | "said" | "perDay">> {
  if ("app" in trigger)
    return { ...(await findApp(host, channel, trigger.app, mentions)), perDay: RUNS_PER_DAY };
  const zone = trigger.zone ?? (await host.chat.directory?.zoneOf?.(user)) ?? "UTC";
  const schedule = { cron: trigger.cron, zone };
  checkSchedule(schedule);
  return { schedule, said: trigger.said, perDay: SCHEDULED_PER_DAY };
}

/** By its ids, since any app can take any name. With none, the first to post under the name is taken. */
async function findApp(
  { chat }: Host,
  channel: string,
  typed: string,
  mentions: Person[],
): Promise<Pick<Routine, "from" | "said">> {
  if (chat.operator) throw new Refusal("No other app posts here, so a routine needs a schedule.");
  const [wanted = typed] = mentionedIds(typed);
  const said = withNames(typed, { mentions }).replace(/^@/, "");
  const period = { since: Date.now() - APPS_SEEN_MS, until: Date.now() };
  const listing = await chat.reader?.list(channel, period).catch((error: unknown) => {
    throw error instanceof ChatError
      ? new Refusal(`I could not look for that app in this channel: ${error.message}`)
      : error;
  });
  const posts = listing?.messages.filter(({ app, isOurs }) => app && !isOurs) ?? [];
  const byId = posts.filter(({ app }) => app?.ids.includes(wanted));
  const [first, ...others] = byId.length > 0 ? byId : posts.filter((post) => isCalled(post, said));
  if (!first) return { from: wanted === typed ? [] : [wanted], said };
  const from = first.app?.ids ?? [];
  const rival = others.find(({ app }) => !app?.ids.some((id) => from.includes(id)));
  if (!rival) return { from: byId.length > 0 ? [wanted] : from, said: first.author.name };
  throw new Refusal(
    `Several apps post here as ${quoted(said)}. Give one's id in place of the name: \`${from[0]}\` or \`${rival.app?.ids[0]}\`.`,
  );
}

function nameFor(text: string): string {
  const words =
    text
      .toLowerCase()
      .replace(/<@[^>]*>|https?:\S+|['’]s\b/g, "")
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return (
    [
      ...words
        .filter((word) => !FILLER.test(word))
        .slice(0, 3)
        .join("-"),
    ]
      .slice(0, 36)
      .join("") || "routine"
  );
}

function checkRoom({ id, from, said }: Routine, routines: Routine[]): void {
  const others = routines.filter((each) => each.id !== id);
  if (others.length >= MOST_ROUTINES)
    throw new Refusal(
      `This channel has ${MOST_ROUTINES} routines, which is the most. \`forget routine NAME\` removes one.`,
    );
  const rival =
    from &&
    others.find(
      (each) =>
        each.from &&
        (each.said?.toLowerCase() === said?.toLowerCase() ||
          each.from.some((app) => from.includes(app))),
    );
  if (rival)
    throw new Refusal(
      `${nameOf(rival)} already answers that app here. Remove it first, with \`forget routine ${rival.name}\`.`,
    );
}

function describeProposal({ settings }: Host, routine: Routine, capUsd: number): string {
  const { schedule, from, task, perDay, creator } = routine;
  const name = escapeMarkdown(creator?.person.name ?? "");
  const share = formatCap(ROUTINES_SHARE * Math.min(settings.budget.user, settings.budget.day));
  const unseen =
    from?.length === 0
      ? " No app of that name has posted here lately, so I will take the first that does."
      : "";
  const lines = schedule
    ? [
        `**Next:** ${timesAfter(schedule, Date.now(), 3)
          .map((time) => formatTime(time, schedule.zone))
          .join("; ")}`,
      ]
    : [
        `**App:** ${from?.[0] ? `\`${from[0]}\`` : "not seen yet"}.${unseen} Each alert is worked on in its own thread, at most ${perDay} a day, with no web or history.`,
      ];
  return [
    "Here is the routine as I understand it.",
    `- **When:** ${escapeMarkdown(whenOf(routine))}`,
    ...lines.map((line) => `- ${line}`),
    `- **Task:** ${escapeMarkdown(task.replace(/\s*\n\s*/g, " "))}`,
    `- **Cap:** ${formatCap(capUsd)} a run, from ${name}'s daily cap. All of ${name}'s routines together spend at most ${share} a day.`,
    "",
    "To start it, press **Approve** or mention me with `approve`.",
  ].join("\n");
}

/** The proposal that a typed `approve` means: the one in its thread, or the person's own of a moment ago. */
export async function proposalFor(
  host: Host,
  { author, visitor }: Asker,
  thread: string | undefined,
  hasRun: boolean,
): Promise<string | undefined> {
  const open = (await storedRoutines(host, visitor.channel)).filter(({ proposedAt }) => proposedAt);
  const here = open.findLast(({ source }) => thread !== undefined && source?.thread === thread);
  const own = open.findLast(
    ({ creator, proposedAt = 0 }) =>
      creator?.person.id === author.id && proposedAt > Date.now() - JUST_NOW_MS,
  );
  return (here ?? (hasRun ? undefined : own))?.id;
}

/** Safe to repeat. It says so where the routine was proposed. */
export async function confirmRoutine(
  host: Host,
  id: string,
  { author, visitor: { channel } }: Asker,
): Promise<void> {
  const found = (await storedRoutines(host, channel)).find((each) => each.id === id);
  if (!found || (found.proposedAt ?? Date.now()) < Date.now() - DAY_MS)
    throw new Refusal("That proposal has lapsed or was removed. Ask again with `routine: …`.");
  if (found.creator?.person.id !== author.id)
    throw new Refusal(
      `Only ${escapeMarkdown(found.creator?.person.name ?? "")} can approve this routine, since it spends their daily cap.`,
    );
  const configured = (await routinesIn(host, channel)).filter(({ creator }) => !creator);
  await changeProgress(host, found, (progress) => {
    if (found.proposedAt) progress.since = Date.now();
  });
  let routine = found;
  await changeRoutines(host, channel, (all) => {
    const others = [...configured, ...all.filter((each) => each.id !== id && !each.proposedAt)];
    checkRoom(found, others);
    let { name } = found;
    for (let n = 2; others.some((each) => each.name.toLowerCase() === name); n++)
      name = `${found.name}-${n}`;
    routine = { ...found, name, proposedAt: undefined };
    return all.map((each) => (each.id === id ? routine : each));
  });
  await wakeRoutine(host, routine);
  const { thread } = found.source ?? {};
  const text =
    `✅ ${nameOf(routine)} is on, by ${escapeMarkdown(author.name)}: ${escapeMarkdown(whenOf(routine))}. ` +
    `\`routines\` shows how it does, and \`forget routine ${routine.name}\` removes it.`;
  const place = thread ? { channel, thread } : topLevelAt(channel, Date.now(), `${id}-on`);
  await say(host, place, `confirmed:${id}`, { text, inChannel: !thread });
}
