import { ChatError, type Limit, type Post, type Write } from "../../src/ports/chat.ts";

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** `lost` takes effect and answers with a failure; `late` takes effect after that; `slow` answers after it. */
export type Mishap =
  | "lost"
  | "failed"
  | "gone"
  | "rejected"
  | { late: number }
  | { slow: number }
  | { frozen: number }
  | { wait: number };

interface Message extends Post {
  id: string;
  thread: string;
  isLive?: boolean;
}

/** Like Discord, it has no mark for a post: a message is known only by what it says. */
export class Platform {
  readonly platform = "fake";
  readonly editIntervalMs = 1000;
  messages: Message[] = [];
  /** Every write that was asked for. */
  readonly writes: { at: number; write: Write; thread: string; text: string }[] = [];
  limitsOf: Partial<Record<Write, Limit[]>> = {};
  mishap: (write: Write, text: string, post?: Post) => Mishap | undefined = () => undefined;
  isUnreadable = false;
  #count = 0;

  /** The next writes of this kind that hold the text go wrong in these ways, in order. */
  plan(kind: Write, containing: string, ...mishaps: (Mishap | undefined)[]) {
    const others = this.mishap;
    this.mishap = (write, text, post) =>
      write === kind && text.includes(containing) && mishaps.length > 0
        ? mishaps.shift()
        : others(write, text, post);
  }

  timesOf(kind: Write, containing = "") {
    return this.writes
      .filter(({ write, text }) => write === kind && text.includes(containing))
      .map(({ at }) => at);
  }

  limits = (write: Write) => this.limitsOf[write] ?? [];
  openThread = async () => {};
  split = (post: Post) =>
    post.text.split("\f").map((text, index) => ({ ...post, text, key: `${post.key}#${index}` }));
  send = ({ thread }, post: Post) =>
    this.#write("send", thread, post, () => this.#add(thread, post));
  edit = ({ thread }, id: string, post: Post) =>
    this.#write("edit", thread, post, () => this.#change(id, post));
  remove = ({ thread }, id: string) =>
    this.#write("remove", thread, { key: "", text: "" }, () => {
      this.messages = this.messages.filter((message) => message.id !== id);
    });
  findSent = async (address, post: Post, after?: string) =>
    (await this.findCopies(address, post, after))[0];
  findCopies = async ({ thread }, post: Post, after?: string) =>
    this.#find(thread, after, (each) => !each.isLive && wordsOf(each) === wordsOf(post));

  readonly live = {
    intervalMs: 500,
    begin: ({ thread }, draft: Post) =>
      this.#write("beginLive", thread, draft, () => this.#add(thread, { ...draft, isLive: true })),
    extend: ({ thread }, id: string, draft: Post) =>
      this.#write("extendLive", thread, draft, () => this.#change(id, draft)),
    complete: ({ thread }, id: string, part: Post) =>
      this.#write("completeLive", thread, part, () => {
        this.#change(id, { ...part, isLive: false });
        return this.messages.some((message) => message.id === id);
      }),
    findBegun: async ({ thread }, _persona, after?: string) =>
      this.#find(thread, after, ({ isLive }) => isLive),
  };

  #find(thread: string, after: string | undefined, matches: (message: Message) => unknown) {
    if (this.isUnreadable) throw new ChatError("busy", "Down.");
    return this.messages
      .filter((each) => each.thread === thread && Number(each.id) > Number(after ?? 0))
      .filter(matches)
      .map(({ id }) => id);
  }

  #add(thread: string, post) {
    const id = String(++this.#count);
    this.messages.push({ ...post, id, thread });
    return id;
  }

  #change(id: string, fields) {
    Object.assign(this.messages.find((message) => message.id === id) ?? {}, fields);
  }

  async #write<T>(write: Write, thread: string, post: Post, effect: () => T): Promise<T> {
    this.writes.push({ at: Date.now(), write, thread, text: post.text });
    const mishap = this.mishap(write, post.text, post);
    if (!mishap) return effect();
    if (mishap === "gone" || mishap === "rejected") throw new ChatError(mishap, "No.");
    if (mishap === "lost") effect();
    if (typeof mishap === "string") throw new ChatError("uncertain", "It answered 500.");
    if ("wait" in mishap) throw new ChatError("busy", "429.", { retryAfterMs: mishap.wait });
    if ("frozen" in mishap) return sleep(mishap.frozen).then(effect);
    if ("slow" in mishap) {
      const result = effect();
      return sleep(mishap.slow).then(() => result);
    }
    setTimeout(effect, mishap.late);
    throw new ChatError("uncertain", "It answered 500.");
  }
}

function wordsOf({ persona, text, files }: Post) {
  return `${persona?.name}: ${text} ${files?.map(({ name }) => name)}`;
}
