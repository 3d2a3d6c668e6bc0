import { z } from "zod";
import { isRecord } from "../../team/text.ts";

// Models are shown the strict shape. What they really send is brought to it before it is checked.

const NOTHING = /^(none|n\/a|null|nothing|no (faults|issues|questions|packages)( found)?|-)?\.?$/i;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+/;

function toText(value: unknown): unknown {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.map(toText).join(" ");
  return isRecord(value) ? Object.values(value).map(toText).join(": ") : String(value).trim();
}

function toList(value: unknown): unknown[] {
  if (value === undefined || value === null) return [];
  const items = typeof value === "string" ? value.split("\n") : [value].flat();
  return items
    .map((item) => (typeof item === "string" ? item.replace(BULLET, "").trim() : item))
    .filter((item) => item !== null && !(typeof item === "string" && NOTHING.test(item)));
}

export function text(description: string): z.ZodType<string> {
  return z.preprocess(toText, z.string().min(1, "it is missing").describe(description));
}

export function optionalText(description: string): z.ZodType<string> {
  const toOptional = (value: unknown): unknown =>
    /^(none|n\/a|null|-)\.?$/i.test(String(toText(value))) ? "" : toText(value);
  return z.preprocess(toOptional, z.string().describe(description));
}

export function list<T>(item: z.ZodType<T>, description: string): z.ZodType<T[]> {
  return z.preprocess(toList, z.array(item).min(1, "give at least one").describe(description));
}

/** Unlike an optional list it must be there, so that an answer in another shape is not read as "none". */
export function possiblyEmptyList<T>(item: z.ZodType<T>, description: string): z.ZodType<T[]> {
  const toGiven = (value: unknown): unknown => (value === undefined ? value : toList(value));
  return z.preprocess(toGiven, z.array(item).describe(description));
}

export function optionalList<T>(item: z.ZodType<T>, description: string): z.ZodType<T[]> {
  return z.preprocess(toList, z.array(item).describe(description));
}

/** Also reads "a, b" as two. A comma before a version, as in "flask>=3,<4", divides nothing. */
export function names(item: z.ZodType<string>, description: string): z.ZodType<string[]> {
  const split = (value: unknown): unknown[] =>
    toList(value).flatMap((each) =>
      typeof each === "string" ? toList(each.split(/,(?!\s*[<>=!~])(?![^[]*\])/)) : each,
    );
  return z.preprocess(split, z.array(item).describe(description));
}

export const line = z.preprocess(toText, z.string());

/** An object that may arrive as a row of its values, or as a string that `parse` takes apart. */
export function entry<Shape extends z.ZodRawShape>(
  shape: Shape,
  parse: (written: string) => string[] = splitAtColon,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const toObject = (value: unknown): unknown => {
    const row = typeof value === "string" ? parse(value) : value;
    return Array.isArray(row) ? Object.fromEntries(row.map((cell, at) => [keys[at], cell])) : row;
  };
  return z.preprocess(toObject, z.object(shape));
}

function splitAtColon(written: string): string[] {
  return /^(.+?)(?::| [-–—]) (.+)$/s.exec(written)?.slice(1) ?? [written];
}

export const path = z.preprocess(
  (value) => String(toText(value)).replace(/^[`'"]*(\.?\/)?|(?<![`'"])[`'"]+$/g, ""),
  z
    .string()
    .refine(
      (value) => value.split("/").every((part) => /^(?!\.\.?$)[^\n\\:*?"<>|`]+$/.test(part)),
      "give one file's path from the project's folder, such as src/game.py",
    ),
);

export const change = optionalText("For a revision, what changed, in one sentence. Else empty.");
