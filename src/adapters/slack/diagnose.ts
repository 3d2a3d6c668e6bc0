import { type Finding, note, ok, wrongSetup } from "../../ports/finding.ts";
import { SlackApi } from "./api.ts";
import { APP_TOKEN, attempt, BOT_TOKEN } from "./errors.ts";
import { accountCredential } from "./identity.ts";
import { howToGrant, OPTIONAL_SCOPES, SCOPES } from "./scopes.ts";

// Each check rejects with a ChatError that names its remedy.

const ACCOUNT_SCOPES = ["chat:write", "files:write"];
const ignore = (): void => {};
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Checks the app's bot token or, given a role's name, that of the role's own bot. */
export async function checkBot(
  { token, name: role }: { token: string; name?: string },
  apiUrl: string | undefined,
): Promise<Finding[]> {
  const credential = role ? accountCredential(role) : BOT_TOKEN;
  const answer = await attempt({ action: "sign in to Slack", credential }, () =>
    new SlackApi(apiUrl, SILENT).client(token).auth.test(),
  );
  const description = [`@${answer.user ?? answer.user_id}`, answer.team]
    .filter(Boolean)
    .join(" in ");
  const who = `${role ? `${role}'s own bot` : "The bot"} is ${description}`;
  const finding = answer.bot_id
    ? checkScopes(role ? ACCOUNT_SCOPES : Object.keys(SCOPES), answer.response_metadata?.scopes)
    : wrongSetup(`This is not a bot's token. ${credential.remedy}`);
  return finding ? [ok(`${who}.`), finding] : [ok(`${who}, with every scope.`)];
}

function checkScopes(needed: string[], granted: string[] | undefined): Finding | undefined {
  if (!granted) return note("Slack did not list its scopes. Compare them with docs/platforms.md.");
  const missing = needed.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return undefined;
  const remedy = howToGrant(missing.join(", "));
  if (missing.every((scope) => scope in OPTIONAL_SCOPES)) {
    return note([...missing.map((scope) => OPTIONAL_SCOPES[scope]), remedy].join(" "));
  }
  const purposes = missing.map((scope) => SCOPES[scope]).join("; ");
  return wrongSetup(`Scopes are missing for: ${purposes}. ${remedy}`);
}

/** Asks for a Socket Mode address and never opens it, so a running bot keeps all its events. */
export async function checkAppToken(token: string, apiUrl: string | undefined): Promise<Finding[]> {
  await attempt({ action: "check Socket Mode", credential: APP_TOKEN }, () =>
    new SlackApi(apiUrl, SILENT).client(token).apps.connections.open(),
  );
  return [ok("The app-level token can open Socket Mode.")];
}
