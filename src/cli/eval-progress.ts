import { type Attempt, Outage, SIDES, type Side } from "../eval/attempt.ts";
import { describeAttempt, formatSeconds } from "../eval/report.ts";
import { type Evaluation, isSettled } from "../eval/run/evaluate.ts";
import type { Task } from "../eval/task-file.ts";
import { formatSpend } from "../team/spend.ts";

type Watched = Pick<Evaluation, "tasks" | "folder" | "budget">;

const BAR_WIDTH = 20;
const CLEAR_LINE = "\r\x1b[2K";
const REDRAW_MS = 1000;

/** A line for each attempt. On a terminal, a bar beneath them. */
export class EvalProgress {
  readonly #stream: NodeJS.WriteStream;
  readonly #budget: Watched["budget"];
  readonly #total: number;
  readonly #doneBefore: number;
  readonly #startedAt = Date.now();
  readonly #timer: NodeJS.Timeout | undefined;
  #done: number;

  constructor(stream: NodeJS.WriteStream, { tasks, folder, budget }: Watched) {
    const attempts = tasks.flatMap((task) => SIDES.map((side) => folder.attempt(task, side)));
    this.#stream = stream;
    this.#budget = budget;
    this.#total = attempts.length;
    this.#doneBefore = attempts.filter(isSettled).length;
    this.#done = this.#doneBefore;
    if (stream.isTTY && process.env.TERM !== "dumb") {
      this.#timer = setInterval(() => this.#draw(), REDRAW_MS);
    }
    const kept = attempts.filter(Boolean).length;
    const resuming = kept > 0 ? ` Resuming, with ${kept} of them made already.` : "";
    this.note(`${this.#total} attempts, kept in ${folder.path}.${resuming}`);
  }

  show(task: Task, side: Side, result: Attempt | Outage): void {
    const outcome =
      result instanceof Outage
        ? `left for a resume: ${result.message}`
        : `${describeAttempt(result)}, ${formatSeconds(result.seconds)}`;
    this.note(`[${++this.#done}/${this.#total}] ${task.id} ${side}: ${outcome}`);
  }

  note(line: string): void {
    this.#stream.write(`${this.#timer ? CLEAR_LINE : ""}${line.replace(/\p{Cc}+/gu, " ")}\n`);
    if (this.#timer) this.#draw();
  }

  end(): void {
    clearInterval(this.#timer);
    if (this.#timer) this.#stream.write(CLEAR_LINE);
  }

  #draw(): void {
    const filled = Math.floor((this.#done / this.#total) * BAR_WIDTH);
    const seconds = (Date.now() - this.#startedAt) / 1000;
    const made = this.#done - this.#doneBefore;
    const parts = [
      `${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${this.#done}/${this.#total}`,
      formatSpend(this.#budget.spent),
      made > 0 && `about ${formatSeconds((seconds / made) * (this.#total - this.#done))} left`,
    ];
    // A line that wraps cannot be drawn over.
    const width = (this.#stream.columns || 80) - 1;
    this.#stream.write(CLEAR_LINE + parts.filter(Boolean).join(" · ").slice(0, width));
  }
}
