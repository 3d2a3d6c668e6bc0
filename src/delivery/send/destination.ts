import type { ChatPort } from "../../ports/chat.ts";
import type { Logger } from "../../ports/logger.ts";
import type { HeldThread } from "../../ports/store.ts";

/** Where a thread's posts go, while this process holds the thread. */
export interface Destination {
  chat: ChatPort;
  held: HeldThread;
  logger: Logger;
  signal: AbortSignal;
}
