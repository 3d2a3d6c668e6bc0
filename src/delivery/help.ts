import type { TeamDefinition } from "../team/definitions.ts";
import { oneLine } from "../team/text/text.ts";
import { escapeMarkdown } from "./escape.ts";

export const HELP = `**Mention me with a task, and a team works on it in the thread.**
Options may lead the task: \`team=NAME\`, \`repo=NAME\`, \`budget=2\`, \`review=@person\`, and for the fix team \`candidates=3\`.

Reply in the thread at any time, and the team reads it. Start with a role's name (\`Bob, why five tests?\`) \
to have that role speak next, or mention me with \`aside …\` to say something that no role sees. \
After the run, mention me with a question or a change.

**Commands**, after a mention of me or after \`/troupe\`:
- \`finish\`: end the run now and hand over what exists
- \`stop\`, \`resume\`: pause the run, and carry on
- \`approve\`: answer the pending review or approval
- \`status\`, \`log\`: who is working and the spend; the whole transcript
- \`budget 5\`, \`budget +2\`: set or raise the run's cap, in dollars
- \`mute\`, \`unmute\`: only replies addressed to me or to a role wake the team
- \`teams\`: list the teams
- \`default team=NAME repo=NAME\`: set this channel's defaults
- \`save as NAME\`: keep the team that was designed in this thread, for this channel; \`forget team NAME\` drops it
- \`remember: TEXT\`, \`memory\`, \`forget 2\`: add, list and remove what every team in this channel is told

React with 👍 or 👎 to an agent's message or the closing one, and I prefer what worked.`;

export function describeTeams(teams: TeamDefinition[], defaultTeam: string): string {
  const lines = teams.map((team) => {
    const { name, roles } = team;
    // A saved team's description is a model's text.
    const description =
      "origin" in team ? escapeMarkdown(oneLine(team.description, 200)) : team.description;
    const mark = name === defaultTeam ? " (the default here)" : "";
    const cast = roles.map((role) => escapeMarkdown(role.name)).join(", ");
    return `- **${escapeMarkdown(name)}**${mark}: ${description && `${description} `}_${cast}_`;
  });
  return `Start a task with \`team=NAME\` to choose one:\n${lines.join("\n")}`;
}
