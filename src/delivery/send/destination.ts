import type { ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { HeldThread } from "../../ports/store.ts";

/** A held thread's way to its platform. */
export interface Destination {
  chat: ChatPort;
  held: HeldThread;
  logger: Logger;
  signal: AbortSignal;
}
