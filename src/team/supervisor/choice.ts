import type { Reply } from "../log/events.ts";
import type { ToolSpec } from "../model.ts";
import { findJsonObject, isRecord, oneLine } from "../text/text.ts";

export interface Choice {
  next: string;
  reason?: string | undefined;
  instruction?: string | undefined;
}

export interface Option {
  name: string;
  /** Accepted too, when no other option has the same. */
  alias?: string;
}

export function choiceTool(
  name: string,
  description: string,
  options: Option[],
  notes: Record<string, string>,
): ToolSpec {
  const next = { type: "string", enum: options.map((option) => option.name) };
  const extras = Object.entries(notes).map(([key, text]) => [
    key,
    { type: "string", description: text },
  ]);
  const properties = { next, ...Object.fromEntries(extras) };
  return { name, description, parameters: { type: "object", properties, required: ["next"] } };
}

/** Reads a choice from a function call, from JSON, or from plain text. A fault says what to mend. */
export function readChoice(reply: Reply, options: Option[]): Choice | { fault: string } {
  const answers =
    reply.toolCalls.length > 0 ? reply.toolCalls.map((call) => call.arguments) : [reply.text];
  const choices = answers.map((answer) => readAnswer(answer, options));
  const names = new Set(choices.flatMap((choice) => ("next" in choice ? choice.next : [])));
  if (names.size > 1) return severalNames([...names]);
  return choices.find((choice) => "next" in choice) ?? choices[0] ?? { fault: "it was empty" };
}

function readAnswer(answer: string, options: Option[]): Choice | { fault: string } {
  if (!answer.trim()) return { fault: "it was empty" };
  const json = findJsonObject(answer);
  if (!json) {
    const labelled = /^[^\w\n\r\u2028\u2029]*next\W{0,40}[:=](.+)$/im.exec(answer)?.[1];
    return matchName(labelled ?? answer, options);
  }
  const wrapped = json.arguments ?? json.parameters ?? json.route;
  const inner = typeof wrapped === "string" ? findJsonObject(wrapped) : wrapped;
  const fields = isRecord(inner) ? inner : json;
  const named = [fields.next ?? fields.Next].flat();
  const next = named
    .filter((each) => typeof each === "string" || typeof each === "number")
    .join(", ");
  if (!next.trim()) return { fault: 'it had no "next"' };
  const match = matchName(next, options);
  if ("fault" in match) return match;
  return { ...match, reason: textOf(fields.reason), instruction: textOf(fields.instruction) };
}

function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
}

function matchName(text: string, options: Option[]): Choice | { fault: string } {
  const literal = options.find(({ name }) => name === text.trim());
  if (literal) return { next: literal.name };
  const words = normalise(text);
  const exact = options.filter(({ name }) => normalise(name) === words);
  const aliased = options.filter(({ alias }) => alias && normalise(alias) === words);
  const found = [exact, aliased].find((matches) => matches.length > 0) ?? within(text, options);
  const [only] = found;
  if (only && found.length === 1) return { next: only.name };
  if (only) return severalNames(found.map(({ name }) => name));
  return { fault: `"${oneLine(text, 60)}" is not one of the choices` };
}

/** Names inside a sentence. HUMAN and FINISH count only in capitals, being ordinary words too. */
function within(text: string, options: Option[]): Option[] {
  let words = ` ${normalise(text)} `;
  return options
    .toSorted((a, b) => b.name.length - a.name.length)
    .filter(({ name }) => {
      const wanted = ` ${normalise(name)} `;
      const isKeyword = name === name.toUpperCase();
      if (!wanted.trim() || !words.includes(wanted)) return false;
      if (isKeyword && !text.includes(name)) return false;
      words = words.replaceAll(wanted, "  ");
      return true;
    });
}

function normalise(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

function severalNames(names: string[]): { fault: string } {
  return { fault: `it named more than one (${names.join(", ")})` };
}
