import { addTo } from "../../code/graph/modules.ts";
import { type Encoding, encodeText } from "../../team/text/encoding.ts";
import { PathError } from "../../workspace/files/paths.ts";

const MAX_SHOWN_LINE = 240;
const MAX_NAMED = 10;

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Gives `text` the line ends that most lines of `model` have. */
export function withLineEndsOf(model: string, text: string): string {
  const ends = model.split("\n").length - 1;
  if (ends === 0) return model.includes("\r") ? toLf(text).replaceAll("\n", "\r") : text;
  const crlfs = model.split("\r\n").length - 1;
  return crlfs * 2 > ends ? toLf(text).replaceAll("\n", "\r\n") : toLf(text);
}

/** The same for a whole file. Where `model` mixes line ends, each line that stays keeps its own. */
export function withEachLineEndOf(model: string, text: string): string {
  const uniform = withLineEndsOf(model, text);
  if (withLineEndsOf(model, model) === model) return uniform;
  const earlier = new Map<string, string[]>();
  for (const line of model.split(/(?<=\n)/).reverse()) addTo(earlier, toLf(line), line);
  const lines = uniform.split(/(?<=\n)/);
  return lines.map((line) => earlier.get(toLf(line))?.pop() ?? line).join("");
}

/** Refuses a text that the file's encoding cannot hold. */
export function bytesFor(path: string, text: string, encoding: Encoding): Buffer {
  const bytes = encodeText(text, encoding);
  if (bytes) return bytes;
  const lacking = [...new Set(text)].filter((character) => !encodeText(character, encoding));
  throw new PathError(
    `${path} was not changed: it is not UTF-8, and as ${encoding.name} it cannot hold ` +
      `${lacking.slice(0, MAX_NAMED).join(" ")}. Use an escape or another character. To make it ` +
      "UTF-8, convert it with a command, or delete it and write it anew.",
  );
}

/** A line as every tool shows it. A match is marked with ">". */
export function numberLine(text: string, line: number, isMarked = false): string {
  const bare = text.replace(/\r$/, "");
  const shown =
    bare.length > MAX_SHOWN_LINE ? `${bare.slice(0, MAX_SHOWN_LINE).toWellFormed()}…` : bare;
  return `${line}${isMarked ? ">" : "|"}${shown}`;
}

/** The lines from `from` to `to`, as far as there are any. */
export function numbered(lines: string[], from: number, to: number): string {
  const first = Math.max(1, from);
  const shown = lines.slice(first - 1, Math.max(0, to));
  return shown.map((text, index) => numberLine(text, first + index)).join("\n");
}
