import { setMaxListeners } from "node:events";
import { ChatError, type LiveReplies, type Persona, type Post } from "../ports/chat.ts";
import type { PostRecord, Store } from "../ports/store.ts";
import type { TeamDefinition } from "../team/definitions.ts";
import { beginsWork, type Logged } from "../team/log/events.ts";
import { fold } from "../team/log/fold.ts";
import { currentRun, type ThreadState } from "../team/log/state.ts";
import { LiveReplyTracker } from "./live/live-replies.ts";
import { safeSoFar } from "./live/safe-so-far.ts";
import { type Entry, Parts, textOnly } from "./render/parts.ts";
import { renderHaltNotice } from "./render/render.ts";
import { SpentButtons } from "./render/spent-buttons.ts";
import { titleOf } from "./render/status.ts";
import { isDropped } from "./send/attempts.ts";
import { BackgroundTasks } from "./send/background.ts";
import type { Destination } from "./send/destination.ts";
import { apologyFor } from "./send/fallbacks.ts";
import { Pacer } from "./send/pacer.ts";
import { postOnce, type Sender } from "./send/post-once.ts";
import { withRetries } from "./send/retry.ts";
import { StrayRemover } from "./send/stray-remover.ts";
import { acknowledge } from "./updates/acknowledge.ts";
import { PostUpdater } from "./updates/post-updater.ts";

/** How often the delivered position is saved. Each post has its own record, so this only shortens a restart. */
const POSTS_PER_MARK = 20;
/** When `finish` or `stop` would be answered later than this, a notice is posted ahead of the backlog. */
const LONG_LAG_MS = 5000;

export interface DeliveryPorts {
  store: Pick<Store, "adjust" | "events">;
  teams: Map<string, TeamDefinition>;
  settings: { liveReplies: boolean; secrets: string[] };
  redact(text: string): string;
}

type Queued = Entry & { spent: Logged[] };

/** Follows a thread's log and posts what it shows, in order. */
export class Delivery {
  readonly #ports: DeliveryPorts;
  readonly #state: ThreadState;
  readonly #sender: Sender;
  readonly #background: BackgroundTasks;
  readonly #parts: Parts;
  readonly #updater: PostUpdater;
  readonly #live: LiveReplyTracker | undefined;
  readonly #buttons = new SpentButtons();
  readonly #queue: Queued[] = [];
  #recovery: Promise<void> | undefined;
  #hasFlushed = false;
  #lastId: string | undefined;
  #unmarked = { seq: 0, posts: 0 };
  /** A person's `finish` or `stop` whose answer is still in the queue. */
  #halt: { seq: number; text: string } | undefined;

  constructor(ports: DeliveryPorts, destination: Destination, state: ThreadState) {
    this.#ports = ports;
    this.#state = state;
    this.#lastId = destination.held.delivered.messageId;
    // Each sweep and each uncertain edit listens to this signal, and an outage causes many.
    setMaxListeners(0, destination.signal);
    this.#background = new BackgroundTasks(destination.signal);
    const pacer = new Pacer(destination, ports.store);
    const strays = new StrayRemover(destination, pacer, this.#background);
    const storedState = async (): Promise<ThreadState> =>
      fold(await ports.store.events(destination.held.thread.id));
    this.#sender = { ...destination, pacer, strays, storedState };
    this.#parts = new Parts(destination.chat, ports.teams, destination.held, state);
    this.#updater = new PostUpdater(this.#sender, this.#background, this.#parts, state);
    const { live } = destination.chat;
    this.#live = live && ports.settings.liveReplies ? this.#watchReplies(live) : undefined;
  }

  /** Takes all of a reply's text so far, unredacted. Undefined where replies are only shown whole. */
  get showDraft(): ((persona: Persona, text: string) => void) | undefined {
    const { chat, held } = this.#sender;
    if (this.#live) return (persona, text) => this.#live?.show(persona, text);
    if (!chat.draft) return undefined;
    return (persona, text) => {
      const safe = this.#safeSoFar(text);
      if (safe) chat.draft?.(held.thread.address, persona, safe);
    };
  }

  /** Resolves when nothing is left to sweep, remove or edit, or after the abort when nothing is under way. */
  settle(): Promise<void> {
    return this.#background.idle();
  }

  /** For a shutdown, once the team has stopped: removes a live reply that will not be finished. */
  async withdrawLive(): Promise<void> {
    await this.#live?.withdraw();
  }

  /** The first call brings the whole log so far. */
  add(events: Logged[]): void {
    const entries = events.map((event) => {
      const { pausedBy } = this.#buttons;
      return { event, pausedBy, spent: this.#buttons.after(event) };
    });
    for (const entry of entries) {
      const { event } = entry;
      if (event.seq <= this.#sender.held.delivered.seq) continue;
      this.#queue.push(entry);
      this.#live?.see(event);
      const text = renderHaltNotice(event);
      if (text) this.#halt = { seq: event.seq, text };
      if (event.type === "run.resumed" || event.type === "run.started") this.#halt = undefined;
    }
    // What an earlier runner logged is too old to acknowledge.
    for (const event of this.#recovery ? events : []) {
      if (event.type !== "message" || !event.message.person) continue;
      void this.#background.start(() =>
        acknowledge(this.#sender, this.#state, { ...event.message, seq: event.seq }, (run, text) =>
          this.#updater.showHeard(run, text),
        ),
      );
    }
    this.#recovery ??= this.#background.start(async () => {
      if (entries.length > 0) await this.#updater.recover(entries);
    });
    this.#updater.refreshCards();
  }

  /** Rejects with a ChatError when the thread is closed to us. What is left waits for the next runner. */
  async flush(): Promise<void> {
    if (!this.#hasFlushed) {
      this.#hasFlushed = true;
      // These include any post that the last runner was sending, which a sweep must not remove as a copy.
      await this.#sender.strays.waitsFor(this.#deliverUpTo(this.#state.seq));
    }
    await this.#deliverUpTo(Number.POSITIVE_INFINITY);
    if (currentRun(this.#state)?.status !== "running") await this.#mark();
  }

  async #deliverUpTo(seq: number): Promise<void> {
    await this.#recovery;
    this.#background.throwIfFailed();
    try {
      for (let [next] = this.#queue; next && next.event.seq <= seq; [next] = this.#queue) {
        await this.#deliver(next);
        this.#queue.shift();
        if (this.#unmarked.posts >= POSTS_PER_MARK) await this.#mark();
      }
    } catch (error) {
      if (error instanceof ChatError) this.#live?.abandon();
      throw error;
    }
  }

  async #deliver(entry: Queued): Promise<void> {
    const { event, spent } = entry;
    const run = beginsWork(event) ? this.#parts.runAt(event.seq) : undefined;
    if (run) await this.#openThread(run.id, titleOf(this.#state, run));
    if (event.type === "notice" && event.title) await this.#openThread(event.seq, event.title);
    const parts = await this.#parts.of(entry);
    for (const [index, part] of parts.entries()) {
      await this.#postHaltNotice(event.seq, parts.length - index);
      const record = await this.#postInOrder(part, event.seq);
      // If the platform refuses the files, the text is still posted.
      const text = isDropped(record) && textOnly(part);
      if (text) await this.#postInOrder(text, event.seq);
      if (run && index === 0) this.#updater.followCard(run, record);
    }
    for (const earlier of spent) await this.#updater.removeButtons(earlier);
    const posts = this.#unmarked.posts + parts.length + spent.length;
    this.#unmarked = { seq: event.seq, posts };
  }

  async #postInOrder(part: Post, seq: number): Promise<PostRecord> {
    const record = await this.#post(part, seq);
    if (!part.inChannel) this.#lastId = record.messageId ?? this.#lastId;
    return record;
  }

  async #mark(): Promise<void> {
    const { seq, posts } = this.#unmarked;
    if (posts === 0) return;
    await this.#sender.held.saveDelivered(seq, this.#lastId);
    this.#unmarked = { seq, posts: 0 };
  }

  /** With no `seq`, it is a system notice. Lookups never use it as an anchor. */
  async #post(part: Post, seq?: number): Promise<PostRecord> {
    const { held, logger } = this.#sender;
    const messageId = await this.#live?.completeOrRemove(part, seq);
    if (messageId) return { state: "sent", messageId };
    const remark = seq === undefined ? part : undefined;
    try {
      return await postOnce(this.#sender, part, { seq, remark, after: this.#lastId });
    } catch (error) {
      if (!(error instanceof ChatError)) throw error;
      const isThisPostOnly =
        error.fault === "rejected" || part.inChannel || (error.fault === "setup" && part.files);
      if (!isThisPostOnly) throw error;
      logger.error({ thread: held.thread.id }, `A post was refused: ${error.message}`);
      if (!remark && !part.inChannel)
        await this.#post({ key: `${part.key}-refused`, text: apologyFor(part, error.message) });
      await held.savePost(part.key, { state: "dropped" });
      return { state: "dropped" };
    }
  }

  async #postHaltNotice(seq: number, partsLeft: number): Promise<void> {
    const halt = this.#halt;
    if (!halt || halt.seq <= seq) return;
    const rolePosts = this.#queue.filter(
      ({ event }) =>
        event.type === "message" &&
        !event.message.person &&
        event.seq > seq &&
        event.seq < halt.seq,
    );
    if ((partsLeft + rolePosts.length) * this.#sender.pacer.lastWaitMs < LONG_LAG_MS) return;
    this.#halt = undefined;
    await this.#post({ key: `${halt.seq}-early`, text: halt.text });
  }

  async #openThread(seq: number, title: string): Promise<void> {
    const { chat, held } = this.#sender;
    try {
      await withRetries(this.#sender, () => chat.openThread(held.thread.address, title));
    } catch (error) {
      if (error instanceof ChatError) {
        const text = `I cannot open a thread for this task: ${error.message}`;
        await this.#post({ key: `${seq}-unopened`, text, inChannel: true });
      }
      throw error;
    }
  }

  #safeSoFar(text: string): string {
    return safeSoFar(text, this.#ports.settings.secrets, this.#ports.redact);
  }

  #watchReplies(live: LiveReplies): LiveReplyTracker {
    const state = this.#state;
    const sender = this.#sender;
    return new LiveReplyTracker(
      {
        sender,
        live,
        background: this.#background,
        safeSoFar: (text) => this.#safeSoFar(text),
        position: () => {
          if (this.#queue.length > 0 || sender.strays.hasLiveLeftovers) return undefined;
          return { seq: state.seq, after: this.#lastId };
        },
      },
      state,
    );
  }
}
