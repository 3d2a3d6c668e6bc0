import type { Persona } from "../../ports/chat.ts";

export interface Draft {
  id: number;
  thread: string;
  name: string;
  avatar: string;
  text: string;
}

/** Replies that are being written. They are never stored. */
export class Drafts {
  #drafts: Draft[] = [];
  #lastId = 0;

  all(): readonly Draft[] {
    return this.#drafts;
  }

  write(thread: string, { name, avatar }: Persona, text: string): void {
    const draft = this.#drafts.find((each) => each.thread === thread && each.name === name);
    if (draft) draft.text = text;
    else this.#drafts.push({ id: ++this.#lastId, thread, name, avatar, text });
  }

  /** Ends one speaker's draft, or all of the thread's. */
  end(thread: string, name?: string): void {
    this.#drafts = this.#drafts.filter(
      (draft) => draft.thread !== thread || (name !== undefined && draft.name !== name),
    );
  }
}
