import { ChatError } from "../../ports/chat.ts";
import type { Account } from "../../ports/platform.ts";
import type { SlackApi } from "./api.ts";
import { APP_TOKEN, attempt, BOT_TOKEN, type Credential } from "./errors.ts";
import type { SlackSettings } from "./settings.ts";

/** Who we are in the workspace. */
export interface Identity {
  userId: string;
  /** The app's and the roles' own. A post under a persona names no user, but has one of these. */
  botIds: string[];
  team: string | undefined;
  /** The workspace's own address, with which links to its messages begin. */
  url?: string | undefined;
  /** The Enterprise Grid organisation that the workspace is in. */
  enterprise: string | undefined;
  /** Undefined when Slack did not say. */
  scopes: string[] | undefined;
  /** The roles' names, by the user ids of their own bots. */
  roles: Map<string, string>;
}

export function accountCredential(role: string): Credential {
  return {
    name: `the token in ${role}'s account.slack`,
    remedy: `Copy the Bot User OAuth Token (xoxb-…) of ${role}'s own Slack app, or remove the setting.`,
  };
}

export async function identify(
  api: SlackApi,
  settings: SlackSettings,
  accounts: Account[],
): Promise<Identity> {
  checkTokens(settings);
  const app = await signIn(api, settings.botToken, BOT_TOKEN);
  const roles = new Map<string, string>();
  for (const { name, token } of accounts) {
    const account = await signIn(api, token, accountCredential(name));
    roles.set(account.userId, name);
    app.botIds.push(...account.botIds);
  }
  return { ...app, roles };
}

function checkTokens({ botToken, appToken }: SlackSettings): void {
  if (botToken.startsWith("xapp-") && appToken?.startsWith("xoxb-")) {
    throw new ChatError(
      "setup",
      "SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped. The bot token starts with xoxb-, and the app token with xapp-.",
    );
  }
  if (appToken) checkShape(appToken, APP_TOKEN, ["xoxb-", "xoxp-"]);
}

function checkShape(token: string, credential: Credential, wrongPrefixes: string[]): void {
  const refuse = (fault: string): never => {
    throw new ChatError(
      "setup",
      `Could not use ${credential.name}: ${fault}. ${credential.remedy}`,
    );
  };
  // Checked here, because fetch would quote the whole header in its error.
  if (!/^[!-~]+$/.test(token)) refuse("it is empty, or holds a space or another stray character");
  const prefix = wrongPrefixes.find((wrong) => token.startsWith(wrong));
  if (prefix) refuse(`it starts with ${prefix}, so it is another kind of token`);
}

async function signIn(
  api: SlackApi,
  token: string,
  credential: Credential,
): Promise<Omit<Identity, "roles">> {
  checkShape(token, credential, ["xapp-", "xoxp-"]);
  const answer = await attempt({ action: "sign in to Slack", credential }, () =>
    api.client(token).auth.test(),
  );
  if (!answer.user_id) {
    throw new ChatError(
      "setup",
      `No bot user stands behind ${credential.name}. ${credential.remedy}`,
    );
  }
  return {
    userId: answer.user_id,
    botIds: answer.bot_id ? [answer.bot_id] : [],
    team: answer.team_id,
    url: answer.url,
    enterprise: answer.enterprise_id,
    scopes: answer.response_metadata?.scopes,
  };
}
