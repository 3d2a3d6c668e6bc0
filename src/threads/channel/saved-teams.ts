import { respell } from "../../config/spelling.ts";
import type { ThreadAddress } from "../../ports/chat.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { type PinnedTeam, restoreTeam } from "../../team/teams/pinned-team.ts";
import { allowsDesigns } from "../access/offers.ts";
import type { Host } from "../host.ts";
import { changeDefaults, defaultsOf } from "./defaults.ts";
import { findPrivateSaves } from "./private-saves.ts";

/** `place` is the id of a channel, or of a private thread, which keeps its teams to itself. */
function keyOf(host: Host, place: string): string {
  return `teams:${host.chat.platform}:${place}`;
}

/** All that the place has saved, whether or not it may use them now. */
export async function storedTeams(host: Host, place: string): Promise<PinnedTeam[]> {
  return (await host.store.values.get<PinnedTeam[]>(keyOf(host, place))) ?? [];
}

/** Comes before any use of a channel's teams, and does its work once. */
export async function movePrivateSaves(host: Host, channel: string): Promise<void> {
  const { store, chat } = host;
  const doneKey = `${keyOf(host, channel)}:sorted`;
  if (!chat.isPrivate || (await store.values.get(doneKey))) return;
  const teams = await storedTeams(host, channel);
  const saves = teams.length > 0 ? await findPrivateSaves(host, channel, teams) : [];
  for (const { team, thread } of saves) {
    const without = (all: PinnedTeam[]): PinnedTeam[] =>
      all.filter(({ name }) => name !== team.name);
    await changeTeams(host, thread, (all) => [...without(all), team]);
    if ((await defaultsOf(host, channel)).team === team.name)
      await changeDefaults(host, channel, { team: undefined });
    await changeTeams(host, channel, without);
  }
  await store.values.set(doneKey, true);
}

/** Those that the thread may use. Of two with one name, the settings' comes first, then the thread's own. */
export async function savedTeams(
  host: Host,
  { channel, thread }: ThreadAddress,
): Promise<TeamDefinition[]> {
  if (!allowsDesigns(host)) return [];
  await movePrivateSaves(host, channel);
  const configured = [...host.teams.keys()];
  const own = await storedTeams(host, thread);
  const ownNames = own.map(({ name }) => name);
  const shared = (await storedTeams(host, channel)).filter(({ name }) => !respell(name, ownNames));
  return [...shared, ...own]
    .filter(({ name }) => !respell(name, configured))
    .map((team) => restoreTeam(team, undefined));
}

/** Nobody could reach a deleted private thread's teams again, not even to drop them. */
export async function eraseTeamsOf(host: Host, thread: string): Promise<void> {
  await host.store.values.delete(keyOf(host, thread));
}

/** Gives the teams as they were. */
export async function changeTeams(
  host: Host,
  place: string,
  change: (teams: PinnedTeam[]) => PinnedTeam[],
): Promise<PinnedTeam[]> {
  const key = keyOf(host, place);
  return (await host.store.changeValue<PinnedTeam[]>(key, (teams = []) => change(teams))) ?? [];
}
