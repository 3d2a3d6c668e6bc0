import { LRUCache } from "lru-cache";
import type { Thread } from "../../ports/store.ts";
import type { Logged, StepRef } from "../../team/log/events.ts";
import type { Run } from "../../team/log/state.ts";
import type { Usage } from "../../team/model.ts";

interface Timed {
  role: string;
  /** The model's or the tool's. */
  name: string;
  failed: boolean;
  /** Left out when it began in a process that is gone. */
  startedAt: number | undefined;
  endedAt: number;
}

/** A call that has ended, without its content. */
export type Call =
  (Timed & { kind: "model"; usage: Usage | undefined; usd: number }) | (Timed & { kind: "tool" });

/** Follows the events of one thread's run. */
export type Watcher = (seen: { event: Logged; thread: Thread; run: Run; call?: Call }) => void;

const UNKNOWN = "unknown";

/** Joins the end of each model or tool call to its start. */
export class Calls {
  /** Bounded, because a call that began here may end in another process. */
  readonly #open = new LRUCache<string, { role: string; name: string; at: number }>({
    max: 10_000,
  });

  /** Gives the call that this event ends. */
  follow(event: Logged, { id }: Thread): Call | undefined {
    const { at } = event;
    const toolKey = ({ turn, key }: StepRef): string => `${id}/${turn}/${key}`;
    switch (event.type) {
      case "call.started":
        this.#open.set(`${id}/${event.seq}`, { role: event.role, name: event.model, at });
        return undefined;
      case "tool.started":
        this.#open.set(toolKey(event.step), { role: event.role, name: event.tool, at });
        return undefined;
      case "call.ended": {
        const timed = this.#end(`${id}/${event.call}`, at, event.error !== undefined);
        return { ...timed, kind: "model", usage: event.usage, usd: event.spend.usd };
      }
      case "tool.ended":
        return { ...this.#end(toolKey(event.step), at, !!event.result.failed), kind: "tool" };
      case "answered":
      case "ask.kept":
      case "budget.set":
      case "changes.invited":
      case "feedback":
      case "files.attached":
      case "files.merged":
      case "message":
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
      case "question":
      case "repo.chosen":
      case "route":
      case "run.admitted":
      case "run.closed":
      case "run.confirmed":
      case "run.expired":
      case "run.expiring":
      case "run.finished":
      case "run.paused":
      case "run.queued":
      case "run.resumed":
      case "run.started":
      case "run.waiting":
      case "step.ended":
      case "summary":
      case "team.chosen":
      case "turn.ended":
      case "turn.restarted":
      case "work.left":
      case "work.retried":
      case "workspace.busy":
        return undefined;
      default:
        event satisfies never;
    }
  }

  #end(key: string, endedAt: number, failed: boolean): Timed {
    const { role = UNKNOWN, name = UNKNOWN, at } = this.#open.get(key) ?? {};
    this.#open.delete(key);
    return { role, name, failed, startedAt: at, endedAt };
  }
}
