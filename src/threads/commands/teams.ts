import { escapeMarkdown } from "../../delivery/render/escape.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import { oneLine } from "../../team/text/text.ts";
import { defaultTeamOf, usableTeams } from "../access/offers.ts";
import { isPrivateThread } from "../access/private-threads.ts";
import { setDefaults } from "../channel/choices.ts";
import { defaultsOf } from "../channel/defaults.ts";
import { savedTeams } from "../channel/saved-teams.ts";
import { parseOptions } from "../parsing/options.ts";
import { Refusal } from "../refusal.ts";
import type { ChannelCommand } from "./command.ts";

export const teams: ChannelCommand = {
  name: "teams",
  about: "channel",
  description: "List the teams",
  near: { phrases: /^(?:list|show)(?: me)?(?: the| all)? teams$/i, isHarmless: () => true },
  async answer({ host, asker, thread }) {
    const { channel } = asker.visitor;
    const saved = await savedTeams(host, { channel, thread: thread ?? channel });
    const { team: usual = defaultTeamOf(host) } = await defaultsOf(host, channel);
    const lines = [...usableTeams(host), ...saved].map((team) => describeTeam(team, usual));
    return { text: `Start a task with \`team=NAME\` to choose one:\n${lines.join("\n")}` };
  },
};

export const defaults: ChannelCommand = {
  name: "default",
  about: "channel",
  description: "Set this channel's default team and repository",
  usage: ["default team=NAME repo=NAME"],
  fields: [
    { name: "team", description: "A team's name", prefix: "team=" },
    { name: "repo", description: "A repository's name", prefix: "repo=" },
  ],
  parse: (rest) => (parseOptions(rest).task ? undefined : rest),
  adminOnly: (argument) =>
    argument &&
    "Only an admin can set this channel's defaults. Lead your task with `team=` or `repo=` instead.",
  async answer({ host, asker, argument, thread }) {
    const { channel } = asker.visitor;
    const address = { channel, thread: thread ?? channel };
    if (argument && (await isPrivateThread(host, address, asker.id))) {
      throw new Refusal(
        "Defaults hold for the whole channel, and this thread is private. Set them in the channel, " +
          "or lead your task here with `team=` or `repo=`.",
      );
    }
    return { text: await setDefaults(host, channel, parseOptions(argument).options) };
  },
};

function describeTeam(team: TeamDefinition, usual: string): string {
  const { name, roles } = team;
  // A saved team's description is a model's text.
  const description =
    "origin" in team ? escapeMarkdown(oneLine(team.description, 200)) : team.description;
  const mark = name === usual ? " (the default here)" : "";
  const cast = roles.map((role) => escapeMarkdown(role.name)).join(", ");
  return `- **${escapeMarkdown(name)}**${mark}: ${description && `${description} `}_${cast}_`;
}
