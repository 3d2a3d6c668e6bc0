import type { TeamDefinition } from "../../team/definitions.ts";
import { defaultTeamOf, usableRepos, usableTeams } from "../access/offers.ts";
import type { Host } from "../host.ts";
import type { Options } from "../parsing/options.ts";
import { quoted, Refusal } from "../refusal.ts";
import { type ChannelDefaults, changeDefaults, defaultsOf } from "./defaults.ts";
import { savedTeams } from "./saved-teams.ts";

/** As a value, takes back a default or the thread's repository. */
const NONE = "none";

/** Gives the answer to the `default` command. */
export async function setDefaults(host: Host, channel: string, options: Options): Promise<string> {
  if (Object.keys(options).some((name) => name !== "team" && name !== "repo")) {
    throw new Refusal("A channel has defaults for `team=` and `repo=` only.");
  }
  const changes: ChannelDefaults = {};
  const saved = await savedTeams(host, { channel, thread: channel });
  if (options.team !== undefined)
    changes.team = isNone(options.team) ? undefined : findTeam(host, options.team, saved).name;
  if (options.repo !== undefined) changes.repo = findRepo(host, channel, options.repo);
  if (Object.keys(changes).length > 0) await changeDefaults(host, channel, changes);
  const defaults = await defaultsOf(host, channel);
  const repo = defaults.repo ? `the repository **${defaults.repo}**` : "no default repository";
  return `New threads in this channel use the team **${defaults.team ?? defaultTeamOf(host)}** and ${repo}.`;
}

function isNone(typed: string): boolean {
  return typed.toLowerCase() === NONE;
}

function findName(names: string[], typed: string): string | undefined {
  const plain = (name: string): string => name.normalize().toLowerCase();
  return names.find((name) => name === typed) ?? names.find((name) => plain(name) === plain(typed));
}

/** A team that may not be used here reads as one that does not exist. */
export function findTeam(host: Host, typed: string, saved: TeamDefinition[]): TeamDefinition {
  const usable = [...usableTeams(host), ...saved];
  const choices = usable.map(({ name }) => name);
  const wanted = findName(choices, typed);
  const team = usable.find(({ name }) => name === wanted);
  if (team) return team;
  throw new Refusal(
    `There is no team called ${quoted(typed)}. Choose one of ${choices.join(", ")}.`,
  );
}

export function findRepo(host: Host, channel: string, typed: string): string | undefined {
  if (isNone(typed)) return undefined;
  const usable = usableRepos(host, channel);
  const name = findName(usable, typed);
  if (name) return name;
  const choices = usable.length > 0 ? `Choose one of ${usable.join(", ")}, or list` : "List";
  throw new Refusal(
    `This channel has no repository called ${quoted(typed)}. ${choices} the channel's id, ` +
      `${channel}, under that repository's \`channels\` in the settings.`,
  );
}
