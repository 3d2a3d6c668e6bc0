import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "../../delivery/send/retry.ts";
import { ChatError, type Directory, type Origin } from "../../ports/chat.ts";
import type { Person } from "../../team/message.ts";
import { describeError } from "../../team/util/errors.ts";
import { untilAborted } from "../../team/util/timing.ts";
import type { Host } from "../host.ts";
import type { Lookup, Rules, Ruling, Visitor } from "./policy.ts";

const LOOKUP_TIMEOUT_MS = 30_000;
const NAMED_WAIT_MS = 5000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15_000;
const LONGEST_WAIT_MS = 600_000;

export type Rule = (rules: Rules, visitor: Visitor) => Ruling;

/** Rejects with Unchecked or CutShort when it has no answer. */
export type Check = (rule: Rule) => Promise<boolean>;

/** The platform would not say who someone is. */
export class Unchecked extends Error {}

/** The wait for the platform's answer was called off. */
export class CutShort extends Error {}

interface Sender {
  author: Person;
  origin?: Origin | undefined;
  direct?: boolean | undefined;
}

export function visitorOf({ author, origin, direct = false }: Sender, channel: string): Visitor {
  return { ...origin, user: author.id, channel, direct };
}

/** Undefined where everyone who can write is the operator. */
export function rulesOf({ chat, settings }: Host): Rules | undefined {
  if (chat.operator) return undefined;
  const access = settings.access[chat.platform];
  const audience = settings.audiences[chat.platform];
  return access && audience && { ...access, ...audience };
}

/** The answer, or the way to ask the platform for it. Every rule says no in a stranger's server. */
function answerOrLookup(
  host: Host,
  visitor: Visitor,
  rule: Rule,
): boolean | (() => Promise<boolean>) {
  const { user, server } = visitor;
  const rules = rulesOf(host);
  const ruling = rules ? rule(rules, visitor) : true;
  if (ruling === false) return false;
  const ask = async (): Promise<boolean> => ruling === true || lookUpAny(host, user, ruling);
  if (server === undefined || rules?.servers.length !== 0) return ruling === true || ask;
  return async () => (await host.chat.directory?.isOwnersServer?.(server)) === true && ask();
}

/** For an event that has yet to be acknowledged. All of its checks together wait at most `waitMs`. */
export function quickCheck(host: Host, visitor: Visitor, waitMs: number): Check {
  const deadline = Date.now() + waitMs;
  return async (rule) => {
    const answer = answerOrLookup(host, visitor, rule);
    if (typeof answer === "boolean") return answer;
    const timeout = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
    try {
      return await untilAborted(answer(), timeout);
    } catch (error) {
      throw new Unchecked(timeout.aborted ? "The platform is slow." : describeError(error));
    }
  };
}

/** For someone whom a visitor names, in the visitor's place. */
export function checkOf(
  host: Host,
  { id: user }: Person,
  { channel, server, direct }: Visitor,
): Check {
  return quickCheck(host, { user, channel, server, direct }, NAMED_WAIT_MS);
}

/**
 * For an item that is safely stored: a lookup that fails is tried again. Not with p-retry, which cannot
 * wait for as long as the platform asks.
 */
export function patientCheck(host: Host, visitor: Visitor, signal: AbortSignal): Check {
  return async (rule) => {
    const answer = answerOrLookup(host, visitor, rule);
    if (typeof answer === "boolean") return answer;
    const deadline = Date.now() + LONGEST_WAIT_MS;
    for (let failures = 0; !signal.aborted; failures++) {
      const timeout = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
      const attempt = AbortSignal.any([signal, timeout]);
      try {
        return await untilAborted(answer(), attempt);
      } catch (error) {
        if (signal.aborted) break;
        const cause = timeout.aborted ? "The platform did not answer." : describeError(error);
        host.logger.warn(
          { platform: host.chat.platform },
          `A person could not be looked up: ${cause}`,
        );
        if (isLasting(error) || Date.now() > deadline) throw new Unchecked(cause);
        const backOff = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures);
        const delay = (error instanceof ChatError && error.retryAfterMs) || backOff;
        await sleep(delay, undefined, { signal }).catch(() => undefined);
      }
    }
    throw new CutShort(describeError(signal.reason), { cause: signal.reason });
  };
}

/** Undefined in place of Unchecked, for a decision that is made again later. */
export function ifKnown<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof Unchecked) return undefined;
    throw error;
  });
}

/** For what is checked again later: it is refused now only on a definite no. */
export function assumingYes(check: Check): Check {
  return async (rule) => (await ifKnown(check(rule))) ?? true;
}

function isLasting(error: unknown): boolean {
  return error instanceof ChatError && !isTransient(error);
}

/** One yes is enough, whatever became of the others. A no needs every answer. */
async function lookUpAny({ chat }: Host, user: string, lookups: Lookup[]): Promise<boolean> {
  const failures: unknown[] = [];
  for (const lookup of lookups) {
    try {
      if (chat.directory && (await lookUp(chat.directory, user, lookup))) return true;
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return false;
}

async function lookUp(directory: Directory, user: string, lookup: Lookup): Promise<boolean> {
  if (lookup.ask === "admin") return directory.isAdmin(user, lookup.server);
  if (lookup.ask === "groups") return directory.isInAny(user, lookup.groups, lookup.server);
  const { servers, groups } = lookup;
  for (const server of (await directory.serversOf?.(user, servers)) ?? []) {
    if (groups.length === 0 || (await directory.isInAny(user, groups, server))) return true;
  }
  return false;
}

/** Whoever sent a message, a command or a click. */
export interface Asker {
  /** Of the message, the command or the click. */
  id: string;
  author: Person;
  /** When it was sent, where that is known. */
  at?: number | undefined;
  visitor: Visitor;
  check: Check;
}
