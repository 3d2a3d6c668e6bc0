import { isDeepStrictEqual } from "node:util";
import { respell } from "../../config/spelling.ts";
import { escapeMarkdown } from "../../delivery/render/escape.ts";
import { currentRun } from "../../team/log/state.ts";
import type { PinnedTeam } from "../../team/teams/pinned-team.ts";
import { isPlanning } from "../../team/teams/planning.ts";
import type { Asker } from "../access/lookups.ts";
import { allowsDesigns } from "../access/offers.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import { setDefaults } from "../channel/choices.ts";
import { defaultsOf } from "../channel/defaults.ts";
import { changeTeams, movePrivateSaves, storedTeams } from "../channel/saved-teams.ts";
import type { Host } from "../host.ts";
import { storeTeamFile } from "../planning/team-attachment.ts";
import { quoted, Refusal } from "../refusal.ts";
import { type Decide, notice, type ThreadContext } from "../runs/context.ts";
import type { RunCommand } from "./command.ts";

const MOST_TEAMS = 20;
const DROPS_REMEMBERED = 20;
const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}$/u;

/** Keeps the thread's team for its channel, or a private thread's for itself, in the place of any that has the name. */
async function saveTeam(context: ThreadContext, typed: string): Promise<Decide> {
  const { host, held } = context;
  if (!allowsDesigns(host)) {
    throw new Refusal(
      `Only the teams under \`access.${host.chat.platform}.teams\` may be used here. ` +
        "To allow saved teams, list `any` there.",
    );
  }
  const team = { ...designIn(context), name: checkedName(host, typed) };
  const { address } = held.thread;
  const isPrivate = await isPrivateThread(host, address, context.state.runs[0]?.task);
  await movePrivateSaves(host, address.channel);
  const before = await changeTeams(host, isPrivate ? address.thread : address.channel, (teams) => {
    team.name = named(teams, team.name)?.name ?? team.name;
    const others = teams.filter(({ name }) => name !== team.name);
    if (others.length < MOST_TEAMS) return [...others, team];
    throw new Refusal(
      `This ${isPrivate ? "thread" : "channel"} has ${MOST_TEAMS} saved teams, which is the most. ` +
        `Drop one with \`forget team NAME\`: ${namesOf(teams)}.`,
    );
  });
  const { name } = team;
  const text =
    `Saved as **${escapeMarkdown(name)}** for this ${isPrivate ? "private thread alone" : "channel"}. ` +
    `Lead a task with \`team=${name}\` to use it` +
    (isPrivate ? "." : `, or make it the usual team with \`default team=${name}\`.`);
  const replaced = named(before, name);
  if (!replaced || isDeepStrictEqual(replaced, team)) return () => [notice(text)];
  const files = [await storeTeamFile(held.blobs, replaced)];
  return () => [notice(`${text}\nIt replaces an earlier team, whose file is attached.`, { files })];
}

/** Gives the answer to `forget team NAME`. */
export async function dropTeam(
  host: Host,
  typed: string,
  asker: Asker,
  thread: string,
): Promise<string> {
  const { channel } = asker.visitor;
  const key = `team-drops:${host.chat.platform}:${channel}`;
  await movePrivateSaves(host, channel);
  const place = named(await storedTeams(host, thread), typed) ? thread : channel;
  const teams = await storedTeams(host, place);
  const dropped = named(teams, typed);
  if (dropped) {
    // Noted first: a crash before the answer is logged repeats the command, with the team gone.
    await host.store.changeValue<string[]>(key, (ids = []) =>
      [...ids, asker.id].slice(-DROPS_REMEMBERED),
    );
    await changeTeams(host, place, (all) => all.filter(({ name }) => name !== dropped.name));
  } else if (!(await host.store.values.get<string[]>(key))?.includes(asker.id)) {
    const choices = teams.length > 0 ? `Choose one of ${namesOf(teams)}.` : "It has saved none.";
    throw new Refusal(`This channel has no saved team called ${quoted(typed)}. ${choices}`);
  }
  const usual = (await defaultsOf(host, channel)).team;
  const name = dropped?.name ?? respell(typed, usual ? [usual] : []) ?? typed;
  const text = `The team **${escapeMarkdown(name)}** is dropped.`;
  const wasDefault = place === channel && usual === name && !host.teams.has(name);
  return wasDefault ? `${text} ${await setDefaults(host, channel, { team: "none" })}` : text;
}

function designIn({ host, state }: ThreadContext): PinnedTeam {
  // Other work may have followed it in the thread.
  const design = state.runs.findLast(({ team }) => team.origin === "designed")?.team;
  if (design) return design;
  const current = host.teams.get(currentRun(state)?.team.name ?? "");
  const why =
    current && !isPlanning(current)
      ? `This thread's team is **${escapeMarkdown(current.name)}**, which \`team=${current.name}\` already starts.`
      : "None has been designed in this thread.";
  throw new Refusal(`I can save only a team that \`team=any\` has designed. ${why}`);
}

function checkedName(host: Host, typed: string): string {
  const name = typed.normalize();
  if (!NAME.test(name)) {
    throw new Refusal(
      `${quoted(typed)} cannot be a team's name. Use up to 40 letters, digits and hyphens, ` +
        "as in `save as release-notes`.",
    );
  }
  // `default team=none` takes a default back.
  if (respell(name, [...host.teams.keys(), "none"])) {
    throw new Refusal(`The name ${quoted(name)} is taken. Choose another.`);
  }
  return name;
}

function named(teams: PinnedTeam[], typed: string): PinnedTeam | undefined {
  const names = teams.map(({ name }) => name);
  const name = respell(typed, names);
  return teams.find((team) => team.name === name);
}

function namesOf(teams: PinnedTeam[]): string {
  return teams.map(({ name }) => escapeMarkdown(name)).join(", ");
}

export const save: RunCommand = {
  name: "save",
  about: "run",
  description: "Keep the team that was designed in this thread, for this channel",
  usage: ["save as NAME"],
  lead: "save as",
  fields: [{ name: "as", description: "The name to give it", required: true, prefix: "as " }],
  needsThread: "Give `save as NAME` in the thread of the run whose team you want to keep.",
  // `save as a CSV file` is a task.
  parse(rest) {
    const match = /^as(?::? ["'`*_“”„‘’«]*(\S+))?$/i.exec(rest);
    return match ? (match[1] ?? "") : undefined;
  },
  // The planner hands tasks to saved teams, so they steer everyone's runs as a default does.
  adminOnly: () => "Only an admin can save a team for this channel.",
  prepare: (context) => saveTeam(context, context.argument),
};
