import type { DebateStep } from "../log/events.ts";
import type { Woken } from "./waking.ts";

export interface Ruling {
  /** Roles, or HUMAN or FINISH alone. */
  next: string[];
  reason: string;
  /** For the roles; with HUMAN, the question. */
  instruction?: string | undefined;
  /** With HUMAN, the role that wants the answer. */
  asker?: string;
  byModel?: boolean;
  /** It rests on the model's reading of what people said. */
  hasRead?: boolean;
  replan?: boolean;
  debate?: DebateStep;
}

export function together(woken: Woken[]): Ruling {
  return {
    next: woken.map(({ role }) => role.name),
    reason: woken.map(({ reason }) => reason).join("; "),
  };
}
