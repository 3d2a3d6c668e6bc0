import type { Persona, Post } from "../../ports/chat.ts";
import type { Logged } from "../../team/log/events.ts";
import { currentRun, type ThreadState } from "../../team/log/state.ts";
import { type LiveContext, LiveMessage } from "./live-message.ts";

interface Reply {
  role: string;
  turn: number;
  message: LiveMessage;
  /** Its model call is over, so more text is another call's. */
  isWritten?: boolean;
  /** The position of the message that it is to become. */
  postedAs?: number;
}

/** Decides which reply of a thread is shown as it is written, and what becomes of it. */
export class LiveReplyTracker {
  readonly #context: LiveContext;
  readonly #state: ThreadState;
  /** The roles of the calls under way. */
  readonly #callers = new Map<number, string>();
  /** Turns that have had a live reply removed. They stream no more, or a tool loop would flicker. */
  readonly #unstreamed = new Set<number>();
  #reply: Reply | undefined;
  #lastRemoved: LiveMessage | undefined;

  constructor(context: LiveContext, state: ThreadState) {
    this.#context = context;
    this.#state = state;
  }

  /** `text` is all of the reply so far, not yet redacted. */
  show(persona: Persona, text: string): void {
    const role = persona.name;
    const reply = this.#reply;
    if (reply && (reply.role !== role || reply.postedAs)) return;
    if (reply && !reply.isWritten && reply.message.text.startsWith(text)) return;
    if (reply && (reply.isWritten || !text.startsWith(reply.message.text))) this.#remove();
    const open = [...(currentRun(this.#state)?.open.values() ?? [])];
    const turn = open.find((each) => each.role === role)?.id;
    if (turn === undefined || this.#unstreamed.has(turn)) return;
    this.#reply ??= { role, turn, message: new LiveMessage(this.#context, persona) };
    this.#reply.message.update(text);
  }

  see(event: Logged): void {
    switch (event.type) {
      case "call.started":
        this.#callers.set(event.seq, event.role);
        break;
      case "call.ended":
        this.#endCall(event.call, Boolean(event.error || event.reply?.toolCalls.length));
        break;
      case "message":
        if (!event.message.person && !event.message.unposted)
          this.#claim(event.message.from, event.seq);
        break;
      case "turn.ended":
      case "turn.restarted":
        if (this.#reply?.turn === event.turn) this.#giveUp();
        break;
      case "run.paused":
      case "run.waiting":
      case "run.finished":
        this.#giveUp();
        break;
      case "answered":
      case "ask.kept":
      case "budget.set":
      case "changes.invited":
      case "feedback":
      case "files.attached":
      case "files.merged":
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
      case "run.queued":
      case "run.resumed":
      case "run.started":
      case "step.ended":
      case "summary":
      case "team.chosen":
      case "tool.ended":
      case "tool.started":
      case "work.left":
      case "work.retried":
      case "workspace.busy":
        break;
      default:
        event satisfies never;
    }
  }

  /** Call before any post. Gives the live message's id if that has become this part of the event `seq`. */
  async completeOrRemove(part: Post, seq?: number): Promise<string | undefined> {
    const reply = this.#reply;
    if (!reply?.message.hasBegun) return undefined;
    if (seq === undefined || reply.postedAs !== seq) {
      this.#remove();
      return undefined;
    }
    this.#reply = undefined;
    return this.#context.sender.strays.waitsFor(reply.message.complete(part));
  }

  /** Nothing more can be posted for now. */
  abandon(): void {
    this.#remove();
  }

  /** Resolves once no reply that was cut short is left in the thread, as far as we know its id. */
  async withdraw(): Promise<void> {
    this.#giveUp();
    await this.#lastRemoved?.written();
    await this.#context.sender.strays.awaitLiveRemovals();
  }

  #endCall(call: number, isDiscarded: boolean): void {
    const role = this.#callers.get(call);
    this.#callers.delete(call);
    const reply = this.#reply;
    if (!reply || reply.role !== role || reply.postedAs || reply.isWritten) return;
    if (isDiscarded || !reply.message.hasBegun) this.#remove();
    else reply.isWritten = true;
  }

  #claim(role: string, seq: number): void {
    const reply = this.#reply;
    if (reply?.role !== role || reply.postedAs) return;
    if (!reply.message.hasBegun) {
      this.#remove();
      return;
    }
    reply.postedAs = seq;
    reply.message.freeze();
  }

  #giveUp(): void {
    if (!this.#reply?.postedAs) this.#remove();
  }

  #remove(): void {
    const reply = this.#reply;
    this.#reply = undefined;
    if (reply?.message.hasBegun && !reply.postedAs) this.#unstreamed.add(reply.turn);
    if (reply?.message.hasBegun) this.#lastRemoved = reply.message;
    reply?.message.discard();
  }
}
