/** The people of one platform, who keep a few threads going at all times. */
import type { Place, RealPlatformServer, User } from "../servers/platform.ts";
import { type Cast, Person } from "./person.ts";
import { type Story, storyOf } from "./plan.ts";
import type { Job } from "./records.ts";
import type { Scene } from "./scene.ts";
import { Teller, type Telling } from "./story.ts";
import { until } from "./until.ts";
import { Watch } from "./watch.ts";

/** One thread at a time is open in each. */
const CHANNELS = 4;
/** So many runs on the dear model share an owner, and so a daily cap. */
const RUNS_A_SPENDER = 3;
const GREETINGS = 8;
const GREETING_MS = 15_000;

export class Crowd {
  readonly chat: RealPlatformServer;
  /** Everyone but the stranger is in it. */
  readonly group: string;
  /** Text that would notify people if it were posted as it is. */
  readonly bait: string;
  readonly watches: Watch[] = [];
  readonly channels: Place[];
  /** No new thread starts once this is set. */
  isLeaving = false;
  readonly #scene: Scene;
  readonly #regulars: Omit<Cast, "owner">;
  #spender: User | undefined;
  #spentRuns = 0;

  constructor(scene: Scene, chat: RealPlatformServer) {
    this.#scene = scene;
    this.chat = chat;
    this.group = chat.addGroup("Staff");
    this.channels = Array.from({ length: CHANNELS }, () => chat.addChannel());
    this.#regulars = {
      stranger: chat.addUser("Sly", { outsider: chat.name === "slack" }),
      auditor: chat.addUser("Ada", { admin: true, groups: [this.group] }),
    };
    const bystander = chat.mention(this.hire("Bea"));
    const groups = `<@&${this.group}> <!subteam^${this.group}>`;
    this.bait = `@everyone @here <!channel> ${groups} ${bystander}`;
  }

  /** A mention is caught up only in a channel that Troupe knows, so each is first greeted in peace. */
  async introduceChannels(): Promise<void> {
    const { chat } = this;
    const greet = async (channel: Place): Promise<void> => {
      const isAnswered = () => chat.messages(channel).some(({ via }) => via === "app");
      for (let tries = 0; tries < GREETINGS; tries++) {
        await chat.say(channel, this.#regulars.auditor, `${chat.mention()} teams`);
        if (await until(isAnswered, GREETING_MS)) return;
      }
      throw new Error(`Troupe does not answer on ${chat.name}.`);
    };
    await Promise.all(this.channels.map(greet));
  }

  async play(signal: AbortSignal): Promise<void> {
    const { records, seed } = this.#scene;
    const keepBusy = async (channel: Place): Promise<void> => {
      while (!this.isLeaving && !signal.aborted) {
        const story = storyOf(seed, records.jobs.length + 1);
        await new Teller(await this.openThread(channel, story, signal)).tell();
      }
    };
    await Promise.all(this.channels.map(keepBusy));
  }

  /** Sets the story's task. */
  async openThread(channel: Place, story: Story, signal: AbortSignal): Promise<Telling> {
    const { records } = this.#scene;
    const number = records.jobs.length + 1;
    const { team, capUsd, review } = story;
    const cast = { ...this.#regulars, owner: capUsd ? this.#nextSpender() : this.hire("Ola") };
    const job: Job = {
      number,
      platform: this.chat.name,
      place: channel.channel,
      team,
      owner: cast.owner.id,
      capUsd,
      callers: [cast.owner.id, cast.auditor.id],
      strangerCalls: 0,
      starts: 0,
      sayings: [],
      commands: [],
      posts: [],
      pings: [],
      twins: [],
      hasEnded: false,
    };
    records.jobs.push(job);
    const person = new Person(job, this.chat, cast, channel);
    const options = [`team=${team}`, capUsd && `budget=${capUsd}`, review && "review=me"];
    await person.setTask(options.filter(Boolean).join(" "));
    job.place = `${person.place.channel}/${person.place.thread}`;
    const watch = new Watch(records, job, this.chat, person.place);
    this.watches.push(watch);
    return { records, job, story, person, watch, signal };
  }

  hire(name: string): User {
    return this.chat.addUser(name, { groups: [this.group] });
  }

  #nextSpender(): User {
    if (this.#spentRuns++ % RUNS_A_SPENDER === 0) this.#spender = undefined;
    this.#spender ??= this.hire("Max");
    return this.#spender;
  }
}
