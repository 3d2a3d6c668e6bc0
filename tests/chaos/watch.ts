/** Reads a thread as a person would, and notes what may be gone by the end. */
import type { Place, RealPlatformServer, Shown } from "../servers/platform.ts";
import { count, type Job, type Post, type Records } from "./records.ts";
import { wordsOfPost } from "./words.ts";

function postOf(shown: Shown): Post {
  const files = shown.files.map(({ name, bytes }) => ({
    name,
    text: Buffer.from(bytes).toString(),
  }));
  return { ...shown, files };
}

/** What Troupe's messages in a place show now. */
export function postsIn(chat: RealPlatformServer, place: Place): Post[] {
  return chat
    .messages(place)
    .filter(({ via }) => via !== "person" && via !== "otherBot")
    .map(postOf);
}

export class Watch {
  /** When the thread last looked different. */
  changedAt = Date.now();
  readonly #live = new Set<string>();
  #last = "";

  constructor(
    private readonly records: Records,
    readonly job: Job,
    private readonly chat: RealPlatformServer,
    private readonly thread: Place,
  ) {}

  look(): void {
    const posts = postsIn(this.chat, this.thread);
    const digest = JSON.stringify(posts);
    if (digest === this.#last) return;
    this.#last = digest;
    this.changedAt = Date.now();
    this.job.posts = posts;
    for (const post of posts) {
      this.#notePings(post);
      this.#noteLive(post);
    }
    // Any reply may go live on a slow machine, and its draft may stand beside its post for a while.
    this.#noteTwins(posts.filter(({ id }) => !this.#live.has(id)));
  }

  #notePings({ notified, via }: Post): void {
    const { pings } = this.job;
    for (const who of notified) {
      if (!pings.some((ping) => ping.who === who && ping.via === via)) pings.push({ who, via });
    }
  }

  #noteLive({ id, via, edits }: Post): void {
    const isLive = via === "persona" && edits > 0;
    if (!isLive || this.#live.has(id)) return;
    this.#live.add(id);
    count(this.records, `live replies on ${this.chat.name}`);
  }

  #noteTwins(posts: Post[]): void {
    const texts = posts.map((post) => wordsOfPost(post).join(" ")).filter(Boolean);
    for (const text of texts.filter((each, index) => texts.indexOf(each) < index)) {
      const [word = ""] = text.split(" ", 1);
      const { twins } = this.job;
      if (!twins.some((twin) => twin.word === word)) twins.push({ word, at: Date.now() });
    }
  }
}
