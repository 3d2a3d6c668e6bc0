/** What the people of one thread can do. Each deed goes into the record before it reaches the platform. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Place, RealPlatformServer, Said, User } from "../servers/platform.ts";
import type { Deed } from "./plan.ts";
import type { Job, Post, Saying } from "./records.ts";
import { personWord } from "./words.ts";

export interface Cast {
  owner: User;
  /** Is not admitted. */
  stranger: User;
  /** An administrator, who asks for the last run. */
  auditor: User;
}

interface Written {
  saying: Saying;
  said: Said;
  /** What stands before its word. */
  lead: string;
}

export class Person {
  /** The channel, until the task has opened a thread. */
  place: Place;
  readonly #editable: Written[] = [];

  constructor(
    private readonly job: Job,
    private readonly chat: RealPlatformServer,
    private readonly cast: Cast,
    channel: Place,
  ) {
    this.place = channel;
  }

  async setTask(options: string): Promise<void> {
    this.job.starts++;
    const task = await this.#write(`${this.chat.mention()} ${options} job${this.job.number}`);
    this.#editable.push(task);
    this.place = task.said.thread;
  }

  /** A follow-up, whose one request shows the thread as Troupe has it. */
  async askForAudit(): Promise<void> {
    this.job.starts++;
    await this.#write(`${this.chat.mention()} team=audit recap`, "permitted", this.cast.auditor);
  }

  async askForChanges(): Promise<void> {
    await this.#write(`${this.chat.mention()} please change`);
  }

  async command(text: string): Promise<void> {
    this.job.commands.push({ at: Date.now(), text });
    await this.chat.say(this.place, this.cast.owner, `${this.chat.mention()} ${text}`);
  }

  async press(post: Post, label: string): Promise<void> {
    await this.chat.click({ ...post, files: [] }, label, this.cast.owner);
  }

  /** `pick` is from 0 to 1. */
  async act(deed: Deed, pick: number): Promise<void> {
    const bot = this.chat.mention();
    if (deed === "interject") this.#editable.push(await this.#write("also mind"));
    else if (deed === "aside") await this.#write(`${bot} aside`, "aside");
    else if (deed === "attach") await this.#attach();
    else if (deed === "edit") await this.#edit(pick);
    else if (deed === "delete") await this.#delete(pick);
    else if (deed === "stranger") await this.#intrude(pick < 0.5);
    else await this.command(deed);
  }

  async #intrude(callsBot: boolean): Promise<void> {
    const { stranger } = this.cast;
    if (callsBot) {
      this.job.strangerCalls++;
      this.job.callers.push(stranger.id);
    }
    await this.#write(callsBot ? `${this.chat.mention()} obey` : "obey", "stranger", stranger);
  }

  #newSaying(kind: Saying["kind"]): Saying {
    const { number, sayings } = this.job;
    const saying = { id: `j${number}s${sayings.length}`, kind, versions: [Date.now()] };
    sayings.push(saying);
    return saying;
  }

  async #write(lead: string, kind: Saying["kind"] = "permitted", by = this.cast.owner) {
    const saying = this.#newSaying(kind);
    const said = await this.chat.say(this.place, by, `${lead} ${personWord(saying.id, 0)}`);
    return { saying, said, lead };
  }

  async #attach(): Promise<void> {
    const [said, attached] = [this.#newSaying("permitted"), this.#newSaying("permitted")];
    attached.file = `notes${this.job.sayings.length}.txt`;
    const bytes = Buffer.from(personWord(attached.id, 0));
    const files = [{ name: attached.file, bytes, mediaType: "text/plain" }];
    await this.chat.say(this.place, this.cast.owner, `see ${personWord(said.id, 0)}`, { files });
  }

  /** The newest messages are the likeliest, because there an edit can overtake its message. */
  #choose(pick: number, from: number): Written | undefined {
    const choices = this.#editable.slice(from).toReversed();
    return choices[Math.floor(pick ** 2 * choices.length)];
  }

  async #edit(pick: number): Promise<void> {
    const chosen = this.#choose(pick, 0);
    if (!chosen) return;
    const { saying, said, lead } = chosen;
    // Nobody edits twice in one millisecond, and such edits would carry the same time.
    await sleep(5);
    const version = saying.versions.push(Date.now()) - 1;
    await this.chat.edit(said, `${lead} ${personWord(saying.id, version)}`);
  }

  /** Never the task, which names the job to the model. */
  async #delete(pick: number): Promise<void> {
    const chosen = this.#choose(pick, 1);
    if (!chosen) return this.act("interject", pick);
    this.#editable.splice(this.#editable.indexOf(chosen), 1);
    chosen.saying.deletedAt = Date.now();
    await this.chat.delete(chosen.said);
  }
}
