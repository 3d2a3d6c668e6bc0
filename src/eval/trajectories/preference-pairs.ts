import { parseJson } from "../../models/json.ts";
import type { Logged, Reply } from "../../team/log/events.ts";
import { isRecord } from "../../team/text/text.ts";
import type { Judgement } from "./judgement.ts";
import type { Omission } from "./omissions.ts";
import { inputOf, outputOf, type PreferencePair } from "./openai-format.ts";
import { faultOf, type RequestReader } from "./replies.ts";
import type { Call, Exchange, Work } from "./work.ts";

/** Words of a reply that presuppose an earlier attempt. */
const LOOKS_BACK =
  /\b(again|apolog\w+|correct(ed|ion)|earlier|feedback|fail(ed|ing|ure)s?|fix(ed|es)?|mend(ed)?|mistakes?|now|previous(ly)?|repair(ed)?|review\w*|revised|sorry|thanks?|updated|you(['’]re| are) right)\b/i;

/** The one reply that holds a work. */
interface Answer {
  exchange: Exchange;
  call: Call;
  /** The file that it wrote whole, if it is such a call. */
  path?: string;
}

/** The first accepted work among those that took this one's place. */
export function repairOf(rejected: Work, { standings, successors }: Judgement): Work | undefined {
  let next = successors.get(rejected);
  while (next && standings.get(next) !== "accepted") next = successors.get(next);
  return next;
}

export function pairFor(
  rejected: Work,
  accepted: Work,
  events: Logged[],
  requestOf: RequestReader,
): PreferencePair | Omission {
  const worse = answerOf(rejected);
  const better = answerOf(accepted);
  if (!worse || !better || worse.path !== better.path) return "notComparable";
  const [first, later] = [requestOf(worse.call), requestOf(better.call)];
  if (typeof first === "string") return first;
  if (typeof later === "string") return later;
  const fault = faultOf(better.call, later, better.exchange);
  if (fault) return fault;
  if (contentOf(worse.call.reply) === contentOf(better.call.reply)) return "unchanged";
  return {
    input: inputOf(answersFirstRequest(worse, better, events) ? first : later),
    preferred_output: [outputOf(better.call.reply)],
    non_preferred_output: [outputOf(worse.call.reply)],
  };
}

/** A pair has one message a side. An edit depends on the file as it stood, so it has no counterpart. */
function answerOf({ exchanges }: Work): Answer | undefined {
  const [exchange, ...others] = exchanges.filter((each) => !each.isAbandoned && !isChoosing(each));
  if (!exchange || others.length > 0) return undefined;
  if (exchange.calls.some(({ reply }) => reply.cutOff)) return undefined;
  const [change, ...more] = exchange.calls.filter(({ changedFiles }) => changedFiles);
  const last = exchange.calls.at(-1);
  if (!change) return last && { exchange, call: last };
  const path = more.length === 0 ? pathWrittenBy(change.reply) : undefined;
  return path === undefined ? undefined : { exchange, call: change, path };
}

function isChoosing({ calls }: Exchange): boolean {
  return calls.at(-1)?.reply.toolCalls[0]?.name === "choose_action";
}

function pathWrittenBy({ toolCalls: [call, ...others] }: Reply): string | undefined {
  if (call?.name !== "write_file" || others.length > 0) return undefined;
  const args = parseJson(call.arguments);
  return isRecord(args) && typeof args.path === "string" ? args.path : undefined;
}

function contentOf({ text, toolCalls }: Reply): string {
  return toolCalls[0]?.arguments ?? text;
}

/**
 * The first request teaches getting it right at once, but only when the accepted reply could have
 * been given there: to the same prompt, with nothing learnt from a person or a tool, and with no word
 * of what came between. The later request is always fair, as it holds the rejection.
 */
function answersFirstRequest(worse: Answer, better: Answer, events: Logged[]): boolean {
  const { text } = better.call.reply;
  if (worse.exchange.match !== better.exchange.match || LOOKS_BACK.test(text)) return false;
  if (better.call !== better.exchange.calls[0]) return false;
  return !events.some((event) => {
    if (event.seq < worse.call.seq || event.seq > better.call.seq) return false;
    if (event.type !== "message") return event.type === "message.edited";
    const { person, from } = event.message;
    return person !== undefined || text.includes(from);
  });
}
