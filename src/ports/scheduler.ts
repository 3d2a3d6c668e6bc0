import type { HeldThread } from "./store.ts";

/** The part of a process that runs threads. */
export interface Runner {
  /** The platforms whose threads any process may run. */
  readonly platforms: string[];
  /** The threads that it is running. */
  readonly running: ReadonlyMap<number, unknown>;
  /** Has the thread looked at in this process: by its runner, or through `take`. */
  run(thread: number): void;
  /** The thread has been deleted or given to another process, so its runner must stop. */
  lose(thread: number): void;
}

/** Decides which process runs a thread. Only `take` makes a runner, so a wake too many is harmless. */
export interface Scheduler {
  /** From here on it hands over threads, first those that were left with work. */
  start(runner: Runner): Promise<void>;
  /** Sees to it that some process looks at the thread. Never fails: a lost wake is made up for. */
  wake(thread: number): void;
  /** Undefined when it has nothing to do, or when another process has it. */
  take(thread: number): Promise<HeldThread | undefined>;
  /** Lets other processes have it. */
  letGo(thread: number): Promise<void>;
  /** Hands over no new thread from here on, and passes on those that are let go with work left. */
  drain(): void;
  close(): Promise<void>;
}

export interface Backlog {
  /** As `busyThreads`, without those that only wait in the queue of runs. */
  markedBusy(platforms: string[]): Promise<number[]>;
}
