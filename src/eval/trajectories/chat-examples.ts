import { isDeepStrictEqual } from "node:util";
import { DESIGN } from "../../bots/any/choose.ts";
import { findJsonObject } from "../../team/text/text.ts";
import type { Judgement } from "./judgement.ts";
import type { Omission } from "./omissions.ts";
import { type ChatExample, type ChatMessage, inputOf, outputOf } from "./openai-format.ts";
import { faultOf, type RequestReader } from "./replies.ts";
import type { Exchange, Work } from "./work.ts";

/** An example as it grows, with the positions of the messages that it teaches. */
interface Draft extends ChatExample {
  taught: number[];
}

/**
 * One example for a whole tool loop, unless a request did not begin with the one before it, as when
 * old results were dropped to fit. Also gives a reason for each reply that is not taught.
 */
export function* chatExamplesOf(
  exchange: Exchange,
  { standings }: Judgement,
  requestOf: RequestReader,
): Generator<ChatExample | Omission> {
  const againstAll = faultOfWork(exchange, standings);
  let draft: Draft = { messages: [], taught: [] };
  for (const call of exchange.calls) {
    const request = againstAll ?? requestOf(call);
    if (typeof request === "string") {
      yield request;
      continue;
    }
    const fault = faultOf(call, request, exchange);
    if (fault) {
      yield fault;
      continue;
    }
    const { messages, tools } = inputOf(request);
    const isContinued = begins(messages, draft.messages) && isDeepStrictEqual(tools, draft.tools);
    if (!isContinued) yield* finish(draft);
    draft = {
      messages: [...messages, outputOf(call.reply)],
      tools,
      taught: [...(isContinued ? draft.taught : []), messages.length],
    };
  }
  yield* finish(draft);
}

function faultOfWork(exchange: Exchange, standings: Judgement["standings"]): Omission | undefined {
  const { work, isAbandoned, isCandidate } = exchange;
  if (!work) return undefined;
  if (isAbandoned || !(work.result || work.endedTurn)) return "unfinished";
  if (isCandidate) return "candidate";
  if (work.hasPlan === false || (work.hasPlan && !ledToPlan(exchange, work))) return "unusedPlan";
  const standing = standings.get(work);
  return standing === "accepted" ? undefined : standing;
}

/** The planner plans afresh when people write. Only its last plan counts, and the choice to design it. */
function ledToPlan(exchange: Exchange, { exchanges }: Work): boolean {
  const choseDesign = ({ calls }: Exchange): boolean => {
    const { text = "", toolCalls = [] } = calls.at(-1)?.reply ?? {};
    return findJsonObject(toolCalls[0]?.arguments ?? text)?.team === DESIGN;
  };
  return exchange === exchanges.at(-1) || exchange === exchanges.findLast(choseDesign);
}

function begins(messages: ChatMessage[], start: ChatMessage[]): boolean {
  return isDeepStrictEqual(messages.slice(0, start.length), start);
}

/** The role's earlier messages get no weight: each is taught, or not, with its own request. */
function finish({ messages, tools, taught }: Draft): ChatExample[] {
  if (taught.length === 0) return [];
  const weighted = messages.map((message, index): ChatMessage => {
    if (message.role !== "assistant") return message;
    return { ...message, weight: taught.includes(index) ? 1 : 0 };
  });
  return [{ messages: weighted, ...(tools && { tools }) }];
}
