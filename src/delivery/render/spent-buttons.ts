import { beginsWork, type Logged, type LoggedOf, type PauseCause } from "../../team/log/events.ts";

type WithButtons = LoggedOf<"question" | "run.paused" | "run.closed">;

function hasButtons(event: Logged): event is WithButtons {
  return ["question", "run.paused", "run.closed"].includes(event.type);
}

/** Whether `event` leaves the buttons of the `earlier` event's post with nothing to do. */
function spends(event: Logged, earlier: WithButtons): boolean {
  switch (earlier.type) {
    case "question":
      return (
        event.type === "run.finished" ||
        (event.type === "answered" && event.question === earlier.seq) ||
        (event.type === "turn.restarted" && event.turn === earlier.question.step?.turn)
      );
    case "run.paused":
      return event.type === "run.resumed" || event.type === "run.finished";
    case "run.closed":
      return beginsWork(event);
  }
}

/** Reads a log in order, and says at each event which earlier posts' buttons it has spent. */
export class SpentButtons {
  #live: WithButtons[] = [];

  /** The cause of the pause that still stands. */
  get pausedBy(): PauseCause | undefined {
    return this.#live.findLast((event) => event.type === "run.paused")?.cause;
  }

  after(event: Logged): Logged[] {
    const spent = this.#live.filter((earlier) => spends(event, earlier));
    this.#live = this.#live.filter((earlier) => !spent.includes(earlier));
    if (hasButtons(event)) this.#live.push(event);
    return spent;
  }
}
