import { CUT_OFF_NOTE, findCodeBlocks } from "../text/code-blocks.ts";
import { YOUR_TURN } from "./timeline.ts";

/** Drops the heading and the prompt that small models copy from the history, and marks what is incomplete. */
export function tidy(reply: string, role: string, cutOff: boolean): string {
  const [first = ""] = reply.trimStart().split("\n", 1);
  const isHeading = first.startsWith(`[${role}`) && first.trimEnd().endsWith("]");
  const body = isHeading ? reply.trimStart().slice(first.length) : reply;
  const [own = "", echo] = body.split(`\n${YOUR_TURN}\n`);
  const text = own.replace(/^\s*\n/, "").trimEnd();
  if (!cutOff || echo !== undefined) return text;
  const isOpen = findCodeBlocks(text).at(-1)?.closed === false;
  return `${text}${isOpen ? "\n```" : ""}\n\n${CUT_OFF_NOTE}`;
}

/** The same for a reply that is still being written, whose last line may be the start of either. */
function tidyDraft(reply: string, role: string): string {
  const lastLine = reply.slice(reply.lastIndexOf("\n") + 1);
  const isUndecided =
    lastLine.startsWith(`[${role}`) ||
    [`[${role}`, YOUR_TURN].some((copied) => copied.startsWith(lastLine));
  return tidy(isUndecided ? reply.slice(0, reply.length - lastLine.length) : reply, role, false);
}

/** A draft is shown again once it has grown by this share, since each showing reads all of it. */
const DRAFT_STEP = 0.01;

/** Takes all of a reply so far at each piece, and passes it on when it has grown or begun anew. */
export function whenGrown(read: (reply: string) => void): (reply: string) => void {
  let shown = 0;
  return (reply) => {
    if (reply.length >= shown && reply.length < shown * (1 + DRAFT_STEP)) return;
    shown = reply.length;
    read(reply);
  };
}

export function drafter(
  role: string,
  show: (role: string, draft: string) => void,
): (reply: string) => void {
  return whenGrown((reply) => show(role, tidyDraft(reply, role)));
}
