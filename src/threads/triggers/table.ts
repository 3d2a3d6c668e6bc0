import { fireRoutine } from "./routines/fire.ts";
import { ROUTINE_TIMER } from "./routines/routine.ts";
import type { TimerHandler } from "./timer-loop.ts";

/** By the timer's `kind`, which is stored and so must not change. */
export const TIMER_HANDLERS: Record<string, TimerHandler> = { [ROUTINE_TIMER]: fireRoutine };
