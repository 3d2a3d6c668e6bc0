import {
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
} from "@slack/web-api";
import { currentProxy } from "../../http/proxy.ts";
import { proxyFault } from "../../http/proxy-error.ts";
import { ChatError, type ChatFault } from "../../ports/chat.ts";
import { howToGrant } from "./scopes.ts";

/** How messages name a token without showing it. */
export interface Credential {
  name: string;
  remedy: string;
}

export const BOT_TOKEN: Credential = {
  name: "SLACK_BOT_TOKEN",
  remedy: `Copy the Bot User OAuth Token (xoxb-…) from "OAuth & Permissions" in the Slack app's settings.`,
};

export const APP_TOKEN: Credential = {
  name: "SLACK_APP_TOKEN",
  remedy: `Create an app-level token (xapp-…) with the scope connections:write under "Basic Information" in the Slack app's settings, and turn Socket Mode on.`,
};

interface Attempt {
  /** Completes "Could not …". */
  action: string;
  /** Whether people would see its effect. Anything else is safe to repeat. */
  writes?: boolean;
  credential?: Credential;
}

const DEFAULT_WAIT_MS = 2000;
const CHECK_ROUTE = "Check the network, and SLACK_API_URL if it is set.";
const INVITE = "Invite the bot to the channel with /invite.";

const TOKEN_CODES = new Set([
  "invalid_auth",
  "not_authed",
  "token_revoked",
  "token_expired",
  "account_inactive",
  "not_allowed_token_type",
]);

/** The request never left this machine. */
const UNSENT_CODES = new Set([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "ENETUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
]);

const RATE_LIMIT_CODES = ["ratelimited", "rate_limited"];

const KNOWN_CODES: [fault: ChatFault, advice: string, codes: string[]][] = [
  ["busy", "Try again shortly.", [...RATE_LIMIT_CODES, "service_unavailable"]],
  [
    "busy",
    "The workspace is moving to an Enterprise organisation.",
    ["team_added_to_org", "org_login_required"],
  ],
  [
    "uncertain",
    "The trouble is on Slack's side.",
    ["internal_error", "fatal_error", "request_timeout"],
  ],
  ["gone", INVITE, ["channel_not_found", "not_in_channel", "user_not_in_channel"]],
  ["gone", "Unarchive the channel, or start again in another.", ["is_archived"]],
  [
    "gone",
    "It was deleted or closed: start a new thread.",
    [
      "thread_not_found",
      "message_not_found",
      "cannot_reply_to_message",
      "cant_update_message",
      "restricted_action_thread_locked",
      "edit_window_closed",
    ],
  ],
  ["gone", "The file was deleted: attach it again.", ["file_not_found", "file_deleted"]],
  [
    "gone",
    "Ask a workspace admin to let the app post there.",
    [
      "restricted_action",
      "restricted_action_read_only_channel",
      "restricted_action_thread_only_channel",
      "restricted_action_non_threadable_channel",
      "access_denied",
      "ekm_access_denied",
    ],
  ],
  [
    "setup",
    `Turn on the Messages tab under "App Home" in the app's settings.`,
    ["messages_tab_disabled"],
  ],
  [
    "setup",
    "Ask a workspace admin to approve the app, then reinstall it.",
    ["no_permission", "team_access_not_granted", "accesslimited"],
  ],
  [
    "rejected",
    "Ask a workspace admin about the workspace's file settings and storage.",
    [
      "file_uploads_disabled",
      "file_type_not_allowed",
      "file_upload_size_restricted",
      "storage_limit_reached",
    ],
  ],
];

/** Slack's own word for a refusal, such as `not_in_channel`. */
export function refusalOf(error: unknown): string | undefined {
  const original = error instanceof ChatError ? error.cause : error;
  return original instanceof WebAPIPlatformError ? original.data.error : undefined;
}

export async function attempt<T>(details: Attempt, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw toChatError(error, details);
  }
}

export function toChatError(error: unknown, details: Attempt): ChatError {
  if (error instanceof ChatError) return error;
  const [found, reason] = diagnose(error, details.credential ?? BOT_TOKEN);
  const fault = found === "uncertain" && !details.writes ? "busy" : found;
  return new ChatError(fault, `Could not ${details.action}: ${reason}`, {
    cause: error,
    retryAfterMs: fault === "busy" ? waitAfter(error) : undefined,
  });
}

/** Only a rate limit has a wait of its own. In an outage the caller backs off, and may give up. */
function waitAfter(error: unknown): number | undefined {
  if (error instanceof WebAPIRateLimitedError) return error.retryAfter * 1000;
  const seconds =
    error instanceof WebAPIPlatformError ? error.data.response_metadata?.retryAfter : undefined;
  if (seconds !== undefined) return seconds * 1000;
  return isRateLimit(error) ? DEFAULT_WAIT_MS : undefined;
}

function isRateLimit(error: unknown): boolean {
  if (error instanceof WebAPIPlatformError) return RATE_LIMIT_CODES.includes(error.data.error);
  if (error instanceof WebAPIHTTPError) return error.statusCode === 429;
  // The library has no error class for a 429 that lacks Retry-After.
  return error instanceof WebAPIRateLimitedError || String(error).includes("Retry header");
}

function diagnose(error: unknown, credential: Credential): [ChatFault, string] {
  if (error instanceof WebAPIPlatformError) return diagnoseRefusal(error.data, credential);
  if (error instanceof WebAPIHTTPError) return diagnoseStatus(error.statusCode);
  if (isRateLimit(error)) return diagnoseStatus(429);
  const unsent = proxyFault(error);
  if (unsent) return ["busy", `${unsent}.`];
  const failure = error instanceof WebAPIRequestError ? error.original : error;
  const { name, cause } = (failure ?? {}) as { name?: string; cause?: NodeJS.ErrnoException };
  const code = cause?.code ?? name ?? "the connection closed";
  const fault = UNSENT_CODES.has(code) ? "busy" : "uncertain";
  // The library does not say why a WebSocket was not opened.
  const proxy = credential === APP_TOKEN ? currentProxy()?.https.origin : undefined;
  const advice = proxy ? `Check that the proxy ${proxy} allows WebSockets to Slack.` : CHECK_ROUTE;
  return [fault, `Slack did not answer (${code}). ${advice}`];
}

function diagnoseStatus(status: number): [ChatFault, string] {
  if (status === 429) return ["busy", "Slack's rate limit was reached. Try again shortly."];
  if (status === 413) return ["rejected", "it is too large for Slack (HTTP 413)."];
  if (status >= 500 || status === 408) {
    return ["uncertain", `Slack answered HTTP ${status}. The trouble is on Slack's side.`];
  }
  return ["setup", `the answer was HTTP ${status}. ${CHECK_ROUTE}`];
}

function diagnoseRefusal(
  { error: code, needed }: { error: string; needed?: string },
  credential: Credential,
): [ChatFault, string] {
  // The library puts a body that is not JSON where the code belongs.
  if (typeof code !== "string" || !/^\w{1,80}$/.test(code)) {
    return ["uncertain", `the answer did not come from Slack's API. ${CHECK_ROUTE}`];
  }
  if (TOKEN_CODES.has(code)) {
    return ["setup", `Slack refused ${credential.name} (${code}). ${credential.remedy}`];
  }
  if (code === "missing_scope") {
    const lacks = `${credential.name} lacks ${needed ? `the scope ${needed}` : "a scope"}.`;
    const grant = howToGrant(needed ?? "the scopes of config/slack-manifest.yaml");
    return ["setup", `${lacks} ${credential === APP_TOKEN ? credential.remedy : grant}`];
  }
  const known = KNOWN_CODES.find(([, , codes]) => codes.includes(code));
  const [fault, advice] = known ?? ["rejected", "It will not take this request as it is."];
  return [fault, `Slack answered ${code}. ${advice}`];
}
