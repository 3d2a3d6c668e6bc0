import { token } from "../../config/scalars.ts";
import { note, ok, wrongSetup } from "../../ports/finding.ts";
import type { Platform } from "../../ports/platform.ts";
import { type DiscordSettings, ids, settings } from "./settings.ts";

const diagnose = (): Promise<typeof import("./diagnose.ts")> => import("./diagnose.ts");

export const discord: Platform<DiscordSettings> = {
  name: "discord",
  title: "Discord",
  settings,
  account: token,
  ids,
  access: { groupsKey: "roles", steer: "owners", mayBePublic: true },

  async open({ settings, access, accounts }, { logger }) {
    const { createDiscordChat } = await import("./index.ts");
    return createDiscordChat(settings, { logger, accounts, listedServers: access.servers });
  },

  checks: ({ settings: { token, apiUrl }, access, accounts }) => [
    async () => (await diagnose()).checkBot(token, apiUrl, access.servers),
    ...accounts.map((account) => async () => (await diagnose()).checkAccount(account, apiUrl)),
  ],

  async setUp(wizard) {
    const apiUrl = wizard.env.DISCORD_API_URL || undefined;
    wizard.showLink("Create an application:", "https://discord.com/developers/applications");
    wizard.step("On its Bot page, switch on Message Content Intent, then choose Reset Token.");
    let invite: string | undefined;
    await wizard.askToken({
      variable: "DISCORD_TOKEN",
      message: "Bot token",
      async check(token) {
        invite = undefined;
        const { inspectBot, serverFindings } = await diagnose();
        const bot = await inspectBot(token, apiUrl, wizard.access?.servers ?? []);
        invite = bot.invite;
        // Another token would not mend a refused server, so that is only noted.
        const servers = bot.servers.length > 0 ? serverFindings(bot) : bot.refused.map(note);
        return [ok(`The bot is ${bot.name}.`), ...bot.gaps.map(wrongSetup), ...servers];
      },
    });
    wizard.info(
      "Troupe works only in servers that the application's owner owns or administers, unless " +
        "access.discord.servers lists others. troupe doctor gives each server's id.",
    );
    if (invite) {
      wizard.showLink(
        "Invite it to your server, with exactly the permissions that it uses:",
        invite,
      );
    } else {
      wizard.warn("Once the token works, troupe doctor gives the bot's invite link.");
    }
  },
};
