import type { HeldThread, Mail } from "../../ports/store.ts";
import { findNearMiss } from "../commands/near-misses.ts";
import { isHalt, parseCommand } from "../commands/parse.ts";
import { isForBot, withoutBot } from "../parsing/mentions.ts";

/** Also the time that a download is given, however soon a halt follows it. */
const LOOK_EVERY_MS = 1000;

/** The reason of a signal that a `stop` or `finish` has aborted. */
export class Halted extends Error {}

/**
 * Mail is read in order, so `stop` and `finish` cannot overtake a slow download. They cut it short:
 * the signal that `work` is given aborts once one of them that `counts` waits in the inbox.
 */
export async function hurriedByHalts<T>(
  held: HeldThread,
  work: (hurry: AbortSignal) => Promise<T>,
  counts: (halt: Mail) => Promise<boolean> | boolean = () => true,
): Promise<T> {
  const hurry = new AbortController();
  const look = async (): Promise<void> => {
    // A store that fails is reported by the append that follows.
    const waiting = await held.inbox().catch(() => []);
    for (const { mail } of waiting) {
      const halt = haltIn(mail);
      if (halt && (await counts(mail))) {
        hurry.abort(new Halted(`\`${halt}\` came before the download had ended.`));
      }
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS);
  try {
    return await work(hurry.signal);
  } finally {
    clearInterval(timer);
  }
}

export function haltIn(mail: Mail): string | undefined {
  const isAddressed = mail.kind === "message" && isForBot(mail);
  if (!isAddressed && mail.kind !== "order") return undefined;
  const text = withoutBot(mail.text);
  const near = findNearMiss(text);
  const isObeyed = near?.by === "filler" && near.command.near?.isHarmless?.("", undefined);
  const command = parseCommand(text) ?? (isObeyed ? near.command : undefined);
  return isHalt(command) ? command?.name : undefined;
}
