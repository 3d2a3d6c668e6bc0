import { isObservedBy, type StoredFile } from "../message.ts";
import type { ToolSpec } from "../model.ts";
import type { Journal } from "../runtime/journal.ts";
import { fenced } from "../text/code-blocks.ts";
import { decodeText, normalised } from "../text/encoding.ts";
import { failure, type Tool } from "../tool.ts";

const LONGEST_WHOLE = 20_000;
const PREVIEW_LENGTH = 6000;
const READ_ATTACHMENT = "read_attachment";

/** How much is shown of a large attachment. */
export type Shown = "whole" | "preview" | "name";

export function isLarge({ text = "" }: StoredFile): boolean {
  return text.length > LONGEST_WHOLE;
}

export function showFile(file: StoredFile, large: Shown): string {
  const { name, text, size, unread } = file;
  if (unread) return `(Attached: ${name}. It could not be read: ${unread})`;
  if (text === undefined) return `(Attached: ${name})`;
  if (large === "whole" || !isLarge(file)) return `Attached file ${name}:\n${fenced(text)}`;
  const label = `${name}, ${Math.round(size / 1000)} KB`;
  if (large === "name") return `(Attached: ${label})`;
  const start = pageOf(text, 0, PREVIEW_LENGTH);
  return `Attached file ${label}. This is only its start:\n${fenced(start)}\n${restOf(text, start.length)}`;
}

/** Ends with a whole line, unless that would lose most of it. */
function pageOf(text: string, offset: number, length: number): string {
  const page = text.slice(offset, offset + length);
  if (offset + length >= text.length) return page;
  const lineEnd = page.lastIndexOf("\n") + 1;
  return lineEnd > length / 2 ? page.slice(0, lineEnd) : page.replace(/[\ud800-\udbff]$/, "");
}

function restOf(text: string, offset: number): string {
  if (offset >= text.length) return "[That is its end.]";
  return `[For more, call ${READ_ATTACHMENT} with offset ${offset}.]`;
}

/** The tool that reads past a preview. Undefined when there is none, or the action has a tool of that name. */
export function readAttachment(
  { runtime, turn }: Journal,
  large: Shown,
  others: ToolSpec[],
): Tool | undefined {
  if (large !== "preview" || others.some(({ name }) => name === READ_ATTACHMENT)) return undefined;
  const attached = runtime.env.state.messages.flatMap((message) =>
    isObservedBy(message, turn.role)
      ? (message.files?.filter(isLarge).map((file) => ({ ...file, message: message.id })) ?? [])
      : [],
  );
  if (attached.length === 0) return undefined;
  return {
    name: READ_ATTACHMENT,
    description: "Reads on in an attachment of which you were shown only the start.",
    parameters: {
      type: "object",
      properties: {
        name: { type: "string" },
        offset: { type: "integer", description: "In characters." },
        length: { type: "integer", description: `At most ${LONGEST_WHOLE}, which is the default.` },
      },
      required: ["name"],
    },
    repeatable: true,
    readOnly: true,
    async run({ name, offset = 0, length = LONGEST_WHOLE }) {
      const wanted = attached.findLast((file) => file.name === name);
      const bytes = wanted && (await runtime.blobs.get(wanted.textKey ?? wanted.key));
      if (!bytes) {
        return failure(`Give \`name\` as one of: ${attached.map((file) => file.name).join(", ")}.`);
      }
      const text = normalised(decodeText(bytes).text);
      const [from, most] = [Number(offset), Math.min(Number(length), LONGEST_WHOLE)];
      if (!Number.isInteger(from) || from < 0 || from >= text.length || !(most >= 1)) {
        return failure(`Give \`offset\` from 0 to ${text.length - 1}, and a \`length\` above 0.`);
      }
      const page = pageOf(text, from, most);
      const heading = `Characters ${from} to ${from + page.length} of the ${text.length} in ${name}:`;
      return {
        text: `${heading}\n${fenced(page)}\n${restOf(text, from + page.length)}`,
        quotes: wanted.message,
      };
    },
  };
}
