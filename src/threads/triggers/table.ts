import { ANSWER_TIMER, postAnswers } from "./pull-requests/answers.ts";
import { pollRepository } from "./pull-requests/poll.ts";
import { POLL_TIMER } from "./pull-requests/watch-list.ts";
import { fireRoutine } from "./routines/fire.ts";
import { ROUTINE_TIMER } from "./routines/routine.ts";
import type { TimerHandler } from "./timer-loop.ts";

/** By the timer's `kind`, which is stored and so must not change. */
export const TIMER_HANDLERS: Record<string, TimerHandler> = {
  [POLL_TIMER]: pollRepository,
  [ANSWER_TIMER]: postAnswers,
  [ROUTINE_TIMER]: fireRoutine,
};
