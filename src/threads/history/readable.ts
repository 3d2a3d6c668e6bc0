import type { PastMessage } from "../../ports/channel-reader.ts";
import { CutShort, patientCheck, Unchecked, visitorOf } from "../access/lookups.ts";
import { isAdmitted } from "../access/policy.ts";
import type { Host } from "../host.ts";
import { isAside, withNames } from "../parsing/mentions.ts";

/** A message from outside the thread, with all that roles may read of it. */
export interface Readable extends PastMessage {
  content: string;
}

/** Leaves out asides, and the words of people who are not admitted in a channel. */
export class ReadableFilter {
  /** Some authors could not be looked up, so their messages were left out too. */
  hasUnchecked = false;
  readonly #host: Host;
  readonly #channel: string;
  readonly #signal: AbortSignal;
  readonly #admitted = new Map<string, boolean>();

  constructor(host: Host, channel: string, signal: AbortSignal) {
    this.#host = host;
    this.#channel = channel;
    this.#signal = signal;
  }

  async keep(messages: PastMessage[]): Promise<Readable[]> {
    const kept: Readable[] = [];
    for (const message of messages) {
      if (!message.isOurs && !(await this.#isHeard(message))) continue;
      // Before it is searched, or a search would tell whether a secret begins with its words.
      kept.push({ ...message, content: this.#host.redact(contentOf(message)) });
    }
    return kept;
  }

  async #isHeard(message: PastMessage): Promise<boolean> {
    if (isAside(message.text, message.direct)) return false;
    if (message.app) return !message.origin?.outsider;
    const visitor = visitorOf(message, this.#channel);
    const known = this.#admitted.get(visitor.user);
    if (known !== undefined) return known;
    const check = patientCheck(this.#host, visitor, this.#signal);
    const admitted = await check(isAdmitted).catch((error: unknown) => {
      if (!(error instanceof Unchecked || error instanceof CutShort)) throw error;
      this.hasUnchecked = true;
      return false;
    });
    this.#admitted.set(visitor.user, admitted);
    return admitted;
  }
}

/** All of it is shown as one quotation, so its parts need no marks, whose words a search would find. */
function contentOf(message: PastMessage): string {
  const { app, quoted = [], unread = [] } = message;
  const parts = quoted.map(({ source, text }) => (app ? text : `(From ${source}:) ${text}`));
  const lacking = unread.map((what) => `(Not read: ${what})`);
  return [withNames(message.text, message), ...parts, ...lacking].filter(Boolean).join("\n");
}
