import { stripVTControlCharacters, styleText } from "node:util";
import type { Post } from "../../ports/chat.ts";

const COLOURS = ["cyan", "magenta", "yellow", "green", "blue", "red"] as const;

type Output = Pick<NodeJS.WriteStream, "write"> & { isTTY?: boolean };

/** Models' text must not move the cursor, retitle the window or write to the clipboard. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])\p{Cc}/gu, "");
}

/** Prints a thread, with each reply appearing as it is written. */
export class Screen {
  readonly #output: Output;
  readonly #speakers: string[] = [];
  /** The reply that is being written out. Others wait for their post. */
  #live: { speaker: string; shown: string } | undefined;
  /** Lines that would cut that reply in two. */
  readonly #asides: string[] = [];

  constructor(output: Output) {
    this.#output = output;
  }

  /** Whole lines only, so that a secret is never shown before it can be recognised. */
  draft(speaker: string, draft: string): void {
    const text = printable(draft.slice(0, draft.lastIndexOf("\n") + 1)).trim();
    if (!text || (this.#live && this.#live.speaker !== speaker)) return;
    this.#say(speaker, text);
  }

  post({ persona, text, files = [] }: Post): void {
    const names = files.map(({ name }) => this.#style("dim", `📎 ${printable(name)}\n`)).join("");
    if (persona) {
      this.#say(persona.name, printable(text).trim());
      this.#endLive();
    } else {
      this.#endLive();
      const styled = printable(text).replace(/\*\*(.+?)\*\*/g, (_, bold) =>
        this.#style("bold", bold),
      );
      this.#output.write(`\n${styled}\n`);
    }
    this.#output.write(names);
  }

  /** A line about the work. It waits for the end of the reply that is being written out. */
  aside(text: string): void {
    this.#asides.push(text);
    if (!this.#live) this.#endLive();
  }

  /** Ends the reply that is being written out, which will get no post. With a speaker, only if it is theirs. */
  dropDraft(speaker = this.#live?.speaker): void {
    if (this.#live?.speaker === speaker) this.#endLive();
  }

  #say(speaker: string, text: string): void {
    if (this.#live?.speaker !== speaker || !text.startsWith(this.#live.shown)) {
      this.#endLive();
      if (!this.#speakers.includes(speaker)) this.#speakers.push(speaker);
      const colour = COLOURS[this.#speakers.indexOf(speaker) % COLOURS.length] ?? "cyan";
      this.#output.write(
        `\n${this.#style("bold", this.#style(colour, `● ${printable(speaker)}`))}\n`,
      );
    }
    this.#output.write(text.slice(this.#live?.shown.length ?? 0));
    this.#live = { speaker, shown: text };
  }

  #endLive(): void {
    if (this.#live) this.#output.write("\n");
    this.#live = undefined;
    for (const text of this.#asides.splice(0)) {
      this.#output.write(`${this.#style("dim", printable(text))}\n`);
    }
  }

  #style(format: Parameters<typeof styleText>[0], text: string): string {
    return this.#output.isTTY ? styleText(format, text) : text;
  }
}
