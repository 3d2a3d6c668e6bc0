import { SlackApi } from "./api.ts";
import { APP_TOKEN, attempt, BOT_TOKEN } from "./errors.ts";
import { type Account, accountCredential } from "./identity.ts";
import { howToGrant, OPTIONAL_SCOPES, SCOPES } from "./scopes.ts";

// Each check rejects with a ChatError that names its remedy.

const ACCOUNT_SCOPES = ["chat:write", "files:write"];
const ignore = (): void => {};
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export interface SlackBot {
  /** Such as "@troupe in Acme". */
  description: string;
  /** What is missing, each with its remedy. Undefined when Slack did not list the scopes. */
  gaps: string[] | undefined;
  /** What is missing and can be done without. */
  advice?: string | undefined;
}

/** Checks the app's bot token or, given a role's name, that of the role's own bot. */
export async function inspectBot(
  { token, name: role }: Pick<Account, "token"> & Partial<Account>,
  apiUrl: string | undefined,
): Promise<SlackBot> {
  const credential = role ? accountCredential(role) : BOT_TOKEN;
  const answer = await attempt({ action: "sign in to Slack", credential }, () =>
    new SlackApi(apiUrl, SILENT).client(token).auth.test(),
  );
  const description = [`@${answer.user ?? answer.user_id}`, answer.team]
    .filter(Boolean)
    .join(" in ");
  if (!answer.bot_id) {
    return { description, gaps: [`This is not a bot's token. ${credential.remedy}`] };
  }
  const granted = answer.response_metadata?.scopes;
  if (!granted) return { description, gaps: undefined };
  const needed = role ? ACCOUNT_SCOPES : Object.keys(SCOPES);
  const missing = needed.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return { description, gaps: [] };
  if (missing.every((scope) => scope in OPTIONAL_SCOPES)) {
    const advice = [
      ...missing.map((scope) => OPTIONAL_SCOPES[scope]),
      howToGrant(missing.join(", ")),
    ].join(" ");
    return { description, gaps: [], advice };
  }
  const purposes = missing.map((scope) => SCOPES[scope]).join("; ");
  return {
    description,
    gaps: [`Scopes are missing for: ${purposes}. ${howToGrant(missing.join(", "))}`],
  };
}

/** Asks for a Socket Mode address and never opens it, so a running bot keeps all its events. */
export async function checkAppToken(token: string, apiUrl: string | undefined): Promise<void> {
  await attempt({ action: "check Socket Mode", credential: APP_TOKEN }, () =>
    new SlackApi(apiUrl, SILENT).client(token).apps.connections.open(),
  );
}
