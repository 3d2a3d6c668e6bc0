/** One platform's routines: an app's alerts, which come two at a time so that one queues, and a schedule. */
import { setTimeout as sleep } from "node:timers/promises";
import type { App, Place, User } from "../servers/platform.ts";
import { checkFirings, MINUTE_MS } from "./checks/routines.ts";
import type { Crowd } from "./crowd.ts";
import { Dice } from "./dice.ts";
import type { Firing } from "./records.ts";
import type { Scene } from "./scene.ts";
import { postsIn } from "./watch.ts";
import { countOf, isA } from "./words.ts";

const GLANCE_MS = 250;

export class Routines {
  readonly #madeAt = Date.now();
  readonly #channel: Place;
  readonly #app: App;
  readonly #keeper: User;
  /** The threads of each firing, of which there should be one. */
  readonly #threads = new Map<Firing, () => Place[]>();
  readonly #resumed = new Set<string>();

  constructor(
    private readonly scene: Scene,
    private readonly crowd: Crowd,
  ) {
    this.#channel = crowd.chat.addChannel();
    this.#app = crowd.chat.addApp("Sentry");
    this.#keeper = crowd.hire("Kim");
  }

  get settings(): object {
    const { name } = this.crowd.chat;
    const shared = { channel: this.#channel.channel, task: "team=watch look", perDay: 1440 };
    return {
      [`triage-${name}`]: { ...shared, from: this.#app.ids.slice(0, 1) },
      [`digest-${name}`]: { ...shared, cron: "* * * * *" },
    };
  }

  /** Ends once the people are leaving and no firing is at work. */
  async play(signal: AbortSignal): Promise<void> {
    const dice = new Dice(this.scene.seed, `${this.crowd.chat.name} alerts`);
    let minute = Math.ceil(Date.now() / MINUTE_MS) * MINUTE_MS;
    // The routine is on from the first start, and a run from back then can hold up later ones.
    for (let at = Math.ceil(this.#madeAt / MINUTE_MS) * MINUTE_MS; at < minute; at += MINUTE_MS)
      this.#expect(at).isOptional = true;
    let alertAt = 0;
    const all = (routine: string) =>
      [...this.#threads.keys()].filter((each) => each.routine === routine);
    const isAtWork = (routine: string) =>
      all(routine).some((each) => each.openings && !each.endedAt);
    const isOver = () => this.crowd.isLeaving && all("digest").some(({ endedAt }) => endedAt);
    for (; !signal.aborted; await sleep(GLANCE_MS)) {
      for (const firing of this.#threads.keys()) if (!firing.endedAt) await this.#attend(firing);
      if (isOver() && !isAtWork("triage") && !isAtWork("digest")) return;
      if (Date.now() >= minute && !isOver()) {
        this.#expect(minute);
        minute += MINUTE_MS;
      }
      if (isAtWork("triage")) alertAt = Date.now() + dice.between(5000, 30_000);
      else if (Date.now() >= alertAt && !this.crowd.isLeaving) {
        await this.#alert();
        await this.#alert();
      }
    }
  }

  look(): boolean {
    for (const firing of this.#threads.keys()) this.#read(firing);
    return checkFirings(this.scene.records).length === 0;
  }

  async #alert(): Promise<void> {
    const at = Date.now();
    const card = { title: `Fault${this.#threads.size}` };
    const { thread } = await this.#app.post(this.#channel, { card });
    this.#add("triage", at, () => [thread]);
  }

  #expect(minute: number): Firing {
    const time = `${new Date(minute).toISOString().slice(11, 16)} UTC`;
    return this.#add("digest", minute, () =>
      postsIn(this.crowd.chat, this.#channel)
        .filter(({ text }) => text.includes(time))
        // On Slack, an id is the channel and the thread.
        .map(({ id }) => ({ ...this.#channel, thread: id.split(":").at(-1) })),
    );
  }

  #add(routine: Firing["routine"], at: number, threads: () => Place[]): Firing {
    const firing = { routine, platform: this.crowd.chat.name, at, openings: 0, posts: [] };
    this.scene.records.firings.push(firing);
    this.#threads.set(firing, threads);
    return firing;
  }

  #read(firing: Firing): Place[] {
    const threads = this.#threads.get(firing)?.() ?? [];
    firing.openings = threads.length;
    firing.posts = threads.flatMap((thread) => postsIn(this.crowd.chat, thread));
    if (countOf("closing", firing.posts) > 0) firing.endedAt ??= Date.now();
    return threads;
  }

  /** A run that was killed too often in a row is set aside, and someone resumes it. */
  async #attend(firing: Firing): Promise<void> {
    const { chat } = this.crowd;
    const [thread] = this.#read(firing);
    const pause = firing.posts.findLast((post) => isA("pause", post));
    if (!thread || !pause || this.#resumed.has(pause.id)) return;
    this.#resumed.add(pause.id);
    await chat.say(thread, this.#keeper, `${chat.mention()} resume`);
  }
}
