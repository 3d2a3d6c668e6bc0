import type { PostRecord } from "../../ports/store.ts";
import type { Logged } from "../../team/log/events.ts";
import type { Run, ThreadState } from "../../team/log/state.ts";
import type { Entry, Parts } from "../render/parts.ts";
import { attemptsOf, isDropped } from "../send/attempts.ts";
import type { BackgroundTasks } from "../send/background.ts";
import type { Sender } from "../send/post-once.ts";
import { bestEffort } from "../send/retry.ts";
import { recordedIds } from "../send/stray-remover.ts";
import { Card, cardKey } from "./card.ts";

/** Starts the key of a record that says: this event's post still has its buttons. */
const SPENT = "spent-";

type Keyed = PostRecord & { key: string };

/** Updates cards and removes spent buttons. Each job has a record, so that the next runner can finish it. */
export class PostUpdater {
  readonly #sender: Sender;
  readonly #background: BackgroundTasks;
  readonly #parts: Parts;
  readonly #state: ThreadState;
  readonly #cards = new Map<Run, Card>();
  /** For a card that has yet to be posted or found. */
  readonly #heard = new Map<Run, string>();
  readonly #spent = new Set<number>();

  constructor(sender: Sender, background: BackgroundTasks, parts: Parts, state: ThreadState) {
    this.#sender = sender;
    this.#background = background;
    this.#parts = parts;
    this.#state = state;
  }

  /** Takes up what earlier runners have left undone. */
  async recover(log: Entry[]): Promise<void> {
    const { held } = this.#sender;
    const records = await held.postsIn(["sending", "doubted", "live"]);
    const entryAt = (seq?: number): Entry | undefined => log.find(({ event }) => event.seq === seq);
    for (const record of records) {
      if (record.state === "live") await this.#recoverLive(record);
      if (record.state === "doubted") await this.#recoverDoubted(record, entryAt);
      const spent = record.key.startsWith(SPENT) && entryAt(Number(record.key.slice(SPENT.length)));
      if (spent) await this.removeButtons(spent.event);
    }
    const { runs } = this.#state;
    // The run before the current one may have ended just before the last runner did.
    const mayBeBehind = (run: Run, index: number): boolean =>
      index >= runs.length - 2 || records.some(({ key }) => key === cardKey(run));
    for (const run of runs.filter(mayBeBehind)) {
      const entry = entryAt(run.cardSeq);
      const [part] = entry ? await this.#parts.of(entry) : [];
      this.followCard(run, part && (await held.post(part.key)));
    }
  }

  /** `posted` is the record of the card's post. */
  followCard(run: Run, posted: PostRecord | undefined): void {
    const messageId = posted?.messageId;
    if (!messageId || isDropped(posted)) return;
    void this.#background.start(async () => {
      const record = await this.#sender.held.post(cardKey(run));
      if (this.#cards.has(run)) return;
      const card = new Card(this.#sender, this.#background, {
        state: this.#state,
        run,
        messageId,
        record,
      });
      this.#cards.set(run, card);
      const heard = this.#heard.get(run);
      if (heard) card.showHeard(heard);
      else card.refresh();
    });
  }

  showHeard(run: Run, text: string): void {
    this.#heard.set(run, text);
    this.#cards.get(run)?.showHeard(text);
  }

  refreshCards(): void {
    for (const run of this.#state.runs.slice(-2)) this.#cards.get(run)?.refresh();
  }

  /** Resolves once the job is recorded. A failure does no harm, as a press of a spent button is refused. */
  async removeButtons(event: Logged): Promise<void> {
    const { chat, held, pacer } = this.#sender;
    if (this.#spent.has(event.seq)) return;
    this.#spent.add(event.seq);
    const key = SPENT + event.seq;
    await held.savePost(key, { state: "sending" });
    void this.#background.start(async () => {
      const part = (await this.#parts.of({ event })).find(({ buttons }) => buttons?.length);
      const record = part && (await held.post(part.key));
      const messageId = record?.state !== "dropped" && record?.messageId;
      if (part && messageId) {
        const bare = { ...part, buttons: [] };
        await bestEffort(this.#sender, "remove spent buttons", async () => {
          await pacer.awaitRoom("edit", bare);
          await pacer.write("edit", bare, () => chat.edit(held.thread.address, messageId, bare));
        });
      }
      await held.forgetPost(key);
    });
  }

  async #recoverDoubted(
    record: Keyed,
    entryAt: (seq?: number) => Entry | undefined,
  ): Promise<void> {
    const { held, strays } = this.#sender;
    const attempts = attemptsOf(record);
    const entry = entryAt(attempts?.seq);
    const parts = entry ? await this.#parts.of(entry) : [];
    const part = attempts?.remark ?? parts.find(({ key }) => key === record.key);
    if (attempts && part) strays.sweepCopies(part, record, attempts);
    else await held.savePost(record.key, { state: "sent", messageId: record.messageId });
  }

  async #recoverLive(record: Keyed): Promise<void> {
    const { held, strays } = this.#sender;
    const { key, messageId } = record;
    const attempts = attemptsOf(record);
    const persona = attempts && this.#parts.personaAt(attempts.seq ?? 0, attempts.role);
    const hasBecomePost = messageId !== undefined && (await recordedIds(held)).has(messageId);
    if (!persona || hasBecomePost) await held.forgetPost(key);
    else if (messageId) strays.removeLive(key, messageId, persona);
    else strays.sweepBegun(key, record, attempts, persona);
  }
}
