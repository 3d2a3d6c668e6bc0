/** How an action hands its run to another team, and what it may know of the channel for that. */
import type { Event } from "./log/events.ts";

export type HandOff = {
  /** One of the channel's repositories. Left out, the run stays where it is. */
  repo?: string | undefined;
} & (
  | { team: string }
  | {
      /** A team file, as text or as data. It must pass the check that the planner's designs do. */
      design: string | object;
      /** It is for this task alone, so it is not shown, saved or given the thread's follow-ups. */
      once?: boolean;
    }
);

export type TeamOffer = {
  name: string;
  description: string;
  /** How often it did well and badly on similar tasks. */
  good: number;
  bad: number;
  /** Set if it cannot work without a repository, or may not have one. */
  repo?: "needed" | "barred";
  /** The file of an earlier design, which is under no name that `team=` knows. */
  design?: string;
};

/**
 * It is journaled and goes into prompts, so it holds no earlier task's text: the deletion of that
 * task, in another thread, would not reach the copy.
 */
export type Channel = {
  /** Best first. */
  teams: TeamOffer[];
  /** The run's repository, if it has one. */
  repo?: string;
  /** Those that a hand-off may name. None once the thread has one, or a person has said `repo=none`. */
  repos: { name: string; description: string }[];
  /** The tool groups and models that a design may use. */
  tools: string[];
  models: string[];
  /** The steps and the outcome of a few similar runs, a line each. */
  pastRuns: string[];
};

/** Only the service knows what a channel may use. */
export interface ChannelPort {
  describe(): Promise<Channel>;
  faultsOf(handOff: HandOff): Promise<string[]>;
  /** The events that make it so. Throws if it has faults. */
  accept(handOff: HandOff, post: HandOffPost): Promise<Event[]>;
}

export interface HandOffPost {
  from: string;
  text: string;
}

/** A design never has both these and a repository, since a web page could ask it for the code. */
export const WEB_GROUPS = ["search", "fetch"];

export const MOST_DESIGNED_ROLES = 8;
