import { DiscordAPIError, HTTPError, RateLimitError } from "discord.js";
import { LRUCache } from "lru-cache";
import { proxyFault } from "../../http/proxy-error.ts";
import { ChatError, type ChatFault } from "../../ports/chat.ts";
import { MINUTE_MS } from "../shared/answer-cache.ts";

export const Code = {
  unknownChannel: 10003,
  unknownServer: 10004,
  unknownMember: 10007,
  unknownMessage: 10008,
  unknownUser: 10013,
  unknownWebhook: 10015,
  unknownInteraction: 10062,
  alreadyAnswered: 40060,
  missingAccess: 50001,
  missingPermissions: 50013,
  badWebhookToken: 50027,
  archived: 50083,
  replyNeedsHistory: 160002,
  threadExists: 160004,
} as const;

export const BAD_TOKEN =
  "Discord refused the bot token. In the Developer Portal, open the application's Bot page, " +
  "choose Reset Token, and put the new one in DISCORD_TOKEN.";

/** What was being tried, for the error's message and for whether it may have taken effect. */
export interface Attempt {
  /** Completes "Could not …". */
  action: string;
  writes?: boolean;
  /** The permissions to name, should Discord say that one is missing. */
  lacking?: () => Promise<string[]>;
}

const SLOW_DOWN_MS = 30_000;
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

const KNOWN: [codes: number[], fault: ChatFault, advice: string][] = [
  [[10003], "gone", "the channel or thread has been deleted."],
  [[10004], "gone", "the bot is no longer in the server."],
  [[10008], "gone", "the message has been deleted."],
  [[10015, 50027], "gone", "the webhook has been deleted."],
  [[10062], "gone", "Discord waits only 3 seconds for an answer. Ask again."],
  [[50001], "gone", "the bot cannot see the channel. Grant it View Channel there."],
  [[50007], "gone", "the person does not accept direct messages from the bot."],
  [[50013], "gone", "grant the bot the permissions of its invite link in that channel."],
  [[50083], "gone", "the thread is archived. Write in it to reopen it."],
  [[160005], "gone", "the thread is locked. Unlock it, or grant the bot Manage Threads."],
  [[160006], "gone", "the server has too many active threads. Close some."],
  [[50008, 50024, 40058], "gone", "this kind of channel does not allow it."],
  [[40005], "rejected", "the files are over the server's size limit."],
  [[200000, 200001], "rejected", "the server's AutoMod blocked the text. See its rules."],
  [[240000], "rejected", "Discord takes a link in the text to be harmful."],
  [[20016], "busy", "the channel is in slow mode. Exempt the bot, or switch it off."],
  [[20028, 20029, 30046], "busy", "Discord is limiting writes for now."],
];

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof DiscordAPIError && codes.includes(Number(error.code));
}

export function isFault(error: unknown, ...faults: ChatFault[]): boolean {
  return error instanceof ChatError && faults.includes(error.fault);
}

export function isBadToken(error: unknown): boolean {
  if (error instanceof DiscordAPIError) return error.status === 401 && error.code === 0;
  // After one 401, discord.js forgets the token and fails in this way instead.
  return error instanceof Error && error.message.startsWith("Expected token to be set");
}

export async function attempt<T>(what: Attempt, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!hasCode(error, Code.missingPermissions)) throw toChatError(error, what);
    const names = (await what.lacking?.())?.join(" and ");
    if (!names) throw toChatError(error, what);
    // Without Attach Files alone, the thread still takes every other post.
    const fault = names === "Attach Files" ? "rejected" : "gone";
    const advice = `grant the bot ${names} in that channel.`;
    throw new ChatError(fault, `Could not ${what.action} on Discord: ${advice}`);
  }
}

/** The library's error is never kept as the cause: its address can hold a webhook's token. */
export function toChatError(error: unknown, what: Attempt): ChatError {
  if (error instanceof ChatError) return error;
  if (isBadToken(error)) return new ChatError("setup", BAD_TOKEN);
  const { fault, advice, retryAfterMs } = diagnose(error, what);
  return new ChatError(fault, `Could not ${what.action} on Discord: ${advice}`, { retryAfterMs });
}

export function explainLogin(error: unknown): ChatError {
  const failure = toChatError(error, { action: "log in" });
  if (failure.fault === "busy" || failure.fault === "setup") return failure;
  return new ChatError("setup", `${failure.message} Check DISCORD_TOKEN and DISCORD_API_URL.`);
}

interface Diagnosis {
  fault: ChatFault;
  advice: string;
  retryAfterMs?: number;
}

function diagnose(error: unknown, what: Attempt): Diagnosis {
  if (error instanceof RateLimitError) {
    const named = Math.ceil(Math.max(error.retryAfter, error.timeToReset));
    const retryAfterMs = error.retryAfter > 0 ? named : Math.max(named, 1000);
    return { fault: "busy", advice: "the rate limit is reached for now.", retryAfterMs };
  }
  if (error instanceof DiscordAPIError) return diagnoseRefusal(error);
  const unsent = proxyFault(error);
  if (unsent) return { fault: "busy", advice: `${unsent}.` };

  const fault = what.writes ? "uncertain" : "busy";
  if (error instanceof HTTPError) return { fault, advice: `it answered ${error.status}.` };
  const reason = networkCode(error) ?? (error instanceof Error ? error.name : "no answer");
  return {
    fault: NEVER_CONNECTED.includes(reason) ? "busy" : fault,
    advice: `the request failed (${reason}). Check the network, and DISCORD_API_URL if it is set.`,
  };
}

function diagnoseRefusal(error: DiscordAPIError): Diagnosis {
  // Discord's own refusals have a code. This is a proxy's, or a ban on our address, and passes.
  if (error.code === undefined && error.status === 403) {
    const advice = "something on the way to it refused the request (403).";
    return { fault: "busy", advice, retryAfterMs: SLOW_DOWN_MS };
  }
  const known = KNOWN.find(([codes]) => hasCode(error, ...codes));
  if (!known) {
    const fault = error.status === 403 || error.status === 404 ? "gone" : "rejected";
    return { fault, advice: `${error.message} (code ${error.code ?? error.status}).` };
  }
  const [, fault, advice] = known;
  return { fault, advice, retryAfterMs: fault === "busy" ? SLOW_DOWN_MS : undefined };
}

function networkCode(error: unknown): string | undefined {
  const cause = error instanceof Error ? (error.cause ?? error) : undefined;
  const code = cause instanceof Error && "code" in cause ? cause.code : undefined;
  return typeof code === "string" ? code : undefined;
}

/** Refused requests count towards a ban, so what Discord refused is not tried again for a while. */
export function refusalCache(): LRUCache<string, true> {
  return new LRUCache({ max: 5000, ttl: 5 * MINUTE_MS });
}
