/** Reads Markdown in time proportional to its length. The console's page uses it too. */
import { getDefaults, Lexer, type MarkedOptions, type Token, type TokensList } from "marked";

/** A text may be gone over this many times. Ordinary ones need 2 to 10. */
const PASSES = 16;
const LEAST_WORK = 2000;
const WORK_PER_CELL = 12;

/**
 * Counts the work that `marked` lets grow faster than the text. It reads a piece again for each level
 * that it is nested in, copies a quote's lines for each block in it, tries each emphasis mark against
 * the later ones, and fills a table's short rows.
 */
class CountingLexer extends Lexer {
  #workLeft: number;
  readonly #lines: number;

  constructor(text: string, options: MarkedOptions) {
    super({ ...getDefaults(), ...options });
    this.#workLeft = LEAST_WORK + PASSES * text.length;
    this.#lines = text.split("\n").length;
  }

  override blockTokens(source: string, tokens?: Token[], isClipped?: boolean): TokensList {
    this.#spend(source.length + this.#lines / 16);
    return super.blockTokens(source, tokens, isClipped) as TokensList;
  }

  override inline(source: string, tokens?: Token[]): Token[] {
    this.#spend(WORK_PER_CELL);
    return super.inline(source, tokens);
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    const marks = source.match(/\*{1,4}|_{1,4}|~{1,4}/g)?.length ?? 0;
    const withinWords = source.match(/(?<=[a-z\d])_(?=[a-z\d])/gi)?.length ?? 0;
    this.#spend(source.length + (marks - withinWords) * marks);
    return super.inlineTokens(source, tokens);
  }

  #spend(work: number): void {
    this.#workLeft -= work;
    if (this.#workLeft < 0) throw new RangeError("The Markdown is too intricate.");
  }
}

/** Undefined for a text that is too intricate. Show that as it is written. */
export function lexMarkdown(
  text: string,
  { inline = false, ...options }: MarkedOptions & { inline?: boolean } = {},
): Token[] | undefined {
  const lexer = new CountingLexer(text, options);
  try {
    return inline ? lexer.inlineTokens(text) : lexer.lex(text);
  } catch (error) {
    // Running out of stack is a RangeError too.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
