import type { Settings } from "../config/settings.ts";
import type { ChatPort } from "../ports/chat.ts";
import type { Logger } from "../ports/logger.ts";
import type { TeamDefinition } from "../team/definitions.ts";

/** An adapter for each platform that has tokens. Each library is imported only when it is needed. */
export async function createChats(
  settings: Settings,
  teams: TeamDefinition[],
  logger: Logger,
): Promise<ChatPort[]> {
  const optionsFor = (platform: "slack" | "discord") => ({
    logger,
    accounts: teams
      .flatMap(({ roles }) => roles)
      .flatMap(({ name, account }) =>
        account?.[platform] ? { name, token: account[platform] } : [],
      ),
  });
  const chats: ChatPort[] = [];
  if (settings.slack) {
    const { createSlackChat } = await import("../adapters/slack/index.ts");
    const { htmlToText } = await import("../tools/web/html.ts");
    chats.push(createSlackChat(settings.slack, { ...optionsFor("slack"), htmlToText }));
  }
  if (settings.discord) {
    const { createDiscordChat } = await import("../adapters/discord/index.ts");
    const listedServers = settings.access.discord.servers;
    chats.push(createDiscordChat(settings.discord, { ...optionsFor("discord"), listedServers }));
  }
  return chats;
}
