import type { Environment } from "../environment.ts";
import type { Field } from "../field.ts";
import type { DiscordSettings, SlackSettings } from "../settings.ts";
import { compact, port, slackToken, token, webAddress } from "../values.ts";

const DEFAULT_PORT = 3000;

export function readSlack(field: Field, { variable }: Environment): SlackSettings | undefined {
  const keys = field.keys(["botToken", "appToken", "signingSecret", "port", "apiUrl"]);
  const bot = keys.botToken.or(variable("SLACK_BOT_TOKEN"));
  const app = keys.appToken.or(variable("SLACK_APP_TOKEN"));
  const signing = keys.signingSecret.or(variable("SLACK_SIGNING_SECRET"));
  const connection = app.or(signing);
  if (!bot.isSet && !connection.isSet) return undefined;
  if (!bot.isSet) {
    connection.fault(
      `${connection.name} is set, but SLACK_BOT_TOKEN is not. Add the xoxb- token from OAuth & Permissions.`,
    );
  }
  if (!connection.isSet) {
    bot.fault(
      `${bot.name} is set alone. Add SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP mode.`,
    );
  }
  const portField = keys.port.or(variable("SLACK_PORT")).or(variable("PORT"));
  return compact({
    botToken: slackToken(bot, "bot") ?? "",
    appToken: slackToken(app, "app"),
    signingSecret: token(signing),
    port: port(portField) ?? DEFAULT_PORT,
    apiUrl: webAddress(keys.apiUrl.or(variable("SLACK_API_URL"))),
  });
}

export function readDiscord(field: Field, { variable }: Environment): DiscordSettings | undefined {
  const keys = field.keys(["token", "apiUrl"]);
  const botToken = token(keys.token.or(variable("DISCORD_TOKEN")));
  if (!botToken) return undefined;
  const apiUrl = webAddress(keys.apiUrl.or(variable("DISCORD_API_URL")));
  return compact({ token: botToken, apiUrl });
}
