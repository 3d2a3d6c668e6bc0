import { createHash } from "node:crypto";
import type { Post } from "../../ports/chat.ts";
import { type PostRecord, ThreadLost } from "../../ports/store.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import { scaled } from "../../team/util/timing.ts";
import { renderCard } from "../render/render.ts";
import type { BackgroundTasks } from "../send/background.ts";
import type { Sender } from "../send/post-once.ts";
import { bestEffort, isUncertain, pause, SWEEPS_MS } from "../send/retry.ts";

/** Starts `shown` in a record when an uncertain edit may still overwrite a later one. Its time follows. */
const DOUBTED = "doubted:";
/** After a successful write to the store, no other process can take the thread for this long. */
const SURELY_HELD_MS = 3000;

/** The key of the record of a card's edits. It is `sending` while the card may be behind. */
export function cardKey(run: Run): string {
  return `card-${run.id}`;
}

/** Keeps a run's card at its latest value. Changes that come faster than edits may are merged. */
export class Card {
  readonly #sender: Sender;
  readonly #background: BackgroundTasks;
  readonly #state: ThreadState;
  readonly #run: Run;
  readonly #messageId: string;
  #record: PostRecord | undefined;
  /** A digest of what the platform shows, when that is known. */
  #shown: string | undefined;
  #isBusy = false;
  #nextEditAt = 0;
  /** A last line that acknowledges a person's message, while the run lasts. */
  #heard = "";
  /** Aborted while a person waits to see that line. */
  #skipWait = new AbortController();
  #uncertainEdits = 0;
  #savedAt = 0;
  /** The run's status when an edit was refused. Another is tried when that has changed. */
  #refusedAt: Run["status"] | undefined;

  constructor(
    sender: Sender,
    background: BackgroundTasks,
    card: { state: ThreadState; run: Run; messageId: string; record: PostRecord | undefined },
  ) {
    this.#sender = sender;
    this.#background = background;
    this.#state = card.state;
    this.#run = card.run;
    this.#messageId = card.messageId;
    this.#record = card.record;
    if (card.record?.state === "sent") this.#shown = card.record.shown;
    const { shown = "" } = card.record ?? {};
    if (shown.startsWith(DOUBTED)) this.#recheck(undefined, Number(shown.slice(DOUBTED.length)));
  }

  refresh(): void {
    if (this.#isBusy || this.#refusedAt === this.#run.status) return;
    this.#isBusy = true;
    void this.#background.start(async () => {
      try {
        while (this.#refusedAt !== this.#run.status && (this.#isBehind() || this.#isUnsaved()))
          await (this.#isBehind() ? this.#catchUp() : this.#save("sent", this.#shown));
      } finally {
        this.#isBusy = false;
      }
    });
  }

  /** This edit does not wait for the least time between two. */
  showHeard(text: string): void {
    this.#heard = `\n${text}`;
    this.#skipWait.abort();
    this.refresh();
  }

  #isBehind(): boolean {
    return this.#shown !== digest(this.#current());
  }

  /** While the team works another change comes soon, so the record is saved only at rest. */
  #isUnsaved(): boolean {
    return this.#isAtRest() && this.#uncertainEdits === 0 && this.#record?.state !== "sent";
  }

  #isAtRest(): boolean {
    return this.#run.status !== "running" || Boolean(this.#run.isQueued);
  }

  #current(state = this.#state, run = this.#run): Post {
    const context = { thread: this.#sender.held.thread, state, run };
    const card = renderCard(context);
    const text = run.status === "finished" ? card.text : card.text + this.#heard;
    return { key: String(this.#run.cardSeq), ...card, text, files: undefined };
  }

  async #catchUp(): Promise<void> {
    const { chat, pacer, signal } = this.#sender;
    if (this.#record?.state !== "sending") await this.#save("sending");
    const skipWait = this.#skipWait.signal;
    await pause(this.#nextEditAt - Date.now(), AbortSignal.any([signal, skipWait])).catch(() =>
      signal.throwIfAborted(),
    );
    let { status } = this.#run;
    const isEdited = await bestEffort(this.#sender, "edit the card", async () => {
      await pacer.awaitRoom("edit", this.#current(), () => this.#isAtRest() || skipWait.aborted);
      await this.#checkStillHeld();
      if (this.#skipWait.signal.aborted) this.#skipWait = new AbortController();
      status = this.#run.status;
      await this.#edit(this.#current()).finally(() => this.#undoIfLost());
    });
    this.#refusedAt = isEdited ? undefined : status;
    this.#nextEditAt = Date.now() + scaled(chat.editIntervalMs);
  }

  /** A worker that was frozen must not put an old value over the new runner's. */
  async #checkStillHeld(): Promise<void> {
    if (Date.now() - this.#savedAt > SURELY_HELD_MS)
      await this.#save("sending", this.#record?.shown);
  }

  /** If the thread was taken during the edit, this puts the current value back. */
  async #undoIfLost(): Promise<void> {
    const { chat, held, storedState } = this.#sender;
    try {
      await this.#checkStillHeld();
    } catch (error) {
      if (!(error instanceof ThreadLost)) throw error;
      const state = await storedState();
      const run = state.runs.find(({ id }) => id === this.#run.id);
      const card = run && this.#current(state, run);
      if (card) await chat.edit(held.thread.address, this.#messageId, card).catch(() => undefined);
      throw error;
    }
  }

  async #edit(card: Post): Promise<void> {
    const { chat, held, pacer } = this.#sender;
    const isFinal = this.#run.status === "finished" && this.#run.calls.size === 0;
    try {
      await pacer.write("edit", card, () => chat.edit(held.thread.address, this.#messageId, card));
      this.#shown = digest(card);
    } catch (error) {
      if (isUncertain(error) && !isFinal) {
        const now = Date.now();
        this.#recheck(digest(card), now);
        await this.#save("sending", DOUBTED + now);
      }
      throw error;
    }
  }

  /** An edit that lands late puts its old value back, so a newer one is written again at each sweep. */
  #recheck(value: string | undefined, since: number): void {
    this.#uncertainEdits++;
    void this.#background.start(async () => {
      for (const ms of SWEEPS_MS) {
        await pause(since + scaled(ms) - Date.now(), this.#sender.signal);
        if (this.#shown !== value) this.#shown = undefined;
        this.refresh();
      }
      this.#uncertainEdits--;
      this.refresh();
    });
  }

  async #save(state: "sending" | "sent", shown?: string): Promise<void> {
    const now = Date.now();
    this.#record = { state, shown };
    await this.#sender.held.savePost(cardKey(this.#run), this.#record);
    this.#savedAt = now;
  }
}

function digest(card: Post): string {
  return createHash("sha256").update(JSON.stringify(card)).digest("base64url").slice(0, 12);
}
