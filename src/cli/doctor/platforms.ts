import { allTitles, configuredPlatforms } from "../../app/platforms.ts";
import type { Settings } from "../../config/settings.ts";
import { note } from "../../ports/finding.ts";
import type { TeamDefinition } from "../../team/definitions.ts";
import type { Check } from "./finding.ts";

export function platformChecks(settings: Settings, teams: TeamDefinition[]): Check[] {
  const configured = configuredPlatforms(settings, teams);
  if (configured.length === 0) {
    const text = `Neither ${allTitles("nor")} is set up, so only the console works. Run troupe init.`;
    return [{ subject: "Chat", run: async () => [note(text)] }];
  }
  return configured.flatMap(([platform, context]) => {
    // Roles may share a bot, which is then checked once.
    const accounts = [...new Map(context.accounts.map((each) => [each.token, each])).values()];
    return platform
      .checks({ ...context, accounts })
      .map((run) => ({ subject: platform.title, run }));
  });
}
