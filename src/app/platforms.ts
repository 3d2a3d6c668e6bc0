import * as descriptors from "../adapters/index.ts";
import type { Settings } from "../config/settings.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { Logger } from "../ports/logger.ts";
import type { Platform, PlatformContext } from "../ports/platform.ts";
import type { TeamDefinition } from "../team/definitions.ts";

/** In the order in which messages name them: those that may be public come last. */
export const PLATFORMS: readonly Platform[] = Object.values<Platform>(descriptors).sort(
  (a, b) => Number(a.access.mayBePublic ?? false) - Number(b.access.mayBePublic ?? false),
);

/** The platforms that the settings switch on, each with what its descriptor's functions take. */
export function configuredPlatforms(
  { platforms, access }: Settings,
  teams: TeamDefinition[] = [],
): [Platform, PlatformContext<unknown>][] {
  const roles = teams.flatMap((team) => team.roles);
  return PLATFORMS.flatMap((platform) => {
    const [settings, rules] = [platforms[platform.name], access[platform.name]];
    if (!settings || !rules) return [];
    const accounts = roles.flatMap(({ name, account }) => {
      const token = account?.[platform.name];
      return token ? [{ name, token }] : [];
    });
    return [[platform, { settings, access: rules, accounts }]];
  });
}

export function createChats(
  settings: Settings,
  teams: TeamDefinition[],
  logger: Logger,
): Promise<ChatPort[]> {
  const services = { logger, htmlToText };
  return Promise.all(
    configuredPlatforms(settings, teams).map(([platform, context]) =>
      platform.open(context, services),
    ),
  );
}

async function htmlToText(html: string, url: URL): Promise<string> {
  return (await import("../media/html.ts")).htmlToText(html, url).text;
}

/** A platform's name in messages to people. */
export function titleOf(name: string): string {
  return PLATFORMS.find((platform) => platform.name === name)?.title ?? name;
}

/** Such as "Slack or Discord". */
export function allTitles(conjunction: "or" | "nor"): string {
  return PLATFORMS.map(({ title }) => title).join(` ${conjunction} `);
}
