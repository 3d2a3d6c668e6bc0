import { EXPRESSION, type PackedFacts } from "./facts.ts";

const NAME = /(?:r#)?[#$\p{ID_Continue}]+/uy;
/** What may stand between a name and its arguments: `?.`, type arguments or a macro's `!`. */
const ARGUMENTS = / *(?:\?\.|!|(?:::)?<[^()\n]{0,200}>)?\(/y;
const SEPARATOR = /^\s*(?:[?!]?\.|::)\s*$/;
const SUPER_CALL = /\bsuper\([^()]*\)\.$/;
const MAX_RECEIVER = 120;

/**
 * Records uses of names. The tree gives each name's position. Its receiver, and whether it is called,
 * are read from the text around it, which works alike in every language.
 */
export class NameUses {
  readonly #source: string;
  /** Go breaks a chain of calls after the dot. */
  readonly #hasTrailingDots: boolean;
  readonly #names = new Map<string, number>();
  readonly #receivers = new Map<string, number>([["", 0]]);
  readonly #numbers: number[] = [];
  #line = 0;
  #lastName = "";
  #lastReceiver = "";
  #lastEnd = 0;

  constructor(source: string, hasTrailingDots: boolean) {
    this.#source = source;
    this.#hasTrailingDots = hasTrailingDots;
  }

  add(start: number, line: number, isDefinition: boolean): void {
    NAME.lastIndex = start;
    if (!NAME.test(this.#source)) return;
    const end = NAME.lastIndex;
    const name = this.#source.slice(start, end);
    const receiver = this.#receiverAt(start);
    this.#lastName = name;
    this.#lastReceiver = receiver;
    this.#lastEnd = end;
    if (isDefinition || name === "self" || name === "this" || name === "super") return;
    const code = indexIn(this.#names, name) * 2 + Number(this.#isCall(start, end));
    this.#numbers.push(code, receiver ? indexIn(this.#receivers, receiver) : 0, line - this.#line);
    this.#line = line;
  }

  pack(): Pick<PackedFacts, "names" | "receivers" | "references"> {
    return {
      names: ` ${[...this.#names.keys()].join(" ")} `,
      receivers: [...this.#receivers.keys()].join(" "),
      references: JSON.stringify(this.#numbers),
    };
  }

  #isCall(start: number, end: number): boolean {
    const next = this.#source[end];
    if (next === "(") return true;
    if (next === "." || next === "," || next === ")") return false;
    ARGUMENTS.lastIndex = end;
    return ARGUMENTS.test(this.#source) || this.#source.startsWith("new ", start - 4);
  }

  #receiverAt(start: number): string {
    const source = this.#source;
    const before = source[start - 1];
    const isMember =
      (before === "." && source[start - 2] !== ".") ||
      (before === ":" && source[start - 2] === ":") ||
      (before === "\t" && this.#hasTrailingDots && this.#followsTrailingDot(start));
    if (!isMember) return "";
    if (start - this.#lastEnd === 1 || SEPARATOR.test(source.slice(this.#lastEnd, start))) {
      if (this.#lastReceiver === "") return this.#lastName;
      const isOpaque =
        this.#lastReceiver === EXPRESSION || this.#lastReceiver.length > MAX_RECEIVER;
      return isOpaque ? EXPRESSION : `${this.#lastReceiver}.${this.#lastName}`;
    }
    return SUPER_CALL.test(source.slice(Math.max(0, start - 80), start)) ? "super" : EXPRESSION;
  }

  #followsTrailingDot(start: number): boolean {
    const gap = this.#source.slice(this.#lastEnd, start);
    return gap.trimEnd().endsWith(".") && !gap.includes("//");
  }
}

function indexIn(table: Map<string, number>, key: string): number {
  const known = table.get(key);
  if (known !== undefined) return known;
  table.set(key, table.size);
  return table.size - 1;
}
