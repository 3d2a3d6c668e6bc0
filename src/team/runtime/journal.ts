import { createHash } from "node:crypto";
import type { Answer, Question, StepRef } from "../log/events.ts";
import type { RecordedStep, Turn } from "../log/state.ts";
import type { Json } from "../message.ts";
import { Halt, JournalMismatch, type Runtime, record, WaitingForPerson } from "./runtime.ts";

/** What all the branches of one attempt at a turn share. */
interface Attempt {
  halt: Halt | undefined;
  heard: number;
  /** The innermost branch that each error came from. */
  faults: Map<unknown, string>;
}

/** Numbers a turn's effects in the order that they are asked for, so that a replay finds each again. */
export class Journal {
  readonly runtime: Runtime;
  readonly turn: Turn;
  readonly #attempt: Attempt;
  readonly #prefix: string;
  #ordinal = 0;

  constructor(runtime: Runtime, turn: Turn, attempt?: Attempt, prefix = "") {
    this.runtime = runtime;
    this.turn = turn;
    this.#attempt = attempt ?? { halt: undefined, heard: turn.start, faults: new Map() };
    this.#prefix = prefix;
  }

  /** How far the role had read when it last answered. */
  get heard(): number {
    return this.#attempt.heard;
  }

  hear(seq: number): void {
    this.#attempt.heard = Math.max(this.#attempt.heard, seq);
  }

  /** For work of several steps, which may interleave with its siblings. */
  branch(): Journal {
    return new Journal(this.runtime, this.turn, this.#attempt, `${this.#nextKey()}.`);
  }

  /** Names this branch within its turn. */
  get key(): string {
    return this.#prefix;
  }

  /** For a step that is not always taken, and so must not renumber the others. */
  aside(name: string): Journal {
    return new Journal(this.runtime, this.turn, this.#attempt, `${this.#prefix}${name}.`);
  }

  /** `perform` is given what the log holds of this step, if anything. */
  async step<T>(
    asked: unknown,
    perform: (step: StepRef, recorded: RecordedStep | undefined) => Promise<T>,
  ): Promise<T> {
    const match = createHash("sha256")
      .update(JSON.stringify(asked))
      .digest("base64url")
      .slice(0, 8);
    const step = { turn: this.turn.id, key: this.#nextKey(), match };
    this.runtime.signal.throwIfAborted();
    try {
      const recorded = this.turn.steps.get(step.key);
      if (recorded && recorded.match !== match) throw new JournalMismatch();
      // Steps that are in the log may still replay: a sibling branch could be the one that halted.
      if (!recorded) this.throwIfHalted();
      return await perform(step, recorded);
    } catch (error) {
      if (error instanceof Halt) this.#attempt.halt ??= error;
      throw error;
    }
  }

  /** Notes that an error from `work` is this branch's, so that the rest of the turn need not be redone. */
  async contain<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!this.#attempt.faults.has(error)) this.#attempt.faults.set(error, this.#prefix);
      throw error;
    }
  }

  branchAtFault(error: unknown): string | undefined {
    return this.#attempt.faults.get(error);
  }

  /** `detail` is shown after the question, and need not be the same in a replay. */
  ask(question: Question, detail?: string): Promise<Answer> {
    return this.step([question.kind, question.text], async (step, recorded) => {
      if (recorded?.answer) return recorded.answer;
      if (!recorded) {
        const text = detail ? `${question.text}\n${detail}` : question.text;
        await record(this.runtime, [{ type: "question", question: { ...question, text, step } }]);
      }
      throw new WaitingForPerson();
    });
  }

  throwIfHalted(): void {
    if (this.#attempt.halt) throw this.#attempt.halt;
  }

  #nextKey(): string {
    return `${this.#prefix}${this.#ordinal++}`;
  }
}

export function recordValue<T extends Json>(
  journal: Journal,
  name: string,
  effect: () => T | Promise<T>,
): Promise<T> {
  return journal.step([name], async (step, recorded) => {
    if (recorded) return recorded.value as T;
    const value = (await effect()) ?? null;
    const [ended] = await record(journal.runtime, [{ type: "step.ended", step, value }]);
    return (ended?.type === "step.ended" ? ended.value : value) as T;
  });
}
