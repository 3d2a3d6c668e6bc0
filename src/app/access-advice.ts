import type { Settings } from "../config/settings.ts";
import { quote, respell, suggest } from "../config/spelling.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { listOf } from "../team/text/text.ts";

type Given = Pick<Settings, "access" | "slack" | "discord">;

/** Where `access` is valid, but may let in less than was meant. */
export function accessAdvice(
  { access, slack, discord }: Given,
  all: TeamDefinition[],
  builtIn: TeamDefinition[],
): string[] {
  const teams = all.map(({ name }) => name);
  const advice = (["slack", "discord"] as const).flatMap((platform) =>
    access[platform].teams
      .filter((name) => !respell(name, teams))
      .map(
        (name) =>
          `\`access.${platform}.teams\` has ${quote(name)}, which is no team. ${suggest(name, teams)}`,
      ),
  );
  const own = all.filter((team) => !builtIn.includes(team)).map(({ name }) => name);
  if (slack && discord && access.discord.teams.length === 0 && own.length > 0) {
    advice.push(
      `Beside Slack, your own teams are closed to Discord: ${listOf(own)}. ` +
        "List all that Discord may use under `access.discord.teams`.",
    );
  }
  return advice;
}
