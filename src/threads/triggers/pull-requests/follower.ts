import type { Environment } from "../../../team/log/environment.ts";
import { followedPull } from "../../../team/log/pull-request.ts";
import type { ThreadContext } from "../../runs/context.ts";
import { ANSWER_TIMER, answersDue } from "./answers.ts";
import { prepareRound } from "./rounds.ts";
import { mayFollow, setWatched } from "./watch-list.ts";

/**
 * Does what a thread's log says is due for its pull request: the polling, the answers and the next
 * round. The runner holds the thread until that is done, so a crash leaves none of it out.
 */
export class PullRequestFollower {
  readonly #context: ThreadContext;
  readonly #env: Environment;
  #doneUpTo = -1;

  constructor(context: Omit<ThreadContext, "state">, env: Environment) {
    this.#context = { ...context, state: env.state };
    this.#env = env;
  }

  get isDone(): boolean {
    const { pullRequest, seq } = this.#env.state;
    return !pullRequest || this.#doneUpTo === seq;
  }

  async catchUp(): Promise<void> {
    const { host, held, state } = this.#context;
    const { id, platform } = held.thread;
    const { pullRequest: pull, seq } = state;
    if (!pull || this.isDone) return;
    const isFollowed = followedPull(state) !== undefined;
    await setWatched(host, pull.repo, { thread: id, number: pull.number }, isFollowed);
    if (isFollowed && mayFollow(host, pull.repo)) {
      if (answersDue(state).length > 0)
        await host.store.timers.set({ platform, kind: ANSWER_TIMER, key: String(id) }, Date.now());
      await this.#env.append(await prepareRound(this.#context));
    }
    this.#doneUpTo = seq;
  }
}
