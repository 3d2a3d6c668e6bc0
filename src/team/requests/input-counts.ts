import type { CallStarted, Logged } from "../log/events.ts";
import type { ModelRequest, Usage } from "../model.ts";
import { giveWay } from "../util/timing.ts";
import {
  keyOf,
  lengthOf,
  mostTokens,
  mostTokensBeyond,
  type Piece,
  piecesOf,
} from "./input-bound.ts";
import { rebuildRequest } from "./request-record.ts";

/** A bound this near to a real count is not worth a search for a better one. */
const NEAR = 1.1;

interface Counted {
  keys: string[];
  tokens: number;
  /** The server counted more than was sent, as when it adds a long prompt of its own. */
  isPadded: boolean;
}

export interface InputBound {
  /** The provider will count no more than this. */
  tokens: number;
  /** Lets later bounds build on what it did count. */
  counted(usage: Usage | undefined): void;
}

/** Bounds a request's input by what the provider counted for an earlier one, plus all that is new. */
export class InputCounts {
  /** By model, then by caller. */
  readonly #last = new Map<string, Map<string, Counted>>();

  /** Reads the counts in a thread's log, so that a restart or a pause loosens no bound. */
  async recall(log: Logged[]): Promise<void> {
    // A request from before a deletion cannot be rebuilt as it was sent.
    const since = log.findLastIndex(({ type }) => type === "message.deleted") + 1;
    const started = new Map<number, CallStarted>();
    const latest = new Map<string, { call: number; model: string; usage: Usage }>();
    for (const event of log.slice(since)) {
      if (event.type === "call.started" && event.request) started.set(event.seq, event);
      if (event.type !== "call.ended" || !event.usage?.inputTokens) continue;
      const { call, usage } = event;
      const { model, role } = started.get(call) ?? {};
      if (model !== undefined) latest.set(`${model}\n${role}`, { call, model, usage });
    }
    for (const { call, model, usage } of latest.values()) {
      await giveWay();
      const request = rebuildRequest(log, call);
      if (request) this.bound(model, request).counted(usage);
    }
  }

  bound(model: string, request: ModelRequest): InputBound {
    const byCaller = this.#last.get(model) ?? new Map<string, Counted>();
    this.#last.set(model, byCaller);
    const pieces = piecesOf(model, request);
    const length = lengthOf(pieces);
    const withinWhole = (tokens: number): number =>
      tokens <= length ? tokens : Math.min(tokens, mostTokens(pieces));
    const byCounts = fromCounts(byCaller, request.caller, pieces);
    const isPadded = [...byCaller.values()].some((each) => each.isPadded);
    return {
      tokens: isPadded ? byCounts : withinWhole(byCounts),
      counted(usage) {
        const tokens = usage?.inputTokens ?? 0;
        if (!(tokens > 0)) return;
        byCaller.set(request.caller, {
          keys: pieces.map(keyOf),
          tokens,
          isPadded: tokens > withinWhole(tokens),
        });
      },
    };
  }
}

/** Roles read the same thread, so another's request may hold what is new to this one. */
function fromCounts(byCaller: Map<string, Counted>, caller: string, pieces: Piece[]): number {
  const from = ({ keys, tokens }: Counted): number => tokens + mostTokensBeyond(keys, pieces);
  const own = byCaller.get(caller);
  const byOwn = own ? from(own) : Number.POSITIVE_INFINITY;
  if (own && byOwn <= own.tokens * NEAR) return byOwn;
  return Math.min(byOwn, ...[...byCaller.values()].filter((each) => each !== own).map(from));
}
