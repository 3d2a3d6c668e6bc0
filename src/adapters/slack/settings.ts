import { z } from "zod";
import type { PlatformIds } from "../../config/ids.ts";
import type { PlatformConfig } from "../../config/platform-config.ts";
import { port, token, webAddress } from "../../config/scalars.ts";
import { type Setting, setting } from "../../config/schema.ts";

export interface SlackSettings {
  botToken: string;
  /** Socket Mode. */
  appToken?: string;
  /** HTTP mode. */
  signingSecret?: string;
  port: number;
  apiUrl?: string;
}

function prefixedToken(wanted: string, other: string): Setting<string | undefined> {
  return setting((field) => {
    const text = token.parse(field);
    if (!text?.startsWith(other)) return text;
    return field.fault(
      `${field.name} must start with ${wanted}, but it starts with ${text.slice(0, 5)}. ` +
        "Are the bot token (OAuth & Permissions) and the app-level token (Basic Information) swapped?",
    );
  }, z.string().optional());
}

export const botToken = prefixedToken("xoxb-", "xapp-");

export const settings: PlatformConfig<SlackSettings>["settings"] = {
  keys: {
    botToken: botToken.default(""),
    appToken: prefixedToken("xapp-", "xox"),
    signingSecret: token,
    port: port.default(3000),
    apiUrl: webAddress,
  },
  variables: {
    botToken: ["SLACK_BOT_TOKEN"],
    appToken: ["SLACK_APP_TOKEN"],
    signingSecret: ["SLACK_SIGNING_SECRET"],
    port: ["SLACK_PORT", "PORT"],
    apiUrl: ["SLACK_API_URL"],
  },
  isConfigured(field) {
    const bot = field("botToken");
    const connection = field("appToken").or(field("signingSecret"));
    if (connection.isSet && !bot.isSet) {
      connection.fault(
        `${connection.name} is set, but SLACK_BOT_TOKEN is not. Add the xoxb- token from OAuth & Permissions.`,
      );
    }
    if (bot.isSet && !connection.isSet) {
      bot.fault(
        `${bot.name} is set alone. Add SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP mode.`,
      );
    }
    return bot.isSet || connection.isSet;
  },
};

/** `<@U1>`, `<#C1|general>` or `<!subteam^S1>`. */
const MENTION = /^<(?:@|#|!subteam\^)(\w+)(?:\|[^>]*)?>$/;

/** A short id must have a digit, or `WENDY` would pass for one. */
export const ids: PlatformIds = {
  user: {
    shape: /^(?=.*\d)[UW][A-Z\d]+$|^[UW][A-Z]{8,10}$/,
    advice: "Use the member's id, such as U0123ABCD: open their profile, then ⋮, Copy member ID.",
  },
  channel: {
    shape: /^(?=.*\d)[CGD][A-Z\d]+$|^[CGD][A-Z]{8,10}$/,
    advice: "Use the channel's id, such as C0123ABCD: it is at the foot of the channel's details.",
  },
  group: {
    shape: /^(?=.*\d)S[A-Z\d]+$|^S[A-Z]{8,10}$/,
    advice: "Use the user group's id, such as S0123ABCD: open the group, then ⋮, Copy group ID.",
  },
  loneUser: /^[UW][A-Z\d_]+$/,
  normalize(written) {
    const id = MENTION.exec(written)?.[1] ?? written;
    return /^[CGDSUW]\d[A-Z\d]*$/i.test(id) ? id.toUpperCase() : id;
  },
};
