import { setTimeout as sleep } from "node:timers/promises";
import type { SeenRequest } from "../servers/model/index.ts";
import type {
  Place,
  PlatformServer,
  RealPlatformServer,
  Said,
  Shown,
  Upload,
  User,
} from "../servers/platform.ts";
import type { Part } from "./script.ts";

const PATIENCE_MS = 180_000;
const CLOSING = "Finished.";

export function textFile(name: string, text: string): Upload {
  return { name, bytes: new TextEncoder().encode(text), mediaType: "text/plain" };
}

/** Bold is spelt differently on each platform. */
export function plain({ text }: Shown): string {
  return text.replaceAll("*", "");
}

interface Extras {
  by?: User;
  files?: Upload[];
  deliveries?: number;
}

/** One test's person, channel and thread, and the model requests that its task causes. */
export class Conversation {
  user: User;
  channel: Place;
  thread: Place;

  constructor(
    readonly chat: PlatformServer,
    readonly part: Part,
  ) {
    this.user = chat.addUser("José");
    this.channel = chat.addChannel();
    this.thread = this.channel;
  }

  asAdmin(): this {
    this.user = (this.chat as RealPlatformServer).addUser("José", { admin: true });
    return this;
  }

  /** The words of a task that this conversation's script answers. */
  get task(): string {
    return `write the note for ${this.part.marker}`;
  }

  /** Mentions the bot with the task, and follows the thread that this opens. */
  async start(options = "", extras: Extras = {}): Promise<Said> {
    const said = await this.mention(`${options} ${this.task}`.trim(), extras);
    this.thread = said.thread;
    return said;
  }

  say(text: string, { by = this.user, ...extras }: Extras = {}): Promise<Said> {
    return this.chat.say(this.thread, by, text, extras);
  }

  mention(text: string, extras?: Extras): Promise<Said> {
    return this.say(`${this.chat.mention()} ${text}`, extras);
  }

  /** Gives the private reply. */
  async command(text: string, place = this.thread): Promise<Shown> {
    const before = this.chat.privateReplies(this.user).length;
    await this.chat.command(place, this.user, text);
    return this.until(() => this.chat.privateReplies(this.user)[before], `a reply to ${text}`);
  }

  /** Presses the newest button with that label, once there is one. */
  async press(label: string, by = this.user): Promise<void> {
    const look = () => this.posts().findLast(({ buttons }) => buttons.includes(label));
    await this.chat.click(await this.until(look, `a button "${label}"`), label, by);
  }

  /** All that Troupe has posted. */
  posts(place = this.thread): Shown[] {
    return this.chat.messages(place).filter(({ via }) => via !== "person" && via !== "otherBot");
  }

  /** What the agents have posted, as "Name: text". */
  speeches(): string[] {
    return this.posts()
      .filter(({ via }) => via !== "app")
      .map((post) => `${post.author}: ${plain(post)}`);
  }

  matching(text: string, place = this.thread): Shown[] {
    return this.posts(place).filter((post) => plain(post).includes(text));
  }

  /** Waits for the nth post that has the text. */
  sees(text: string, nth = 1, place = this.thread): Promise<Shown> {
    return this.until(() => this.matching(text, place)[nth - 1], `post ${nth} with "${text}"`);
  }

  /** Waits until the newest card shows the text. */
  card(text: string): Promise<Shown> {
    return this.until(() => {
      const card = this.posts().findLast((post) => /^Team \w+.*: /.test(plain(post)));
      return card && plain(card).includes(text) ? card : undefined;
    }, `a card with "${text}"`);
  }

  closing(nth = 1): Promise<Shown> {
    return this.sees(CLOSING, nth);
  }

  file(name: string): Promise<Upload> {
    const files = () => this.posts().flatMap((post) => post.files);
    return this.until(() => files().find((file) => file.name === name), `the file ${name}`);
  }

  /** Waits for a role's nth model request. */
  request(role: string, nth = 1): Promise<SeenRequest> {
    return this.until(() => this.part.requests(role)[nth - 1], `request ${nth} of ${role}`);
  }

  /** Asks for the status. A thread's messages are handled in order, so by then all before it have been. */
  async status(): Promise<string> {
    const answers = () => this.posts().filter((post) => /^Team \w+ · /m.test(post.text));
    const before = answers().length;
    await this.mention("status");
    return plain(await this.until(() => answers()[before], "the status"));
  }

  /** Unlike `expect.poll`, this works in concurrent tests, and shows the thread when it fails. */
  async until<T>(look: () => T, what: string): Promise<NonNullable<T>> {
    for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(25)) {
      const found = look();
      if (found) return found;
    }
    const lines = this.chat
      .messages(this.thread)
      .map(({ author, text, buttons }) => `${author}: ${text.slice(0, 300)} [${buttons}]`);
    throw new Error(`Waited in vain for ${what}. The thread:\n${lines.join("\n")}`);
  }
}
