/** One pull request after another is opened, reviewed, failed by CI and merged, while GitHub loses answers. */
import { setTimeout as sleep } from "node:timers/promises";
import type { startGitHub } from "../servers/github/index.ts";
import { git, type Repository, TOKEN_OWNER } from "../servers/github/repository.ts";
import type { Place, RealPlatformServer, User } from "../servers/platform.ts";
import { checkPulls } from "./checks/pulls.ts";
import type { Crowd } from "./crowd.ts";
import { Dice } from "./dice.ts";
import { count, type Pull } from "./records.ts";
import type { Scene } from "./scene.ts";
import { postsIn } from "./watch.ts";
import { askWordsIn, countOf, isA, type Sign } from "./words.ts";

type GitHub = Awaited<ReturnType<typeof startGitHub>>;

const GLANCE_MS = 250;
const ROUNDS = ["inline", "ci", "comment"] as const;
/** What the owner says to each such message. */
const REPLIES: [Sign, string][] = [
  ["pause", "resume"],
  ["offer", "approve"],
  ["held", "follow"],
];

interface Story {
  pull: Pull;
  /** Counts from 1, as GitHub does. */
  number: number;
  chat: RealPlatformServer;
  owner: User;
  thread: Place;
  answered: Set<string>;
}

export class Pulls {
  readonly #shop: Repository;
  readonly #stories: Story[] = [];
  readonly #dice: Dice;

  constructor(
    private readonly scene: Scene,
    private readonly github: GitHub,
    private readonly crowds: Crowd[],
  ) {
    this.#shop = github.seed("acme/shop", { "README.md": "A shop.\n" });
    this.#dice = new Dice(scene.seed, "pulls");
  }

  get settings(): object {
    const channels = this.crowds.map((crowd) => crowd.channels[0]?.channel);
    const { url } = this.#shop;
    return { shop: { url, token: this.github.token, channels, test: "true", poll: "1s" } };
  }

  /** The first is opened before the storm, so that even a short one meets its rounds. */
  async open(signal: AbortSignal): Promise<void> {
    const { crowds, scene } = this;
    const crowd = crowds[(scene.seed + this.#stories.length) % crowds.length] as Crowd;
    const lists = { asks: [], theirs: [], posts: [], commits: [], answers: [] };
    const pull: Pull = { platform: crowd.chat.name, ...lists, opened: 0, hasEnded: false };
    const number = scene.records.pulls.push(pull);
    const cast = { chat: crowd.chat, owner: crowd.hire("Pia"), thread: crowd.channels[0] as Place };
    const story: Story = { pull, number, ...cast, answered: new Set() };
    this.#stories.push(story);
    this.#mayLose("pull");
    story.thread = await this.#say(story, `team=mend repo=shop add ${ask(story, "mention")}`);
    await this.#until(story, () => isPushed(pull), signal);
  }

  async play(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#seeThrough(this.#stories.at(-1) as Story, signal);
      if (this.#isLeaving || signal.aborted) return;
      await this.open(signal);
    }
  }

  look(): boolean {
    for (const story of this.#stories) this.#read(story);
    return checkPulls(this.scene.records).length === 0;
  }

  get #isLeaving(): boolean {
    return this.crowds.some(({ isLeaving }) => isLeaving);
  }

  async #until(story: Story, holds: () => boolean, signal: AbortSignal): Promise<boolean> {
    while (!signal.aborted && !holds()) await sleep(GLANCE_MS).then(() => this.#attend(story));
    return holds();
  }

  async #seeThrough(story: Story, signal: AbortSignal): Promise<void> {
    const { pull, number } = story;
    const shop = this.#shop;
    const until = (holds: () => boolean) => this.#until(story, holds, signal);
    const { head: branch = "" } = shop.pull(number) ?? {};
    for (const by of ROUNDS) {
      if (this.#isLeaving && by !== ROUNDS[0]) break;
      this.#mayLose("push");
      const word = ask(story, by);
      this.#bring(story, by, word, branch);
      const isAnswered = () => by === "ci" || askWordsIn(pull.answers.join()).includes(word);
      if (!(await until(() => isPushed(pull) && isAnswered()))) return;
    }
    const log = git(shop.directory, ["log", "--format=format:@", "--name-only", `main..${branch}`]);
    pull.commits = log
      .split("@")
      .slice(1)
      .map((files) => files.split("\n").filter(Boolean));
    pull.opened = shop.pulls.length - number + 1;
    shop.closePull(number, { merge: true });
    pull.hasEnded = await until(() => countOf("merged", pull.posts) > 0);
  }

  #bring({ pull, number }: Story, by: (typeof ROUNDS)[number], word: string, branch: string): void {
    const shop = this.#shop;
    if (by === "ci") {
      shop.ci.check(shop.tip(branch), word, "failure", { log: `##[error]${word} is missing.` });
      return;
    }
    this.#mayLose("comment");
    const body = `Add ${word}.`;
    if (by === "comment") shop.remarks.comment(number, "carol", body);
    else shop.remarks.review(number, "carol", { comments: [{ path: "README.md", line: 1, body }] });
    const file = `notes-${word}`;
    pull.theirs.push(file);
    shop.commit({ [file]: "Mine.\n" }, { branch });
  }

  #mayLose(write: "pull" | "push" | "comment"): void {
    if (!this.scene.isStormy || !this.#dice.chance(0.5)) return;
    this.github.loseAnswer(write, () =>
      count(this.scene.records, `GitHub: ${write}'s answer lost`),
    );
  }

  async #say({ chat, thread, owner }: Story, text: string): Promise<Place> {
    return (await chat.say(thread, owner, `${chat.mention()} ${text}`)).thread;
  }

  #read({ pull, chat, thread, number }: Story): void {
    pull.posts = postsIn(chat, thread);
    pull.answers = this.#shop.remarks.all
      .filter((remark) => remark.number === number && remark.author === TOKEN_OWNER)
      .flatMap(({ body }) => body || []);
  }

  async #attend(story: Story): Promise<void> {
    this.#read(story);
    for (const post of story.pull.posts.filter(({ id }) => !story.answered.has(id))) {
      story.answered.add(post.id);
      const [sign, reply] = REPLIES.find(([each]) => isA(each, post)) ?? [];
      if (sign) count(this.scene.records, `pull request: \`${reply}\` needed`);
      // Work that was killed too often while it was packed goes with the next follow-up.
      const text = isA("unpacked", post) ? `add ${ask(story, "mention")}` : reply;
      if (text) await this.#say(story, text);
    }
  }
}

function ask({ pull, number }: Story, by: Pull["asks"][number]["by"]): string {
  const word = `p${number}n${pull.asks.length}`;
  pull.asks.push({ word, by });
  return word;
}

/** Whether the run for the newest ask has ended, and its work is on GitHub. */
function isPushed({ posts, asks }: Pull): boolean {
  const ofRun = posts.slice(posts.findLastIndex((post) => isA("card", post)));
  return countOf("closing", posts) >= asks.length && countOf("pushed", ofRun) > 0;
}
