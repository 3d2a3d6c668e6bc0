import type { Event, Logged, Reply, StepRef } from "../../team/log/events.ts";
import type { Verdict } from "../../team/message.ts";

type Of<Type extends Event["type"]> = Logged<Extract<Event, { type: Type }>>;

/** A model's reply, and what came of the tools that it called. */
export interface Call {
  /** The position of its `call.started`. */
  seq: number;
  reply: Reply;
  /** A tool failed, or a person refused it. */
  toolFailed: boolean;
  changedFiles: boolean;
}

/** One question to a model, and the replies up to its answer. */
export interface Exchange {
  run: number;
  role: string;
  /** The same for two that were asked with one prompt and the same inputs. */
  match: string | undefined;
  calls: Call[];
  /** It was one of several attempts, each in a worktree of its own. */
  isCandidate: boolean;
  /** Its turn began again without it. */
  isAbandoned: boolean;
  /** Left out for the supervisor, which takes no turn. */
  work: Work | undefined;
}

/** What one action did in one turn. */
export interface Work {
  run: number;
  /** The position of the route that gave it the turn. */
  round: number;
  exchanges: Exchange[];
  messageIds: string[];
  /** Its last test run. */
  testsPassed?: boolean;
  /** Left out until the action has published its result. */
  result?: { seq: number; role: string; action: string; quiet: boolean; verdict?: Verdict };
  /** It was still open when its turn ended, as a role's choice to stop is. */
  endedTurn?: boolean;
  /** For the planner's work: whether it came to a plan, or fell back on one agent. */
  hasPlan?: boolean;
}

/** Sorts a log's model calls by the question that they answer, and by the work that they led to. */
export function readWork(events: Logged[]): { exchanges: Exchange[]; works: Work[] } {
  const reader = new WorkReader();
  for (const event of events) reader.read(event);
  return { exchanges: reader.exchanges, works: reader.works };
}

class WorkReader {
  readonly exchanges: Exchange[] = [];
  /** Those with a result, in the order of their results. */
  readonly works: Work[] = [];
  #run = 0;
  #round = 0;
  #checkpoint: string | undefined;
  readonly #callers = new Map<number, string>();
  /** By turn and branch, or by caller for those outside a turn. */
  readonly #open = new Map<string, Exchange>();
  readonly #workByTurn = new Map<number, Work>();
  readonly #approvals = new Map<number, StepRef | undefined>();

  read(event: Logged): void {
    switch (event.type) {
      case "run.started":
        this.#run = event.seq;
        this.#open.clear();
        break;
      case "route":
        this.#round = event.seq;
        for (const [key, { work }] of this.#open) if (!work) this.#open.delete(key);
        break;
      case "call.started":
        this.#callers.set(event.seq, event.role);
        break;
      case "call.ended":
        this.#addCall(event);
        break;
      case "tool.ended":
        this.#addToolResult(event);
        break;
      case "files.attached":
      case "files.merged":
        this.#checkpoint = event.checkpoint ?? this.#checkpoint;
        break;
      case "question":
        if (event.question.kind === "approval") this.#approvals.set(event.seq, event.question.step);
        break;
      case "answered": {
        const call = this.#exchangeAround(this.#approvals.get(event.question))?.calls.at(-1);
        if (call && event.answer.verdict !== "approved") call.toolFailed = true;
        break;
      }
      case "message":
        this.#addMessage(event);
        break;
      case "turn.restarted":
        this.#abandon(`${event.turn}/${event.branch ?? ""}`);
        break;
      case "turn.ended":
        this.#workOf(event.turn).endedTurn = true;
        break;
      case "team.chosen": {
        const work = this.exchanges.at(-1)?.work;
        // A single agent is announced only as a last resort.
        if (work) work.hasPlan = event.team.origin !== "single" || event.text === "";
        break;
      }
      case "ask.kept":
      case "budget.set":
      case "changes.invited":
      case "feedback":
      case "message.deleted":
      case "message.edited":
      case "muted":
      case "notice":
      case "outage.began":
      case "outage.ended":
      case "outage.extended":
      case "person.invited":
      case "publish.approved":
      case "publish.ended":
      case "pull.changed":
      case "pull.news":
      case "repo.chosen":
      case "run.admitted":
      case "run.closed":
      case "run.confirmed":
      case "run.expired":
      case "run.expiring":
      case "run.finished":
      case "run.paused":
      case "run.queued":
      case "run.resumed":
      case "run.waiting":
      case "step.ended":
      case "summary":
      case "tool.started":
      case "work.left":
      case "work.retried":
      case "workspace.busy":
        break;
      default:
        event satisfies never;
    }
  }

  #addCall({ call, reply, step }: Of<"call.ended">): void {
    const role = this.#callers.get(call);
    if (!reply || role === undefined) return;
    const key = step ? branchOf(step, 1) : `caller ${role}`;
    let exchange = this.#open.get(key);
    if (!exchange) {
      const work = step && this.#workOf(step.turn);
      const unmarked = { isCandidate: false, isAbandoned: false };
      exchange = { run: this.#run, role, match: step?.match, calls: [], work, ...unmarked };
      this.#open.set(key, exchange);
      this.exchanges.push(exchange);
      work?.exchanges.push(exchange);
    }
    exchange.calls.push({ seq: call, reply, toolFailed: false, changedFiles: false });
  }

  #addToolResult({ step, result }: Of<"tool.ended">): void {
    const { failed, check, fork, checkpoint = this.#checkpoint } = result;
    const exchange = this.#exchangeAround(step);
    const call = exchange?.calls.at(-1);
    if (call && failed) call.toolFailed = true;
    if (call && checkpoint !== this.#checkpoint) call.changedFiles = true;
    if (exchange && fork) exchange.isCandidate = true;
    if (check) this.#workOf(step.turn).testsPassed = check.passed;
    this.#checkpoint = checkpoint;
  }

  #addMessage({ message, step, seq }: Of<"message">): void {
    if (!step || message.person) return;
    const work = this.#workOf(step.turn);
    work.messageIds.push(message.id);
    // What an action posts on its way is a step of its own branch; its result is a step of the turn.
    if (step.key.includes(".")) return;
    const { from: role, causeBy: action, quiet = false, verdict } = message;
    work.result = { seq, role, action, quiet, verdict };
    this.works.push(work);
    this.#workByTurn.delete(step.turn);
  }

  #abandon(branch: string): void {
    for (const [key, exchange] of this.#open) {
      if (!key.startsWith(branch)) continue;
      this.#open.delete(key);
      if (!exchange.work?.result) exchange.isAbandoned = true;
    }
  }

  /** A tool that a model called runs in a branch of the exchange's branch. */
  #exchangeAround(step: StepRef | undefined): Exchange | undefined {
    return step && this.#open.get(branchOf(step, 2));
  }

  #workOf(turn: number): Work {
    const work = this.#workByTurn.get(turn) ?? {
      run: this.#run,
      round: this.#round,
      exchanges: [],
      messageIds: [],
    };
    this.#workByTurn.set(turn, work);
    return work;
  }
}

/** Such as `3/0.1.`, which is one level above the step `0.1.4` of turn 3. */
function branchOf({ turn, key }: StepRef, levels: number): string {
  return `${turn}/${key.split(".").slice(0, -levels).join(".")}.`;
}
