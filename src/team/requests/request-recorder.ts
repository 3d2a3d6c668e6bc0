import { isDeepStrictEqual } from "node:util";
import { imagesIn } from "../images.ts";
import type { Opening, Part, RequestOptions, RequestRecord } from "../log/request-parts.ts";
import { linesOf } from "../log/scrub.ts";
import type { ThreadState } from "../log/state.ts";
import type { ModelMessage, ModelRequest } from "../model.ts";
import { escapeRegExp } from "../text/text.ts";
import { type Piece, Quotations } from "./quotations.ts";

/** A role's choices and side questions come between the requests of its conversation. */
const BASES_FOR_EACH_CALLER = 3;

/** Shared, so that most of a long request is compared with the last by identity. */
const PLAIN_OPENINGS: Record<ModelMessage["role"], Opening> = {
  user: { role: "user" },
  assistant: { role: "assistant" },
  tool: { role: "tool" },
};

/** A request is a list of these: parts as they are, and texts still to be split. */
type Item = string | Part;

/** A logged request, with the pieces of each of its items. */
interface Base {
  call: number;
  options: RequestOptions;
  items: Item[];
  pieces: Piece<Part>[][];
}

export interface Recording {
  record: RequestRecord;
  /** Once the record is logged, lets the caller's next one build on it. */
  logged(call: number): void;
}

/** Records each request by what it adds to an earlier one of its caller, and quotes the log by reference. */
export class RequestRecorder {
  readonly #bases = new Map<string, Base[]>();
  readonly #quotations = new Quotations();

  record(request: ModelRequest, state: ThreadState, standing: string[] = []): Recording {
    const { caller, tools, expectsCall, maxOutputTokens } = request;
    const options = {
      ...(tools && { tools: { text: JSON.stringify(tools) } }),
      ...(expectsCall && { expectsCall }),
      maxOutputTokens,
    };
    const items = itemsOf(request, standing);
    const bases = this.#bases.get(caller) ?? [];
    const lengths = bases.map((each) => sharedLength(each.items, items));
    const same = Math.max(0, ...lengths);
    const base = bases[lengths.indexOf(same)];
    const quotations = this.#quotations.follow(state);
    const kept = base?.pieces.slice(0, same) ?? [];
    const fresh = items
      .slice(same)
      .map((item) =>
        typeof item === "string" ? quotations.split(item) : [{ part: item, words: "" }],
      );
    // The first item that differs may still begin alike.
    const alike = sharedLength(base?.pieces[same] ?? [], fresh[0] ?? []);
    const keep = kept.reduce((sum, { length }) => sum + length, alike);
    return {
      record: {
        ...(base && keep > 0 && { base: base.call, keep }),
        parts: fresh
          .flat()
          .slice(alike)
          .map(({ part }) => part),
        ...(!(keep > 0 && isDeepStrictEqual(options, base?.options)) && options),
      },
      logged: (call) => {
        const others = bases.filter((each) => each !== base || same < each.items.length - 1);
        const latest = { call, options, items, pieces: [...kept, ...fresh] };
        this.#bases.set(caller, [latest, ...others].slice(0, BASES_FOR_EACH_CALLER));
      },
    };
  }
}

function itemsOf({ system, messages }: ModelRequest, standing: string[]): Item[] {
  const items: Item[] = [{ role: "system" }, ...aroundInstructions(system, standing)];
  for (const message of messages) {
    const { text } = message;
    const quotes = message.role === "tool" && message.quotes;
    items.push(openingOf(message), quotes ? { text, quotes } : text);
    for (const { key = "", mediaType } of imagesIn(message)) items.push({ image: key, mediaType });
  }
  return items.filter((item) => item !== "");
}

/** Each line of a standing instruction is a part of its own, which an erasure finds however short it is. */
function aroundInstructions(system: string, standing: string[]): string[] {
  const lines = linesOf(standing).map(escapeRegExp);
  return lines.length > 0
    ? system.split(new RegExp(`(?<!\\w)(${lines.join("|")})(?!\\w)`))
    : [system];
}

function openingOf(message: ModelMessage): Opening {
  if (Object.keys(message).length === 2) return PLAIN_OPENINGS[message.role];
  const { role, text: _text, images: _images, ...others } = { images: undefined, ...message };
  const json = JSON.stringify(others);
  return json === "{}" ? { role } : { role, text: json };
}

function sharedLength<T>(first: T[], second: T[]): number {
  const differs = first.findIndex(
    (each, n) => each !== second[n] && !isDeepStrictEqual(each, second[n]),
  );
  return differs < 0 ? first.length : differs;
}
