import type { HeldThread, Mail } from "../../ports/store.ts";
import type { Environment } from "../../team/log/environment.ts";
import type { Event } from "../../team/log/events.ts";
import { currentRun } from "../../team/log/state.ts";
import type { Host } from "../host.ts";
import { catchUp } from "../intake/catch-up.ts";
import { failWrapUp, isWrappingUp } from "../wrap-up.ts";
import { applyClosure } from "./closure.ts";
import { hurriedByHalts } from "./halts.ts";
import { openMail } from "./prepare-item.ts";

const NEVER = Number.POSITIVE_INFINITY;
const LATE_MS = 2000;
const COMPARE_AGAIN_MS = 60_000;

interface Entry {
  id: number;
  mail: Mail;
}

/** Moves what waits in a thread's inbox into its log. */
export class Mailroom {
  readonly #host: Host;
  readonly #held: HeldThread;
  readonly #env: Environment;
  readonly #life: AbortSignal;
  /** Mail has come since the holder began, so someone is waiting for this thread. */
  isCalledFor = false;
  /** When the thread is next to be compared with the platform's, unasked. */
  #compareAt = NEVER;

  constructor(host: Host, held: HeldThread, env: Environment, life: AbortSignal) {
    this.#host = host;
    this.#held = held;
    this.#env = env;
    this.#life = life;
    const run = currentRun(env.state);
    // Whatever ended the last holder in the middle of a run may have cost events too.
    if (host.chat.archive && run?.status === "running" && !run.isQueued) this.#compareAt = 0;
  }

  /** `onMail` runs before each entry is logged. */
  async read(onMail: () => void): Promise<void> {
    const { state } = this.#env;
    for (let isMore = true; isMore && !this.#mustWait; ) {
      let entries = await this.#held.inbox();
      if (this.#isComparisonDue || entries.some(({ mail }) => mail.kind === "catchUp")) {
        await this.#catchUp(entries);
        entries = await this.#held.inbox();
      }
      isMore = this.#isComparisonDue;
      for (const entry of inOrderOfWriting(entries)) {
        if (this.#mustWait) return;
        const runs = state.runs.length;
        isMore ||= entry.mail.kind === "catchUp";
        await this.#open(entry, onMail);
        if (state.runs.length > runs && this.#mayHaveMissed(entry.mail)) {
          await this.#catchUp(await this.#held.inbox(), currentRun(state)?.task);
          isMore = true;
          break;
        }
      }
    }
  }

  /** Nobody catches a finished thread up after a gap, and a mention that comes late may have replies. */
  #mayHaveMissed(task: Mail): boolean {
    const isLate =
      task.kind === "message" && (task.isMissed || Date.now() - (task.at ?? Date.now()) > LATE_MS);
    return this.#host.chat.archive !== undefined && (isLate || this.#env.state.runs.length > 1);
  }

  get #isComparisonDue(): boolean {
    return this.#compareAt <= Date.now();
  }

  /** A follow-up starts after the handover or the publication, unless those wait out an outage. */
  get #mustWait(): boolean {
    const run = currentRun(this.#env.state);
    return this.#life.aborted || (isWrappingUp(run) && !run?.outage);
  }

  /** A run that is still wrapping up gives way to a follow-up, which delivers its work too. */
  #givingWay(events: Event[]): Event[] {
    const run = currentRun(this.#env.state);
    if (!run || !isWrappingUp(run) || !events.some(({ type }) => type === "run.started"))
      return events;
    return [failWrapUp(run, "a follow-up began while I waited for the repository."), ...events];
  }

  async #open({ id, mail }: Entry, onMail: () => void): Promise<void> {
    if (mail.kind === "catchUp") return;
    const { state } = this.#env;
    const decide =
      mail.kind === "closed"
        ? () => applyClosure(state, mail)
        : await openMail({ host: this.#host, held: this.#held, state, hurry: this.#life }, mail);
    // Mail that a shutdown cut short stays in the inbox, for the next holder to open afresh.
    if (this.#life.aborted) return;
    if (mail.kind !== "closed" && mail.kind !== "reaction") onMail();
    await this.#env.append(() => this.#givingWay(decide()), { consumes: id });
  }

  /** Settles the requests among the entries with one look, unless a `stop` or `finish` cuts it short. */
  async #catchUp(entries: Entry[], newest?: string): Promise<void> {
    const { state } = this.#env;
    const mails = entries.map(({ mail }) => mail);
    const unread = mails.filter((mail) => mail.kind === "message");
    const requests = mails.filter((mail) => mail.kind === "catchUp");
    const since = requests.reduce((first, mail) => Math.min(first, mail.since), Date.now());
    const isUrgent = (): boolean =>
      this.isCalledFor || mails.length > requests.length || currentRun(state)?.status === "running";
    const comparison = {
      host: this.#host,
      held: this.#held,
      state,
      unread,
      newest,
      since,
      isUrgent,
    };
    const isDone = await this.#hurried((signal) =>
      catchUp({ ...comparison, signal }).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      }),
    );
    if (isDone === undefined) {
      this.#compareAt = 0;
      return;
    }
    this.#compareAt = isDone ? NEVER : Date.now() + COMPARE_AGAIN_MS;
    for (const { id, mail } of entries) {
      if (mail.kind === "catchUp") await this.#env.append(() => [], { consumes: id });
    }
  }

  #hurried<T>(work: (hurry: AbortSignal) => Promise<T>): Promise<T> {
    return hurriedByHalts(this.#held, (halted) => work(AbortSignal.any([halted, this.#life])));
  }
}

/** A message that was caught up on, or overtaken, goes ahead of those that were written after it. */
function inOrderOfWriting(entries: Entry[]): Entry[] {
  let latest = 0;
  const timed = entries.map((entry) => {
    const written = entry.mail.kind === "message" ? entry.mail.at : undefined;
    latest = Math.max(latest, written ?? 0);
    return { entry, at: written ?? latest };
  });
  return timed.sort((a, b) => a.at - b.at).map(({ entry }) => entry);
}
