import type { ChatPort, Post } from "../../ports/chat.ts";
import { escapeMarkdown } from "../render/escape.ts";

/** About a minute's worth. */
const FAILURES_BEFORE_FALLBACK = 6;
const FILE_NAME = "message.md";

/** The forms in which a part that keeps failing may be posted. */
export interface Forms {
  /** The part, and then its text as a file. */
  whole: Post[];
  /** Says that the part was given up. If this lands, the fault is in the part and not an outage. */
  apology?: Post | undefined;
}

export function formsOf(chat: ChatPort, part: Post, failures: number): Forms {
  if (failures < FAILURES_BEFORE_FALLBACK) return { whole: [part] };
  const { key, text, persona, notify, inChannel } = part;
  const file = { name: FILE_NAME, bytes: Buffer.from(text), mediaType: "text/markdown" };
  const asFile = part.files
    ? []
    : chat.split({ key: `${key}-file`, text: "", persona, notify, inChannel, files: [file] });
  const reason = "the platform fails on it each time. Mention me with `log` for the transcript.";
  const [apology] = chat.split({ key: `${key}-failed`, text: apologyFor(part, reason), inChannel });
  return { whole: [part, ...asFile], apology };
}

export function everyForm({ whole, apology }: Forms): Post[] {
  return apology ? [...whole, apology] : whole;
}

/** The forms are tried in turn, starting with the first that is not the part itself. */
export function formToTry(forms: Forms, failures: number): Post | undefined {
  const all = everyForm(forms);
  return all[Math.max(0, failures - FAILURES_BEFORE_FALLBACK + 1) % all.length];
}

export function apologyFor({ files, persona }: Post, reason: string): string {
  const what =
    files?.map(({ name }) => name).join(", ") ?? `A message from ${persona?.name ?? "me"}`;
  return `${escapeMarkdown(what)} could not be posted: ${reason}`;
}
