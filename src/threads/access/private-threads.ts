import { ChatError, type ThreadAddress } from "../../ports/chat.ts";
import type { Host } from "../host.ts";

/**
 * Whether what is said in the thread must stay there. One that we can no longer see counts as private.
 * `message` is the id of any message in it: a thread that opens on a message is as public as that is,
 * and may not exist yet. Rejects while the platform is failing.
 */
export async function isPrivateThread(
  { chat }: Host,
  address: ThreadAddress,
  message?: string,
): Promise<boolean> {
  if (!chat.isPrivate || [address.channel, message].includes(address.thread)) return false;
  return chat.isPrivate(address).catch((error: unknown) => {
    if (error instanceof ChatError && error.fault === "gone") return true;
    throw error;
  });
}
