import type { ActionContext } from "../../team/action-context.ts";
import { MERGE } from "../../team/branch.ts";
import type { Message } from "../../team/message.ts";

/** Whether others' commits have been merged into the team's work since the message. */
export function hasMergedSince({ memory }: ActionContext, message: Message | undefined): boolean {
  return memory.byCause(MERGE).some(({ seq }) => message !== undefined && seq > message.seq);
}
