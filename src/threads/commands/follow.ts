import type { Event } from "../../team/log/events.ts";
import { type FollowedPull, followedPull, openNews } from "../../team/log/pull-request.ts";
import type { ThreadState } from "../../team/log/state.ts";
import type { Person } from "../../team/message.ts";
import { Refusal } from "../refusal.ts";
import { notice } from "../runs/context.ts";
import { mayFollow } from "../triggers/pull-requests/watch-list.ts";
import { nameOf } from "../triggers/pull-requests/wording.ts";
import type { RunCommand } from "./command.ts";

export const follow: RunCommand = {
  name: "follow",
  needsChannel: true,
  about: "run",
  description: "Take up this thread's pull request again: its reviews and its CI",
  // "Fellow" and "follow-up" are everyday words.
  near: { when: (_run, { by }) => by === "filler" },
  isSpent: ({ later }) => later.some((event) => event.type === "pull.changed" && event.by),
  prepare:
    ({ host, state, asker: { author: by } }) =>
    () => {
      const pull = pullOf(state);
      if (!mayFollow(host, pull.repo)) {
        throw new Refusal(
          host.chat.local
            ? "Only `troupe serve` follows pull requests."
            : `Following is off for this repository. It needs \`repos.${pull.repo}.token\`, and \`follow\` not set to false.`,
        );
      }
      const text = `I am following ${nameOf(pull)}. The team answers its reviews, mends its CI and pushes to it.`;
      return (
        releaseHeldNews(state, by) ?? [
          { type: "pull.changed", status: "open", isFollowed: true, by },
          notice(text),
        ]
      );
    },
};

export const unfollow: RunCommand = {
  name: "unfollow",
  needsChannel: true,
  about: "run",
  description: "Leave this thread's pull request alone",
  near: {
    phrases: /^stop following(?: (?:it|the (?:pr|pull request)))?$/i,
    isHarmless: () => true,
  },
  prepare:
    ({ state, asker: { author: by } }) =>
    () => [
      { type: "pull.changed", isFollowed: false, by },
      notice(
        `I am leaving ${nameOf(pullOf(state))} alone, and will ask before each push. To take it up again, mention me with \`follow\`.`,
      ),
    ],
};

/** The answer yes, if the team has asked whether to work on its pull request's news. */
export function releaseHeldNews(state: ThreadState, by: Person): Event[] | undefined {
  const pull = followedPull(state);
  if (!pull || !openNews(pull).some(({ stage }) => stage === "held")) return undefined;
  return [{ type: "pull.changed", isFollowed: true, by }];
}

function pullOf({ pullRequest }: ThreadState): FollowedPull {
  if (!pullRequest) throw new Refusal("This thread has not opened a pull request.");
  if (pullRequest.status === "merged")
    throw new Refusal(
      `The team's ${nameOf(pullRequest)} is merged, so there is nothing to follow.`,
    );
  return pullRequest;
}
