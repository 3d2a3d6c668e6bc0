import type { Logged } from "../../team/log/events.ts";

/** One line of JSON that is safe on a terminal too: JSON itself leaves DEL and the C1 controls as they are. */
export function jsonLine(value: object): string {
  const escaped = JSON.stringify(value).replace(
    /[\p{Cc}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `${escaped}\n`;
}

/** The log, without what a deleted message left in it. The store has erased the message's own text. */
export function formatLog(events: Logged[]): string {
  const deletedAt = new Map<string, number>();
  for (const event of events) {
    if (event.type === "message.deleted") deletedAt.set(event.id, event.seq);
  }
  // A step of an action's own code may quote any message that was there at the time.
  let quotableUntil = 0;
  const lines = events.map((event) => {
    if (event.type === "message" && deletedAt.has(event.message.id)) {
      const { id, from, causeBy } = event.message;
      quotableUntil = Math.max(quotableUntil, deletedAt.get(id) ?? 0);
      return { ...event, message: { id, from, causeBy, text: "", deleted: true } };
    }
    // A stored request is a list of references, which mean nothing outside the store.
    if (event.type === "call.started") return { ...event, request: undefined };
    // It only repeats the calls and results before it.
    if (event.type === "ask.kept") return { ...event, ask: undefined };
    const mayQuote = event.type === "step.ended" && event.seq < quotableUntil;
    return mayQuote ? { ...event, value: null } : event;
  });
  return lines.map(jsonLine).join("");
}
