import type { IdKind, PlatformIds } from "../../config/ids.ts";
import type { PlatformConfig } from "../../config/platform-config.ts";
import { token, webAddress } from "../../config/scalars.ts";

export interface DiscordSettings {
  token: string;
  apiUrl?: string;
}

export const settings: PlatformConfig<DiscordSettings>["settings"] = {
  keys: { token: token.default(""), apiUrl: webAddress },
  variables: { token: ["DISCORD_TOKEN"], apiUrl: ["DISCORD_API_URL"] },
  isConfigured: (field) => token.parse(field("token")) !== undefined,
};

/** `<@1>`, `<@!1>`, `<@&1>` or `<#1>`. */
const MENTION = /^<(?:@[!&]?|#)(\w+)(?:\|[^>]*)?>$/;
const HOW_TO_COPY =
  "turn on Developer Mode under Settings, Advanced, then right-click it and choose Copy ID.";
const SNOWFLAKE: IdKind = {
  shape: /^\d+$/,
  advice: `Use its id, a long number: ${HOW_TO_COPY}`,
  adviceInList: `On Discord, ${HOW_TO_COPY}`,
};

export const ids: PlatformIds = {
  user: SNOWFLAKE,
  channel: SNOWFLAKE,
  group: SNOWFLAKE,
  server: SNOWFLAKE,
  loneUser: /^\d{2,}$/,
  normalize: (written) => MENTION.exec(written)?.[1] ?? written,
};
